"""Splitting rows into folds, and what a fit on one of them gives."""

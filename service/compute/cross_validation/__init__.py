"""Splitting rows into folds, and scoring a model on each."""

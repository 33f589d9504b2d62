"""Fitting estimators, and cross-validating them."""

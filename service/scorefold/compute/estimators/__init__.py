"""Whole estimators: a classifier, and the steps that are learned around it."""

"""Endpoints, a few lines each."""

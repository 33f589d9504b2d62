"""Evaluations: runs that are kept, compared and ranked."""

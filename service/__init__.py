"""Scorefold: a service that evaluates classifiers."""

__version__ = "0.1.0"

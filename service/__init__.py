"""Scorefold: a service that evaluates classifiers."""

__version__ = "0.2.0"

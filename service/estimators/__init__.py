"""The naive Bayes family for scikit-learn, with no server."""

from service.estimators.classifier import NaiveBayesClassifier

__all__ = ["NaiveBayesClassifier"]

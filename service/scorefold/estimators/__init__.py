"""The models that can be stored, for scikit-learn, with no server."""

from scorefold.estimators.classifier import Ga2mClassifier, NaiveBayesClassifier

__all__ = ["Ga2mClassifier", "NaiveBayesClassifier"]

"""Stored models: training, the registry, prediction and transfer."""

"""Scoring predictions: metrics, comparisons, thresholds and slices."""

"""Scores over time: alerts, estimates before the truth arrives, and drift."""

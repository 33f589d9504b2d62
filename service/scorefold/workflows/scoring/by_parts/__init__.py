"""Scoring a folder part by part: survey it, count its rows, and sweep each range of scores."""

"""Spending few labels well: which rows to draw, and how many."""

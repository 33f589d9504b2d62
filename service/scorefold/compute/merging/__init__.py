"""Rows of many parts, reduced to sums that add up and then give the usual evidence."""

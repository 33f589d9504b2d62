"""Rows of many parts, reduced to tallies that merge and then give the usual evidence."""

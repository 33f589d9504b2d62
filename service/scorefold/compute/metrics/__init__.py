"""Scores. Formulas take leading batch axes, and give NaN where a score is undefined."""

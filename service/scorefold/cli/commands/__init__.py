"""Each command's flags, and what it runs."""

"""Files and stored datasets."""

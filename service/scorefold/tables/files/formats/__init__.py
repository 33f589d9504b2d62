"""A reader for each format. Each gives a `Source`, and `reader.py` chooses among them."""

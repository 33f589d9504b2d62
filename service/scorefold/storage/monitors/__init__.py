"""Monitors in the database. Their rows are blobs here, which `tables.monitors` reads."""

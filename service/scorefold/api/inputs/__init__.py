"""What a caller holds, as Arrow columns and the fields of a request."""

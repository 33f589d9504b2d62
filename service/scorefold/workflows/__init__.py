"""Schema in, schema out: the work behind each route, free of HTTP."""

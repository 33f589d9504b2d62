"""`Client`, and the parts of a server that it reaches."""

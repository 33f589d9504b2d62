"""A request's options as flat names with text values, which a query and the command share."""

"""The wire types of the HTTP API, one module a resource."""

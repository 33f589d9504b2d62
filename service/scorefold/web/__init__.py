"""HTTP machinery: access, bodies, uploads, problems, observation and OpenAPI."""

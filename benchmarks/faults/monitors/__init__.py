"""kill -9 of replicas in appends and compactions, and the audit of their monitor afterwards."""

"""HTTP only: each route hands its request to a workflow."""

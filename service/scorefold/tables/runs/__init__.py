"""The rows of a stored run."""

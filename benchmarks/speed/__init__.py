"""The service beside its peers, and how its time and memory grow."""

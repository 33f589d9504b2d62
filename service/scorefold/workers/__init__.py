"""Child processes that do the heavy work, so that it can be limited and killed."""

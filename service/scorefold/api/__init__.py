"""The Python calls: arrays and frames in, results out, in the caller's own process."""

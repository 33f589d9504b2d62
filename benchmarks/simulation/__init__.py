"""Whether intervals cover, tests hold their level, and thresholds keep their promise."""

"""Files to typed columns. A file that could be read in two ways is refused, never guessed at."""

"""Finding where a model is weak on one half of the rows, and confirming it on the other."""

"""Which of a file's columns hold the truth and the model's outputs, by their names and values."""

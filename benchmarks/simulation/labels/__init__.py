"""Plans of labels, tried on real out-of-fold predictions."""

"""`ga2m`: a shape for each feature, fitted jointly, and a few terms for pairs of features."""

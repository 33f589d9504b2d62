"""A cross-validation as tasks, which share their work where the estimator allows."""

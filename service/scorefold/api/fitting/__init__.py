"""A caller's own classifiers, fitted in this process and scored as `external` estimators."""

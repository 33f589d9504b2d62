"""The weighted naive Bayes family."""

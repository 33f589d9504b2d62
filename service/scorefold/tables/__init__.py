"""The one place where callers' rows become typed, encoded columns."""

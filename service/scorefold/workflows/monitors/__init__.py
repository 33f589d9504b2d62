"""Monitors: predictions now, truth later, and alerts over windows of both."""

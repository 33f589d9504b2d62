"""Monitors on real streams: `python -m benchmarks.simulation.monitors`."""

"""Faults and load, put to real processes on loopback. Linux only."""

"""Monitors: appends and reads beside their peers, and their cost as history grows."""

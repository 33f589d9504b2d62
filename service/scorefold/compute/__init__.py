"""Stateless numpy: arrays in, frozen values out."""

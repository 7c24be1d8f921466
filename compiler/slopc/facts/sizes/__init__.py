"""Bounds on numbers, lengths and rounds, for the whole program or for one call."""

"""Finds what a model meant in a reply that is not plain JSON, for both languages."""

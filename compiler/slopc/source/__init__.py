"""Source text: how it is loaded, how large it may be, and what is said about it."""

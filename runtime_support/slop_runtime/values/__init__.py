"""What the operators of SLOP do to plain Python values."""

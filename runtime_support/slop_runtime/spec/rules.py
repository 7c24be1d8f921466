"""The version of the rules by which a run decides what a model's reply means.

A resume decides contracts, `x.f` and tool loops again, so a recording names its rules.
"""

FIRST_RULES = 1
"""The first JSON in a text counts, and a tool runs on whatever arguments it is given."""
RULES = 2
"""A reply must have one reading, and a model's arguments must fit their tool."""

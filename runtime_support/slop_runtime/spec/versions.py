"""What modules, recordings and the runtime must agree on."""

CONTRACTS = (1, 2)
"""The runtime contracts that this release can run. The compiler writes the last."""

# A resume decides contracts, `x.f` and tool loops again, so a recording names its rules.
FIRST_RULES = 1
"""The first JSON in a text counts, and a tool runs on whatever arguments it is given."""
RULES = 2
"""A reply must have one reading, and a model's arguments must fit their tool."""

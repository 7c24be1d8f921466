"""What a module and the runtime must agree on."""

CONTRACTS = (1, 2)
"""The runtime contracts that this release can run. The compiler writes the last."""

"""The builtins of SLOP. Generated code imports this package as `slop`."""

"""The tables that describe builtins, backends and run options."""

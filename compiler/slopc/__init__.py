"""Compile SLOP scripts and SLANG flows to Python modules."""

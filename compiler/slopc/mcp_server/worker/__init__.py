"""The process that compiles and runs one submitted program."""

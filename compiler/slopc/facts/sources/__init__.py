"""Which sources can write each argument of each call that leaves the program."""

"""What a reviewer asks of a program before it runs: `plan`, `check` and `graph`."""

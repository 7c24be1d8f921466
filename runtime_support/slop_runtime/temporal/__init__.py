"""Runs as Temporal workflows. `worker.serve` serves programs, and `client` starts them."""

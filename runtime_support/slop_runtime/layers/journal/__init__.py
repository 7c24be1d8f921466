"""The record of a run, from which it can be resumed or replayed."""

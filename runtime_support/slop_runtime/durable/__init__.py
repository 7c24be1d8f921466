"""Runs that outlive their process: journals, replay, rollback and Temporal."""

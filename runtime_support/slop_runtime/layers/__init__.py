"""What a host can put around a run's requests. Each loads when it is asked for."""

"""One run: its state, its meter, its scheduler, and its calls to the host."""

"""Ways to drive a run: blocking, on an event loop, as a stream, or by hand."""

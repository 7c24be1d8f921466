"""Released import paths. The code is in `slop_runtime.temporal`."""

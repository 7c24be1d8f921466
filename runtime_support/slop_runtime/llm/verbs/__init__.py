"""The typed model calls, which programs reach as `llm.verify` and the like."""

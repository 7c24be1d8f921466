"""MCP servers as services."""

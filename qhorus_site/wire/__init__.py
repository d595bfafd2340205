"""The shapes of calls and results, which REST, MCP and A2A share."""

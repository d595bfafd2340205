"""The MCP server at /mcp. `client_config` alone may be imported from outside: the rest loads the SDK."""

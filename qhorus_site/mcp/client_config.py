"""What a person pastes into an MCP client."""

import json


def client_config(site_url: str, key: str) -> str:
    server = {"type": "http", "url": f"{site_url.rstrip('/')}/mcp", "headers": {"Authorization": f"Bearer {key}"}}
    return json.dumps({"mcpServers": {"qhorus": server}}, indent=2)

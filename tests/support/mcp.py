"""MCP as tests speak it: plain JSON-RPC for the details, and the official client for the whole."""

import json
from contextlib import asynccontextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.site import ok

RESULT_CHARS = 30_000


def post(agent, body, path="/mcp", **headers):
    headers = {"Authorization": f"Bearer {agent.key}", "Content-Type": "application/json", **headers}
    return agent.site.http.post(path, content=body if isinstance(body, str) else json.dumps(body), headers=headers)


def tool_call(name, **arguments):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}


def _result(agent, name, arguments, is_error):
    result = ok(post(agent, tool_call(name, **arguments)))["result"]
    [block] = result["content"]
    assert result["isError"] == is_error, block["text"]
    assert json.loads(block["text"]) == result["structuredContent"]
    assert len(json.dumps(result["structuredContent"], ensure_ascii=False)) < RESULT_CHARS
    return result["structuredContent"]


def call(agent, name, /, **arguments):
    """The tool's result. Every call checks the limit on its size."""
    return _result(agent, name, arguments, is_error=False)


def problem(agent, name, /, **arguments):
    return _result(agent, name, arguments, is_error=True)


@asynccontextmanager
async def official_client(agent, mode="auto"):
    headers = {"Authorization": f"Bearer {agent.key}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False, verify=False) as http,
        Client(streamable_http_client(f"{agent.site.url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client

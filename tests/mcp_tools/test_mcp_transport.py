import json
from decimal import Decimal

import httpx
import pytest

from messaging.directory import KEY_PREFIX_CHARS
from messaging.live.presence import presence
from tests.support.mcp import call, post, tool_call
from tests.support.site import codes, eventually, ok, refused

PING = {"jsonrpc": "2.0", "id": "a", "method": "ping"}


def waits_open(agent):
    return presence._waits[agent.name]


def test_a_missing_or_unknown_key_gets_401(site, planner):
    missing = site.http.post("/mcp", json=PING)
    refused(missing, 401, "not_authenticated")
    assert missing.headers["www-authenticate"] == "Bearer"
    refused(post(planner, PING, Authorization="Bearer qh_wrong"), 401, "not_authenticated")


@pytest.mark.parametrize("tool", ["claim_work", "check_inbox", "read_messages"])
def test_a_key_revoked_during_a_wait_gets_401(site, root, engineer, tool):
    waiting = site.later(post, engineer, tool_call(tool, wait=60))
    eventually(lambda: waits_open(engineer))
    ok(root.delete(f"/agents/engineer/keys/{engineer.key[:KEY_PREFIX_CHARS]}"))
    refused(waiting.result(), 401, "not_authenticated")
    refused(post(engineer, PING), 401, "not_authenticated")


def test_a_claimer_that_hung_up_takes_nothing(site, planner, engineer, reviewer):
    headers = {"Authorization": f"Bearer {engineer.key}"}
    with pytest.raises(httpx.ReadTimeout):
        site.http.post("/mcp", json=tool_call("claim_work", wait=60), headers=headers, timeout=1)
    eventually(lambda: not waits_open(engineer))
    job = planner.command("capability:ocr")
    assert reviewer.claim()[0]["commitment"]["id"] == job["id"]


@pytest.mark.parametrize("host", ["localhost", "localhost:8443", "127.0.0.1"])
@pytest.mark.parametrize("path", ["/mcp", "/mcp/"])
def test_an_allowed_host_is_answered_with_no_redirect(planner, host, path):
    answer = post(planner, PING, path, Host=host, Origin=f"https://{host}")
    assert ok(answer, 200) == {"jsonrpc": "2.0", "id": "a", "result": {}}


def test_other_hosts_origins_paths_and_verbs_are_refused(site, planner):
    refused(post(planner, PING, Host="elsewhere.example"), 400, "invalid")
    refused(post(planner, PING, Origin="https://elsewhere.example"), 403, "forbidden")
    refused(post(planner, PING, Origin="null"), 403, "forbidden")
    refused(post(planner, PING, "/mcp/sse"), 404, "not_found")
    stream = site.http.get("/mcp", headers={"Authorization": f"Bearer {planner.key}"})
    assert (stream.status_code, stream.headers["allow"]) == (405, "POST")


def test_a_notification_is_accepted(planner):
    answer = post(planner, {"jsonrpc": "2.0", "method": "notifications/initialized"})
    assert (answer.status_code, answer.content) == (202, b"")


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        ("{", 400, -32700),
        ("[" * 100_000, 400, -32700),
        ([PING], 400, -32600),
        (PING | {"id": None}, 400, -32600),
        (PING | {"id": "\ud800"}, 400, -32600),
        (PING | {"method": "prompts/list"}, 200, -32601),
        (PING | {"method": "tools/call"}, 200, -32602),
        (PING | {"method": "tools/call", "params": [1]}, 400, -32600),
        (PING | {"method": "tools/call", "params": 5}, 400, -32600),
        (PING | {"method": "initialize", "params": {}}, 200, -32602),
        (tool_call("send"), 200, -32602),
        (tool_call("\ud800"), 200, -32602),
    ],
    ids=lambda value: ascii(value)[-40:],
)
def test_a_malformed_call_gets_its_json_rpc_error(planner, body, status, code):
    answer = post(planner, body)
    assert (answer.status_code, answer.json()["error"]["code"]) == (status, code)


def test_an_unknown_version_is_told_the_supported_one(planner):
    meta = {"io.modelcontextprotocol/protocolVersion": "2099-01-01", "io.modelcontextprotocol/clientCapabilities": {}}
    body = PING | {"method": "tools/list", "params": {"_meta": meta}}
    answer = post(planner, body, **{"MCP-Protocol-Version": "2099-01-01", "Mcp-Method": "tools/list"})
    assert (answer.status_code, answer.json()["error"]["data"]["supported"]) == (400, ["2026-07-28"])


def test_json_comes_back_as_it_was_sent(planner):
    data = '{"z":0.10000000000000000000001,"big":123456789012345678901234567890,"a":[null,1.0,{"b":null}]}'
    body = json.dumps(tool_call("send_message", type="STATUS", data="DATA")).replace('"DATA"', data)
    result = json.loads(post(planner, body).text, parse_float=Decimal)["result"]
    assert data in result["content"][0]["text"]
    assert result["structuredContent"]["message"]["data"] == json.loads(data, parse_float=Decimal)


def test_unstorable_text_does_not_turn_finished_work_into_an_error(planner, engineer):
    job = planner.command("engineer")
    done = call(engineer, "send_message", type="DONE", commitment_id=job["id"], content="a\x00b\ud83d")
    assert (done["message"]["content"], codes(done)) == ("a\ufffdb\ufffd", ["text_replaced"])
    assert planner.outcome(job)["status"] == "fulfilled"

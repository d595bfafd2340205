"""Every call and tool, as nobody, with a revoked key, and as an agent who is no member of the channel it aims at."""

import json
import re
from typing import NamedTuple

import pytest

from messaging.models import Message
from qhorus_site.api.urls import calls
from qhorus_site.mcp.tools import TOOLS
from telemetry.proof import checkpoints
from tests.support import mcp
from tests.support.site import Agent, ok

# These words occur only in the private channel.
SECRETS = ("vault", "dossier", "hush", "safecracker")
JOB = "<job>"


class Try(NamedTuple):
    name: str
    arguments: dict
    # What the non-member gets: an HTTP status, which for a tool is that of its problem.
    status: int
    # Who, making the same call, is shown a secret. It proves that the call is aimed at one.
    insider: str | None = None


REST = [
    Try("GET /messages", {}, 200, "owner"),
    Try("GET /messages", {"channel": "vault"}, 404, "owner"),
    Try("GET /messages", {"correlation_id": "dossier", "include_events": "true"}, 200, "owner"),
    Try("GET /messages", {"chain_id": JOB}, 200, "owner"),
    Try("GET /messages/<id>", {}, 404, "owner"),
    Try("POST /messages", {"type": "STATUS", "channel": "vault"}, 404),
    Try("POST /messages", {"type": "STATUS", "commitment_id": JOB}, 201, "owner"),
    Try("POST /messages", {"type": "STATUS", "in_reply_to": JOB}, 201, "owner"),
    Try("POST /messages/batch", {"messages": [{"type": "STATUS", "commitment_id": JOB}]}, 200, "owner"),
    Try("GET /inbox", {}, 200, "member"),
    Try("GET /inbox/stream", {}, 200, "member"),
    Try("PUT /inbox/bookmark", {"cursor": 0}, 200),
    Try("GET /commitments", {}, 200, "owner"),
    Try("GET /commitments", {"channel": "vault"}, 404, "owner"),
    Try("GET /commitments/current", {"correlation_id": "dossier"}, 404, "owner"),
    Try("GET /commitments/<id>", {}, 404, "owner"),
    Try("POST /commitments/<id>/extend", {"deadline": 600}, 404, "owner"),
    Try("POST /commitments/claim", {}, 200, "member"),
    Try("POST /commitments/claim", {"channel": "vault"}, 404, "member"),
    Try("POST /commitments/heartbeat", {"ids": [JOB]}, 200, "member"),
    Try("GET /waits", {}, 200, "owner"),
    Try("GET /waits/reply", {"commitment_id": JOB, "wait": 0}, 404, "owner"),
    Try("GET /waits/reply", {"correlation_id": "dossier", "wait": 0}, 404, "owner"),
    Try("GET /waits/all", {"correlation_id": "dossier", "wait": 0}, 404, "owner"),
    Try("POST /waits/any", {"commitment_ids": [JOB], "wait": 0}, 404),
    Try("POST /waits/cancel", {"commitment_id": JOB}, 404, "owner"),
    Try("GET /me", {}, 200, "member"),
    Try("GET /agents", {}, 200),
    Try("POST /agents", {"name": "accomplice"}, 403),
    Try("PATCH /agents/<agent>", {"disabled": True}, 403),
    Try("POST /agents/<agent>/keys", {}, 403),
    Try("DELETE /agents/<agent>/keys/<prefix>", {}, 403),
    Try("GET /channels", {}, 200, "member"),
    Try("POST /channels", {"name": "own"}, 201),
    Try("GET /channels/<channel>", {}, 404),
    Try("PATCH /channels/<channel>", {"private": False}, 404),
    Try("GET /ledger", {}, 200, "member"),
    Try("GET /ledger", {"channel": "vault"}, 404, "member"),
    Try("GET /ledger/checkpoint", {}, 200),
    Try("GET /reports/obligations", {}, 200, "member"),
    Try("GET /reports/telemetry", {}, 200, "member"),
    Try("GET /reports/telemetry", {"channel": "vault"}, 404, "member"),
    Try("GET /watchdogs", {}, 403),
    Try("POST /watchdogs", {"condition": "FAILURES"}, 403),
    Try("GET /watchdogs/<id>", {}, 403),
    Try("PATCH /watchdogs/<id>", {"enabled": False}, 403),
    Try("DELETE /watchdogs/<id>", {}, 403),
    Try("GET /alerts", {}, 403),
    Try("GET /alerts/<id>", {}, 403),
    Try("POST /alerts/<id>/acknowledge", {}, 403),
    Try("GET /silences", {}, 403),
    Try("POST /silences", {"duration": 60}, 403),
    Try("DELETE /silences/<id>", {}, 403),
    Try("POST /deliveries/<id>/retry", {}, 403),
]
MCP = [
    Try("list_my_commitments", {}, 200, "member"),
    Try("send_message", {"type": "STATUS", "channel": "vault"}, 404),
    Try("send_message", {"type": "STATUS", "commitment_id": JOB}, 200, "owner"),
    Try("wait_for_reply", {"commitment_id": JOB, "wait": 0}, 404, "owner"),
    Try("wait_for_all", {"correlation_id": "dossier", "wait": 0}, 404, "owner"),
    Try("cancel_wait", {"commitment_id": JOB}, 404, "owner"),
    Try("list_pending_waits", {}, 200, "owner"),
    Try("extend_deadline", {"commitment_id": JOB, "deadline": 600}, 404, "owner"),
    Try("claim_work", {}, 200, "member"),
    Try("check_inbox", {}, 200, "member"),
    Try("read_messages", {}, 200, "member"),
    Try("get_message", {"id": JOB}, 404, "member"),
    Try("list_agents", {}, 200),
    Try("report_context", {"context_window_pct": 5, "commitment_id": JOB}, 200, "member"),
]


def test_the_table_has_every_call_and_tool():
    def unnamed(path):
        return re.sub("<.*?>", "<>", path)

    views = {str(call.pattern): call.callback.view_class for call in calls}
    routed = {f"{verb} /{unnamed(path)}" for path, view in views.items() for verb in view().allowed_methods}
    assert {unnamed(row.name) for row in REST} == routed
    assert {row.name for row in MCP} == TOOLS.keys()


@pytest.mark.parametrize("row", REST + MCP, ids=lambda row: " ".join([row.name, *row.arguments]))
def test_an_outsider_learns_and_changes_nothing(site, root, row):
    # All but the owner could take the job, were they members.
    owner, member, stranger, revoked = (site.enrol(name, "ocr") for name in ("owner", "member", "stranger", "revoked"))
    ok(owner.post("/channels", name="vault", private=True, members=["member", "revoked"]))
    job = owner.command("capability:ocr", "hush", channel="vault", correlation_id="dossier")
    member.send("EVENT", channel="vault", telemetry={"tool_name": "safecracker", "context_window_pct": 9})
    # A stream is read as far as this.
    root.send("STATUS", "The end", target="capability:ocr")
    ok(root.delete(f"/agents/revoked/keys/{revoked.key[:15]}"))
    checkpoints.sign()

    arguments = json.loads(json.dumps(row.arguments).replace(f'"{JOB}"', str(job["id"])))
    name = row.name
    for part, value in {"id": job["id"], "agent": "member", "prefix": member.key[:15], "channel": "vault"}.items():
        name = name.replace(f"<{part}>", str(value))
    attempt = rest if row in REST else tool

    def secrets_in(text):
        return [word for word in SECRETS if word in text and word not in f"{name} {arguments}"]

    def private_state():
        return owner.commitment(job), ok(member.get("/channels/vault")), Message.objects.filter(channel="vault").count()

    before = private_state()
    for caller in (Agent(site, "nobody", None), Agent(site, "guesser", member.key[:-8] + "x" * 8), revoked):
        status, text = attempt(caller, name, arguments)
        assert (status, json.loads(text)["code"], secrets_in(text)) == (401, "not_authenticated", [])
    status, text = attempt(stranger, name, arguments)
    assert (status, secrets_in(text)) == (row.status, []), text
    assert private_state() == before
    if row.insider:
        assert secrets_in(attempt({"owner": owner, "member": member}[row.insider], name, arguments)[1])


def open_call(agent, method, path, **options):
    headers = {"Authorization": f"Bearer {agent.key}"} if agent.key else {}
    return agent.site.http.stream(method, path, headers=headers, **options)


def rest(agent, name, arguments):
    method, path = name.split()
    with open_call(agent, method, f"/api/v1{path}", **{"params" if method == "GET" else "json": arguments}) as response:
        text = ""
        for chunk in response.iter_text():
            text += chunk
            if path.endswith("/stream") and "The end" in text:
                break
        return response.status_code, text


def tool(agent, name, arguments):
    with open_call(agent, "POST", "/mcp", json=mcp.tool_call(name, **arguments)) as response:
        response.read()
    result = response.json().get("result", {})
    return result["structuredContent"]["status"] if result.get("isError") else response.status_code, response.text

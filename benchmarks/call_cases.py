"""Every call that agents make, with small and large inputs. `calls.py` times them."""

import json
import time
import uuid
from collections.abc import Awaitable, Callable
from typing import Any

import aiohttp

from benchmarks.rig import BenchmarkError
from benchmarks.site import Site, connect_as

SMALL, LARGE = "x" * 200, "x" * (2**20 - 100)
HEADERS = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json", "A2A-Version": "1.0"}


class Caller:
    """An agent that remembers how long its latest call took."""

    def __init__(self, stage: "Stage", http: aiohttp.ClientSession) -> None:
        self.stage, self.http = stage, http

    async def call(self, method: str, path: str, body: Any = None) -> Any:
        url = self.stage.site.url + (path if path.startswith("/") else f"/api/v1/{path}")
        data = None if body is None else json.dumps(body).encode()
        began = time.perf_counter()
        async with self.http.request(method, url, data=data, headers=HEADERS) as response:
            text = await response.read()
        self.stage.latest_seconds = time.perf_counter() - began
        answer = json.loads(text or "{}") if response.ok else {"error": response.status}
        if "error" in answer or answer.get("result", {}).get("isError"):
            raise BenchmarkError(f"{method} {path} gave {response.status}: {text[:300]!r}")
        return answer

    async def get(self, path: str) -> Any:
        return await self.call("GET", path)

    async def post(self, path: str, **body: Any) -> Any:
        return await self.call("POST", path, body)

    async def send(self, type: str, content: str = SMALL, **fields: Any) -> int:
        return int((await self.post("messages", type=type, content=content, **fields))["message"]["id"])

    async def send_many(self, messages: list[dict[str, Any]]) -> list[int]:
        batches = [
            await self.post("messages/batch", messages=messages[i : i + 500]) for i in range(0, len(messages), 500)
        ]
        return [sent["message"]["id"] for batch in batches for sent in batch["results"]]

    async def rpc(self, path: str, method: str, **params: Any) -> Any:
        return (await self.post(path, jsonrpc="2.0", id=1, method=method, params=params))["result"]

    async def tool(self, name: str, **arguments: Any) -> Any:
        return await self.rpc("/mcp", "tools/call", name=name, arguments=arguments)


class Stage:
    """The same agents and conversations, whatever else the site holds."""

    latest_seconds = 0.0

    def __init__(self, site: Site) -> None:
        self.site = site

    async def set_up(self) -> None:
        self.admin = Caller(self, connect_as(self.site.admin_key))
        agents = {"boss": [], "hand": ["probe"], "mate": [], "clerk": [], "loner": [], "porter": []}
        self.callers = [Caller(self, connect_as(await self.site.enrol(*agent))) for agent in agents.items()]
        self.boss, self.hand, self.mate, self.clerk, self.loner, self.porter = self.callers
        await self.boss.post("channels", name="probe")
        self.chain_of_1, self.chain_of_32 = await self.finished(), await self.finished(links=32)
        self.large = await self.finished(LARGE)
        for size in (10, 10_000):
            request = {"type": "COMMAND", "content": SMALL, "target": "clerk", "correlation_id": f"talk-{size}"}
            ids = await self.boss.send_many([request] * (size // 2))
            await self.clerk.send_many([{"type": "DONE", "content": SMALL, "commitment_id": id} for id in ids])
        await self.boss.send_many([{"type": "COMMAND", "content": SMALL, "target": "porter"}] * 60)
        await self.hand.send_many([{"type": "EVENT", "telemetry": {"context_window_pct": 5}}] * 60)

    async def close(self) -> None:
        for caller in (self.admin, *self.callers):
            await caller.http.close()

    async def job(self, content: str = SMALL, **fields: Any) -> int:
        return await self.boss.send("COMMAND", content, **{"target": "mate", "channel": "probe", **fields})

    async def finished(self, content: str = SMALL, links: int = 1) -> int:
        first = link = await self.job()
        holders = [("mate", self.mate), ("clerk", self.clerk)]
        for _ in range(links - 1):
            link = await holders[0][1].send("HANDOFF", commitment_id=link, target=holders[1][0])
            holders.reverse()
        await holders[0][1].send("DONE", content, commitment_id=link)
        return first


Case = Callable[[Stage], Awaitable[Any]]


def after(prepare: Case, then: Callable[[Stage, Any], Awaitable[Any]]) -> Case:
    """Only a case's last call is timed."""

    async def case(stage: Stage) -> Any:
        return await then(stage, await prepare(stage))

    return case


def pooled(content: str = SMALL) -> Case:
    return lambda s: s.job(content, target="capability:probe")


def answered_in(conversation: str) -> Case:
    return after(
        lambda s: s.job(correlation_id=conversation), lambda s, _: s.mate.send("DONE", correlation_id=conversation)
    )


async def a2a_task(stage: Stage, text: str = SMALL) -> str:
    message = {"messageId": uuid.uuid4().hex, "role": "ROLE_USER", "parts": [{"text": text}]}
    sent = await stage.boss.rpc("/a2a/mate", "SendMessage", message=message, configuration={"returnImmediately": True})
    return str(sent["task"]["id"])


CASES: dict[str, Case] = {
    "send 200 B": Stage.job,
    "send 1 MiB": lambda s: s.job(LARGE),
    "send with a key": lambda s: s.job(idempotency_key=uuid.uuid4().hex),
    "send an EVENT": lambda s: s.hand.send("EVENT", telemetry={"context_window_pct": 5}),
    "batch of 100": lambda s: s.boss.send_many([{"type": "STATUS", "content": SMALL}] * 100),
    "claim 200 B": after(pooled(), lambda s, _: s.hand.post("commitments/claim")),
    "claim 1 MiB": after(pooled(LARGE), lambda s, _: s.hand.post("commitments/claim")),
    "claim, nothing there": lambda s: s.loner.post("commitments/claim"),
    "heartbeat": after(Stage.job, lambda s, id: s.mate.post("commitments/heartbeat", ids=[id])),
    "DONE, chain of 1": Stage.finished,
    "DONE, chain of 32": lambda s: s.finished(links=32),
    "DONE by in_reply_to": after(Stage.job, lambda s, id: s.mate.send("DONE", in_reply_to=id)),
    "HANDOFF": after(Stage.job, lambda s, id: s.mate.send("HANDOFF", commitment_id=id, target="clerk")),
    "extend": after(Stage.job, lambda s, id: s.boss.post(f"commitments/{id}/extend", deadline=9000)),
    "cancel": after(Stage.job, lambda s, id: s.boss.post("waits/cancel", commitment_id=id)),
    "outcome, chain of 1": lambda s: s.boss.get(f"waits/reply?commitment_id={s.chain_of_1}"),
    "outcome, chain of 32": lambda s: s.boss.get(f"waits/reply?commitment_id={s.chain_of_32}"),
    "outcome of 1 MiB": lambda s: s.boss.get(f"waits/reply?commitment_id={s.large}"),
    **{
        f"{name}, conversation of {size:,}": case
        for size in (10, 10_000)
        for name, case in {
            "all outcomes": lambda s, size=size: s.boss.get(f"waits/all?correlation_id=talk-{size}"),
            "outcome": lambda s, size=size: s.boss.get(f"waits/reply?correlation_id=talk-{size}"),
            "current": lambda s, size=size: s.boss.get(f"commitments/current?correlation_id=talk-{size}"),
            "messages": lambda s, size=size: s.boss.get(f"messages?correlation_id=talk-{size}&limit=10"),
            "ledger": lambda s, size=size: s.boss.get(f"ledger?correlation_id=talk-{size}&limit=10"),
            "DONE by correlation id": answered_in(f"talk-{size}"),
        }.items()
    },
    "inbox, full": lambda s: s.clerk.get("inbox"),
    "inbox, empty": lambda s: s.loner.get("inbox"),
    "bookmark": lambda s: s.loner.call("PUT", "inbox/bookmark", {"cursor": 1}),
    "message": lambda s: s.boss.get(f"messages/{s.chain_of_1}"),
    "commitment": lambda s: s.boss.get(f"commitments/{s.chain_of_1}"),
    **{
        path: lambda s, path=path: s.boss.get(path)  # type: ignore[misc]
        for path in (
            "messages",
            "messages?channel=probe",
            "commitments",
            "commitments?state=open",
            "commitments?state=open,acknowledged",
            "commitments?state=delegated&requester=boss",
            "commitments?obligor=clerk",
            "commitments?obligor=loner&state=fulfilled",
            "commitments?channel=probe&state=declined",
            "waits",
            "ledger",
            "ledger?actor=clerk",
            "ledger?actor=loner&channel=general",
            "ledger?since=2000-01-01T00:00:00Z",
            "ledger/checkpoint",
            "reports/obligations?channel=probe",
            "reports/telemetry?agent=hand",
            "channels",
            "agents",
        )
    },
    "me, 60 owed": lambda s: s.porter.get("me"),
    "me, nothing owed": lambda s: s.loner.get("me"),
    "enrol an agent": lambda s: s.admin.post("agents", name=uuid.uuid4().hex),
    "create a channel": lambda s: s.boss.post("channels", name=uuid.uuid4().hex),
    "watchdogs": lambda s: s.admin.get("watchdogs"),
    "alerts": lambda s: s.admin.get("alerts?limit=1"),
    "MCP send_message": lambda s: s.boss.tool("send_message", type="STATUS", content=SMALL),
    "MCP claim_work": after(pooled(), lambda s, _: s.hand.tool("claim_work", wait=0)),
    "MCP wait_for_reply": lambda s: s.boss.tool("wait_for_reply", commitment_id=s.chain_of_1),
    "MCP wait_for_reply, 1 MiB": lambda s: s.boss.tool("wait_for_reply", commitment_id=s.large),
    "MCP wait_for_all": lambda s: s.boss.tool("wait_for_all", correlation_id="talk-10"),
    "MCP cancel_wait": after(Stage.job, lambda s, id: s.boss.tool("cancel_wait", commitment_id=id)),
    "MCP extend_deadline": after(
        Stage.job, lambda s, id: s.boss.tool("extend_deadline", commitment_id=id, deadline=9000)
    ),
    "MCP list_pending_waits": lambda s: s.boss.tool("list_pending_waits"),
    "MCP check_inbox": lambda s: s.clerk.tool("check_inbox", wait=0),
    "MCP list_my_commitments": lambda s: s.porter.tool("list_my_commitments"),
    "MCP list_agents": lambda s: s.boss.tool("list_agents"),
    "MCP read_messages": lambda s: s.boss.tool("read_messages", correlation_id="talk-10000"),
    "MCP get_message, 1 MiB": lambda s: s.boss.tool("get_message", id=s.large + 1),
    "MCP report_context": lambda s: s.hand.tool("report_context", context_window_pct=5),
    "A2A SendMessage": a2a_task,
    "A2A SendMessage, 1 MiB": lambda s: a2a_task(s, LARGE),
    "A2A GetTask": after(a2a_task, lambda s, id: s.boss.rpc("/a2a/mate", "GetTask", id=id)),
    "A2A CancelTask": after(a2a_task, lambda s, id: s.boss.rpc("/a2a/mate", "CancelTask", id=id)),
    "A2A ListTasks": lambda s: s.boss.rpc("/a2a/porter", "ListTasks"),
    "A2A card": lambda s: s.boss.get("/a2a/mate/.well-known/agent-card.json"),
}

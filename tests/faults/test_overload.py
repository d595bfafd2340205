"""Floods a real server with far more than it can serve."""

import asyncio
import json
import resource
import socket
from collections import Counter
from contextlib import ExitStack, suppress

import aiohttp
import psutil
import pytest

from messaging.limits import MIB
from tests.faults.cluster import enrol
from tests.support.site import eventually, ok

SECONDS = 3


@pytest.fixture
def root(deployment):
    # The usual limit, which a server must raise for itself.
    _, hard = usual = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, hard))
    server = deployment.serve()
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 10_000), hard))
    yield server.enrol("root", admin=True)
    resource.setrlimit(resource.RLIMIT_NOFILE, usual)


def memory(server):
    return psutil.Process(server.process.pid).memory_info().rss


async def flood(server, greedy, polite, callers, method, path, body=None):
    """Greedy callers never pause, while a polite one sends and reads. Returns their answers and the most memory."""
    answers, served, most = Counter(), 0, 0
    data = body and json.dumps(body).encode()

    async def hammer(http, agent):
        while True:
            with suppress(aiohttp.ClientError):
                headers = {"Authorization": f"Bearer {agent.key}"}
                async with http.request(method, f"/api/v1{path}", data=data, headers=headers) as response:
                    await response.read()
                    assert response.ok or "Retry-After" in response.headers, await response.text()
                    answers[response.status] += 1

    http = aiohttp.ClientSession(server.url, connector=aiohttp.TCPConnector(limit=0))
    async with http, asyncio.timeout(90), asyncio.TaskGroup() as group:
        tasks = [group.create_task(hammer(http, greedy[n % len(greedy)])) for n in range(callers)]
        end = asyncio.get_running_loop().time() + SECONDS
        while asyncio.get_running_loop().time() < end or answers.total() < 2 * callers or served < 3:
            await (asyncio.to_thread(lambda: polite.commitment(polite.command())) if polite else asyncio.sleep(0.1))
            served, most = served + 1, max(most, memory(server))
        for task in tasks:
            task.cancel()
    return answers, most


BATCH = {"messages": [{"type": "STATUS", "content": "Hi"}] * 500}
LARGE = {"type": "STATUS", "content": "x" * 1_000_000}


@pytest.mark.filterwarnings("ignore:Sending a large body")
@pytest.mark.parametrize(
    ("callers", "method", "path", "body", "mebibytes"),
    [
        # Each has ten times as much in flight as one agent is allowed, or as many calls as sockets permit.
        pytest.param(40, "POST", "/messages/batch", BATCH, 200, id="batches"),
        pytest.param(640, "POST", "/messages", LARGE, 800, id="large messages"),
        pytest.param(4000, "GET", "/inbox?wait=2", None, 200, id="waits"),
        pytest.param(4000, "GET", "/me", None, 200, id="reads"),
    ],
)
def test_a_greedy_agent_is_told_to_slow_down_and_starves_nobody(root, callers, method, path, body, mebibytes):
    before = memory(root.site)
    answers, most = asyncio.run(flood(root.site, [enrol(root, "greedy")], root, callers, method, path, body))
    assert {status for status in answers if status >= 300} == {429}
    assert most - before < mebibytes * MIB


def test_many_greedy_agents_together_get_503(root):
    agents = [enrol(root, f"greedy{n}") for n in range(100)]
    before = memory(root.site)
    answers, most = asyncio.run(flood(root.site, agents, None, 400, "POST", "/messages/batch", BATCH))
    assert {200, 503} <= answers.keys() <= {200, 429, 503}
    assert most - before < 200 * MIB
    eventually(lambda: root.try_send("STATUS", "It is over").is_success, seconds=30)


def test_answers_that_are_never_read_do_not_pile_up(root):
    greedy = enrol(root, "greedy")
    for _ in range(8):
        root.send(**LARGE)
    before = memory(root.site)
    request = f"GET /api/v1/messages HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {greedy.key}\r\n\r\n".encode()
    with ExitStack() as stack:
        readers = [stack.enter_context(socket.create_connection(("127.0.0.1", root.site.port))) for _ in range(100)]
        for reader in readers:
            reader.sendall(request)
        assert {reader.recv(12)[-3:] for reader in readers} == {b"200", b"429"}
        assert memory(root.site) - before < 400 * MIB
        assert len(ok(root.get("/messages"))["results"]) == 8
    eventually(lambda: greedy.get("/messages").is_success)

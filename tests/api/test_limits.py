import json
import resource
import socket
import threading
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import ExitStack

import pytest

from messaging.ledger import writing
from qhorus_site.wire import inputs
from tests.support.scenes import batch, listed, nothing_stored, open_waits
from tests.support.site import eventually, ok, refused

MIB = 1024 * 1024
NOTE = {"type": "STATUS"}


def connect(site):
    return socket.create_connection((site.http.base_url.host, site.http.base_url.port), timeout=30)


def head(agent, line, *headers):
    return "\r\n".join([f"{line} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {agent.key}", *headers, "", ""])


def test_a_message_holds_one_mib_of_content_data_and_telemetry_together(planner):
    assert len(planner.send("STATUS", "x" * MIB)["message"]["content"]) == MIB
    third = "x" * (MIB // 3)
    with nothing_stored():
        assert "1 MiB" in refused(planner.try_send("STATUS", "x" * (MIB + 1)), 413, "too_large")
        refused(planner.try_send("STATUS", "é" * (MIB // 2 + 1)), 413, "too_large")
        refused(planner.try_send("EVENT", third, data=third, telemetry={"a": third}), 413, "too_large")


def test_json_may_be_nested_64_deep(planner):
    deepest = json.loads("[" * 64 + "]" * 64)
    assert batch(planner, NOTE | {"data": deepest})[0]["message"]["data"] == deepest
    assert "64" in refused(planner.try_send("STATUS", data={"one more": deepest}), 400, "invalid")


def test_a_request_holds_8_mib(planner):
    full = json.dumps(NOTE).ljust(8 * MIB).encode()
    ok(planner.request("POST", "/messages", content=full), 201)
    with nothing_stored():
        assert "8 MiB" in refused(planner.request("POST", "/messages", content=full + b" "), 413, "too_large")
        refused(planner.request("POST", "/messages", content=iter([full, b" "])), 413, "too_large")


def test_a_request_that_declares_more_is_refused_before_its_body_is_sent(site, planner):
    with connect(site) as connection:
        connection.sendall(head(planner, "POST /api/v1/messages", f"Content-Length: {100 * MIB}").encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_batch_holds_500_messages(planner):
    with nothing_stored():
        assert "500" in refused(planner.post("/messages/batch", messages=[NOTE] * 501), 400, "invalid")


def test_a_page_is_50_by_default_and_a_larger_limit_is_cut_to_500(planner, engineer):
    for _ in range(2):
        batch(planner, *[{"type": "COMMAND", "content": "Go", "target": "engineer"}] * 251)
    for agent, path in [
        *((engineer, p) for p in ("/messages", "/inbox", "/commitments", "/ledger")),
        (planner, "/waits"),
    ]:
        assert (len(listed(agent, path)), len(listed(agent, path, limit=10**30))) == (50, 500)
        refused(agent.get(path, limit=0), 400, "invalid")
    assert len(engineer.claim(limit=10_000)) == 500


def test_a_page_or_a_claim_stops_near_8_mib_and_the_rest_follows(planner, engineer):
    for _ in range(10):
        planner.command("engineer", "x" * MIB, correlation_id="scan")

    for path in ("/messages", "/inbox"):
        page = ok(engineer.get(path))
        assert (len(page["results"]), len(listed(engineer, path, after=page["cursor"]))) == (8, 2)
    first, rest = engineer.claim(limit=50), engineer.claim(limit=50)
    assert (len(first), len(rest)) == (8, 2)

    for job in first + rest:
        engineer.reply("DONE", job["commitment"], "y" * MIB)
    page = ok(planner.get("/waits/all", correlation_id="scan"))
    assert (len(page["results"]), len(listed(planner, page["next"].partition("/api/v1")[2]))) == (8, 2)


@pytest.mark.parametrize(("asked", "seconds"), [(None, 25), ("0.5", 0.5), ("PT1M", 60), ("301", 300), (1e30, 300)])
def test_a_wait_lasts_25_seconds_by_default_and_a_longer_one_is_cut_to_300(asked, seconds):
    assert inputs.WaitForReply.read({"wait": asked})["wait"] == seconds


def test_names_hold_100_characters_and_identifiers_255(root):
    for path in ("/agents", "/channels"):
        ok(root.post(path, name="n" * 100), 201)
        assert "100" in refused(root.post(path, name="n" * 101), 400, "invalid")
    for field in ("correlation_id", "idempotency_key"):
        root.send("STATUS", **{field: "😀" * 255})
        assert "255" in refused(root.try_send("STATUS", **{field: "c" * 256}), 400, "invalid")


def test_an_agent_may_have_2000_waits_open_and_they_hold_no_threads(site, planner, engineer):
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    job, threads = planner.command("engineer"), threading.active_count()
    with ExitStack() as connections:
        for _ in range(2000):
            connection = connections.enter_context(connect(site))
            connection.sendall(head(planner, f"GET /api/v1/waits/reply?commitment_id={job['id']}&wait=300").encode())
        eventually(lambda: open_waits(planner) == 2000, seconds=120)

        assert "2,000" in refused(response := planner.get("/inbox", wait=1), 429, "rate_limited")
        assert int(response.headers["retry-after"]) >= 1
        with nothing_stored():
            request = {"type": "QUERY", "content": "Which?"}
            refused(planner.request("POST", "/messages?wait=1", json=request), 429, "rate_limited")
        assert engineer.inbox(wait=1) and planner.send("STATUS")
        assert threading.active_count() < threads + 20
    eventually(lambda: open_waits(planner) == 0, seconds=120)


def test_an_agent_may_have_2000_messages_not_yet_committed(site, planner, engineer):
    # With the write lock held, the writer is stuck on one batch and the rest queue behind it.
    with writing():
        sends = [site.later(planner.post, "/messages/batch", messages=[NOTE] * 500) for _ in range(6)]
        first = wait(sends, timeout=30, return_when=FIRST_COMPLETED).done.pop()
        assert "2,000" in refused(first.result(), 429, "rate_limited")
        neighbour = site.later(engineer.try_send, "STATUS")
    ok(neighbour.result(), 201)
    assert sum(send.result().is_success for send in sends) >= 4

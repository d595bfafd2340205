import json
from contextlib import contextmanager

import pytest

from messaging import limits
from messaging.live.wakeups import wakeups
from qhorus_site.api.views import stream
from tests.support.site import ok, refused


@contextmanager
def opened(agent, last_event_id=None, **params):
    """Yields the stream's blocks, each as a dict of its fields. A comment's name is empty."""
    headers = {"Authorization": f"Bearer {agent.key}", **({"Last-Event-ID": last_event_id} if last_event_id else {})}
    with agent.site.http.stream("GET", "/api/v1/inbox/stream", headers=headers, params=params) as response:
        assert (response.status_code, response.headers["content-type"]) == (200, "text/event-stream")
        yield _blocks(response)


def _blocks(response):
    rest = b""
    for chunk in response.iter_bytes():
        *blocks, rest = (rest + chunk).split(b"\n\n")
        for block in blocks:
            yield dict(line.decode().split(": ", 1) for line in block.splitlines())


def events(blocks):
    return (block for block in blocks if "event" in block)


def contents(blocks, count):
    found = events(blocks)
    return [json.loads(next(found)["data"])["content"] for _ in range(count)]


def test_it_gives_what_is_there_and_then_what_comes(planner, engineer):
    planner.command("engineer", "before")
    with opened(engineer) as blocks:
        first = next(events(blocks))
        planner.command("planner", "for another")
        planner.command("capability:ocr", "after")
        assert contents(blocks, 1) == ["after"]
    shown = engineer.inbox()[0]
    assert (first["id"], first["event"], json.loads(first["data"])) == (str(shown["id"]), "message", shown)


def test_it_resumes_with_no_gap_or_repeat(planner, engineer):
    planner.command("engineer", "seen")
    with opened(engineer) as blocks:
        last = next(events(blocks))["id"]
    missed = [f"missed {n}" for n in range(limits.DEFAULT_PAGE + 5)]
    ok(
        planner.post(
            "/messages/batch", messages=[{"type": "QUERY", "target": "engineer", "content": m} for m in missed]
        )
    )
    # A browser reconnects to the same URL, so the header must win over `after`.
    with opened(engineer, last, after=0) as blocks:
        planner.command("engineer", "new")
        assert contents(blocks, len(missed) + 1) == [*missed, "new"]


def test_it_starts_at_the_bookmark_unless_told_otherwise(planner, engineer):
    ok(engineer.put("/inbox/bookmark", cursor=planner.command("engineer", "old")["id"]))
    planner.command("engineer", "new")
    with opened(engineer) as from_bookmark, opened(engineer, after=0) as from_start:
        assert (contents(from_bookmark, 1), contents(from_start, 1)) == (["new"], ["old"])


def test_text_cannot_forge_an_event(planner, engineer):
    text = "a\r\n\nid: 999\nevent: error\ndata: {}\n\n"
    planner.command("engineer", text, data={text: text})
    with opened(engineer) as blocks:
        message = json.loads(next(events(blocks))["data"])
    assert (message["content"], message["data"]) == (text, {text: text})


def test_a_private_channel_stays_hidden(planner, engineer, reviewer):
    ok(planner.post("/channels", name="secret", private=True, members=["reviewer"]))
    with opened(engineer) as blocks:
        planner.command("capability:ocr", "hidden", channel="secret")
        planner.command("capability:ocr", "shown")
        assert contents(blocks, 1) == ["shown"]


def test_an_idle_stream_is_kept_alive(engineer, monkeypatch):
    monkeypatch.setattr(stream, "KEEP_ALIVE_SECONDS", 0.02)
    with opened(engineer) as blocks:
        assert [next(blocks) for _ in range(3)] == [{"": "keep-alive"}] * 3


def test_a_revoked_key_ends_the_stream_and_gets_401(site, engineer, root, monkeypatch):
    # Longer than the test's patience, so that only the revocation can end the wait.
    monkeypatch.setattr(stream, "KEEP_ALIVE_SECONDS", 300)
    [prefix] = next(agent["keys"] for agent in ok(root.get("/agents"))["results"] if agent["name"] == "engineer")
    with opened(engineer) as blocks:
        next(blocks)
        ok(root.delete(f"/agents/engineer/keys/{prefix}"))
        [last] = blocks
    problem = json.loads(last["data"])
    assert (last["event"], problem["status"], problem["code"]) == ("error", 401, "not_authenticated")
    refused(engineer.get("/inbox/stream"), 401, "not_authenticated")
    refused(site.http.get("/api/v1/inbox/stream"), 401, "not_authenticated")


def test_it_ends_cleanly_when_the_server_stops(server, engineer):
    with opened(engineer) as blocks:
        next(blocks)
        server.portal.call(wakeups.close)
        assert list(events(blocks)) == []


@pytest.mark.parametrize("header, code", [("abc", "invalid"), ("-1", "invalid"), ("999999", "cursor_ahead")])
def test_a_bad_last_event_id_is_refused(engineer, header, code):
    refused(engineer.request("GET", "/inbox/stream", {"Last-Event-ID": header}), 400, code)


def test_a_stream_counts_as_a_wait(engineer, monkeypatch):
    monkeypatch.setattr(limits, "WAITS_PER_AGENT", 0)
    refused(engineer.get("/inbox/stream"), 429, "rate_limited")

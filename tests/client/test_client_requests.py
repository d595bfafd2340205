import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

import qhorus_client
from messaging import limits
from qhorus_client import ClientClosed, Conflict, Invalid, NotAuthenticated, NotFound, NotFulfilled, Qhorus, TooLarge
from qhorus_client import models as client_models
from qhorus_site.wire import outputs
from tests.support.site import eventually, ok


@pytest.mark.parametrize("timeout", [0.05, " 0.05 ", "PT0.05S", timedelta(milliseconds=50)])
def test_a_timeout_is_any_length_of_time(q, engineer, timeout):
    request = q.command("engineer", "Go")
    assert [outcome.status for outcome in (request.wait(timeout), *q.wait_all([request], timeout))] == ["pending"] * 2
    for wrong in ("soon", float("nan")):
        with pytest.raises(Invalid, match="timeout"):
            q.wait_all([request], wrong)


@pytest.mark.parametrize("prelude", ["", "from gevent import monkey; monkey.patch_all()"])
def test_a_program_runs_and_ends_without_closing_its_client(site, planner, prelude):
    script = (
        f"{prelude}\nimport qhorus_client\nprint(qhorus_client.Qhorus('{site.url}', '{planner.key}').me().agent.name)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (0, "planner\n")


def test_a_wait_follows_the_request_through_a_handoff(site, q, engineer, reviewer):
    request = q.command("engineer", "Read page 4", data={"page": 4})
    waiting = site.later(request.wait)
    child = engineer.reply("HANDOFF", {"id": request.id}, target="reviewer")["commitment"]
    reviewer.reply("DONE", child, "Read", data=[1, 2**70])

    outcome = waiting.result(10).raise_for_status()

    assert (outcome.content, outcome.data, outcome.commitment.obligor) == ("Read", [1, 2**70], "reviewer")
    assert q.request(child["id"]).id == request.id


@pytest.mark.parametrize("timeout", [0, 0.05])
def test_a_wait_that_times_out_is_pending_and_can_be_repeated(q, engineer, timeout):
    request = q.query("engineer", "Which page?")
    assert request.wait(timeout).status == "pending"
    engineer.reply("DECLINE", {"id": request.id}, "No idea")
    with pytest.raises(NotFulfilled, match="is declined: No idea") as raised:
        request.wait().raise_for_status()
    assert raised.value.outcome.reply.sender == "engineer"


@pytest.mark.parametrize("deadline", [300, 300.0, "PT5M", timedelta(minutes=5), "timestamp"])
def test_each_spelling_of_a_deadline(q, engineer, deadline):
    due = datetime.now(UTC) + timedelta(minutes=5)
    request = q.command("engineer", "Go", deadline=due if deadline == "timestamp" else deadline)
    assert abs(request.commitment.expires_at - due) < timedelta(seconds=20)


@pytest.mark.parametrize("deadline", [float("nan"), float("inf"), datetime.fromisoformat("2099-01-01"), -1, "soon"])
def test_a_bad_deadline_is_never_dropped(q, engineer, deadline):
    with pytest.raises(Invalid, match="deadline"):
        q.command("engineer", "Go", deadline=deadline)
    assert engineer.inbox() == []


def test_nudge_extend_and_cancel(q, engineer):
    request = q.command("engineer", "Go", deadline=60)
    request.nudge("Any news?")
    assert request.extend("PT1H").expires_at > request.commitment.expires_at + timedelta(minutes=50)
    assert [each.id for each in q.pending()] == [request.id]
    assert request.cancel("Not needed").status == request.wait().status == "cancelled"
    assert [m["notice"] or m["content"] for m in engineer.inbox()] == ["Go", "Any news?", "extended", "cancelled"]
    assert q.pending() == []


def test_fan_out_past_every_page_and_batch_size(q, worker, site):
    count = limits.BATCH_MESSAGES + 20
    requests = q.fan_out("capability:ocr", ({"page": n} for n in range(count)))
    assert len({request.correlation_id for request in requests}) == 1
    assert len(q.pending()) == count
    site.later(worker.work, lambda job: job.data["page"] * 2, concurrency=32, max_jobs=count)

    assert [outcome.data for outcome in q.wait_all(requests)] == [n * 2 for n in range(count)]
    assert sorted(o.commitment.id for o in q.as_completed(requests)) == [request.id for request in requests]


def test_a_fan_out_with_a_key_can_be_repeated(q, engineer):
    first, again = (q.fan_out("engineer", ["a", "b"], "QUERY", idempotency_key="pages") for _ in range(2))
    assert [r.id for r in first] == [r.id for r in again]
    assert [(m["type"], m["content"]) for m in engineer.inbox()] == [("QUERY", "a"), ("QUERY", "b")]


def test_a_fan_out_that_is_partly_refused_says_what_it_stored(q, engineer):
    with pytest.raises(Invalid, match="needs content") as raised:
        q.fan_out("engineer", ["a", " ", "c"])
    assert raised.value.stored == [m["id"] for m in engineer.inbox()] != []
    with pytest.raises(Invalid, match="list of items"):
        q.fan_out("engineer", "one string")


def test_wait_all_returns_for_a_question_and_at_its_timeout(q, engineer):
    done, asked, _ = requests = q.fan_out("engineer", ["a", "b", "c"])
    engineer.reply("DONE", {"id": done.id})
    question = engineer.query(None, "Which?", commitment_id=asked.id)

    outcomes = q.wait_all(requests)
    assert [o.status for o in outcomes] == ["fulfilled", "input_required", "pending"]
    q.answer(outcomes[1], "That one")

    assert engineer.outcome(question)["reply"]["content"] == "That one"
    assert [o.status for o in q.wait_all(requests, 0.05)] == ["fulfilled", "pending", "pending"]
    with pytest.raises(Invalid, match="no question"):
        q.answer(outcomes[0], "Eh?")


def test_a_request_that_goes_out_of_sight_fails_only_its_own_wait(site, q, engineer):
    ok(engineer.post("/channels", name="secret", private=True, members=["planner"]))
    hidden, plain = q.command("engineer", "Go", channel="secret"), q.command("engineer", "Go")
    lost, kept = site.later(hidden.wait), site.later(plain.wait)
    ok(engineer.patch("/channels/secret", members=[]))
    with pytest.raises(NotFound):
        lost.result(30)
    engineer.reply("DONE", {"id": plain.id})
    assert kept.result(10).status == "fulfilled"


def test_the_inbox_follows_and_starts_at_the_bookmark(q, worker):
    q.command("engineer", "first")
    inbox = worker.inbox()
    first = next(inbox)
    q.command("engineer", "second")
    assert (first.content, next(inbox).content) == ("first", "second")
    worker.bookmark(first.id)
    worker.reply(first, "DONE", "ok")

    assert [m.content for m in worker.inbox(follow=False)] == ["second"]
    assert [m.type for m in q.messages(chain_id=first.id)] == ["COMMAND", "DONE"]
    assert [c.summary for c in worker.me().owes] == ["second"]


def test_telemetry_and_look_ups(q, engineer):
    q.report(tool_name="search", context_window_pct=81.5)
    [entry] = q.api("GET", "/ledger", actor="planner")["results"]
    assert (entry["tool_name"], entry["context_window_pct"]) == ("search", 81.5)
    assert [(a.name, a.capabilities) for a in q.agents()] == [("engineer", ["ocr"]), ("planner", [])]


def test_refusals_are_typed(q, worker):
    with pytest.raises(qhorus_client.UnknownTarget, match="Did you mean 'engineer'"):
        q.command("enginer", "Go")
    with pytest.raises(Invalid, match="correlation_id"):
        q.command("engineer", "Go", correlationId="x")
    with pytest.raises(Invalid, match="JSON"):
        q.command("engineer", data=object())
    with pytest.raises(qhorus_client.Forbidden):
        q.api("POST", "/agents", {"name": "other"})
    for size in (limits.MESSAGE_BYTES + 1, limits.REQUEST_BYTES + 1):
        with pytest.raises(TooLarge, match="1 MiB"):
            q.command("engineer", "x" * size)
    requests = q.fan_out("engineer", ["a", "b"])
    with pytest.raises(Conflict) as raised:
        worker.send("DONE", correlation_id=requests[0].correlation_id)
    error = raised.value
    assert (error.code, error.status, sorted(error.candidates)) == (
        "ambiguous_reference",
        409,
        [r.id for r in requests],
    )


def test_settings_come_from_the_environment(site, planner, monkeypatch):
    monkeypatch.setenv("QHORUS_URL", f" {site.url}/api/v1/")
    monkeypatch.setenv("QHORUS_API_KEY", f"{planner.key}\n")
    with Qhorus() as q:
        assert q.me().agent.name == "planner"
    with Qhorus(key="qh_wrong") as q, pytest.raises(NotAuthenticated):
        q.me()
    monkeypatch.delenv("QHORUS_API_KEY")
    with pytest.raises(NotAuthenticated, match="QHORUS_API_KEY"):
        Qhorus()


@pytest.mark.parametrize("url", ["127.0.0.1:8000", "ftp://host", "http://", "http://host:port", "http://a:b@host"])
def test_a_bad_address_is_named(url):
    with pytest.raises(Invalid, match="QHORUS_URL"):
        Qhorus(url, "key")


def test_closing_releases_blocked_callers(site, connect, planner, engineer, relay):
    q = connect(planner, relay.url)
    blocked = [site.later(q.command("engineer", "Go").wait), site.later(q.work, print)]
    eventually(lambda: relay.bodies("/waits/any") and relay.bodies("/commitments/claim"))
    q.close()
    for call in (*[each.result for each in blocked], q.me):
        with pytest.raises(ClientClosed):
            call()


def test_the_client_agrees_with_the_server_on_shapes_and_limits():
    for name in ("Message", "Commitment", "Outcome", "Me"):
        assert getattr(client_models, name).__struct_fields__ == getattr(outputs, name).__struct_fields__
    for name in ("REQUEST_BYTES", "BATCH_MESSAGES", "PAGE_ROWS"):
        assert getattr(qhorus_client.limits, name) == getattr(limits, name)


def test_the_client_needs_no_django():
    script = "import sys, qhorus_client; sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0

import asyncio
import sys
import threading
from datetime import timedelta

import pytest

from commitments import sweeps
from messaging import limits
from qhorus_client import AsyncQhorus, Invalid, JobClosed, NotAuthenticated, Result
from tests.client.relay import HOLD_ANSWER, LOSE_ANSWER
from tests.support.site import eventually, ok


def raising(error):
    def function(job):
        raise error

    return function


def said(q, request):
    return [m.notice or m.type for m in q.messages(chain_id=request.id)]


@pytest.mark.parametrize(
    "value, content, data",
    [
        ("text", "text", None),
        (None, None, None),
        (0, None, 0),
        ({"a": [1.5]}, None, {"a": [1.5]}),
        (Result("text", [1]), "text", [1]),
        ("a\x00b\udc80", "a\ufffdb\ufffd", None),
    ],
)
def test_the_return_value_is_the_result(q, worker, value, content, data):
    command, query = q.command("engineer", "Go"), q.query("capability:ocr", "Well?")
    worker.work(lambda job: value, max_jobs=2)
    replies = [(o.reply.type, o.content, o.data) for o in q.wait_all([command, query])]
    assert replies == [("DONE", content, data), ("RESPONSE", content, data)]


@pytest.mark.parametrize(
    "function, reason",
    [
        (raising(ValueError("torn page")), "ValueError: torn page"),
        (raising(ValueError("x" * 2 * limits.MESSAGE_BYTES)), "ValueError: xxx"),
        (raising(StopIteration()), "StopIteration"),
        (lambda job: sys.exit(3), "SystemExit(3)"),
        (lambda job: object(), "cannot be sent as JSON"),
        (lambda job: "x" * (limits.MESSAGE_BYTES + 1), "1 MiB"),
        (lambda job: job.hand_off("nobody"), "UnknownTarget"),
    ],
)
def test_an_exception_is_the_failure(q, worker, function, reason):
    command, query = q.command("engineer", "Go"), q.query("engineer", "Well?")
    worker.work(function, max_jobs=2)
    outcomes = q.wait_all([command, query])
    assert [(o.status, o.advisories) for o in outcomes] == [("failed", []), ("declined", [])]
    assert all(reason in outcome.content for outcome in outcomes)


def test_declining_sends_nothing_more(q, worker):
    request = q.command("engineer", "Go")
    worker.work(lambda job: job.decline("Not mine"), max_jobs=1)
    assert said(q, request) == ["COMMAND", "claimed", "DECLINE"]


def test_a_job_is_handed_off_then_asks_reports_and_finishes(site, q, worker, connect, reviewer):
    def review(job):
        job.progress("Half way")
        job.report(token_count=12)
        return [job.content, job.handoffs[0].content, job.ask("Which page?").content]

    request = q.command("engineer", "Read")
    worker.work(lambda job: job.hand_off("reviewer", "Yours"), max_jobs=1)
    site.later(connect(reviewer).work, review, max_jobs=1)
    question = request.wait(30)
    assert (question.status, question.content) == ("input_required", "Which page?")
    q.answer(question, "4")

    assert request.wait(30).data == ["Read", "Yours", "4"]
    assert said(q, request) == ["COMMAND", "claimed", "HANDOFF", "claimed", "STATUS", "DONE"]
    assert [m.telemetry for m in q.messages(chain_id=request.id, include_events=True) if m.telemetry] == [
        {"token_count": 12}
    ]


@pytest.mark.parametrize("notice", ["wait_closed", "progress", "ask"])
def test_the_function_hears_of_a_cancel(q, worker, notice):
    request, heard = q.command("engineer", "Go"), []

    def function(job):
        request.cancel()
        try:
            if notice == "wait_closed":
                job.wait_closed(30)
                job.check()
            else:
                getattr(job, notice)("Still there?")
        except JobClosed as closed:
            heard.append(closed.commitment.resolution)
            raise

    worker.work(function, max_jobs=1, lease=0.6)
    assert heard == ["cancelled"]
    assert not {"DONE", "FAILURE"} & set(said(q, request))
    assert worker.pending() == []


def test_a_cancel_ends_an_open_question(site, q, worker):
    request = q.command("engineer", "Go")
    working = site.later(worker.work, lambda job: job.ask("Which?"), max_jobs=1)
    assert request.wait(30).status == "input_required"
    request.cancel()
    working.result(30)
    assert said(q, request) == ["COMMAND", "claimed", "cancelled"]


def test_one_claim_fills_the_free_slots_and_one_heartbeat_renews_them(site, q, connect, engineer, relay):
    requests, release = q.fan_out("engineer", ["a", "b", "c", "d", "e"]), threading.Event()
    site.later(connect(engineer, relay.url).work, lambda job: release.wait(30), concurrency=3, lease="PT0.3S")
    eventually(lambda: len(relay.bodies("/commitments/heartbeat")) >= 2)

    assert [claim["limit"] for claim in relay.bodies("/commitments/claim")] == [3]
    assert relay.bodies("/commitments/heartbeat")[1]["ids"] == [request.id for request in requests[:3]]
    held = q.commitment(requests[0].id)
    assert held.lease_expires_at > held.acknowledged_at + timedelta(seconds=0.3)
    release.set()
    assert {outcome.status for outcome in q.wait_all(requests, 30)} == {"fulfilled"}


def test_a_replaced_worker_cannot_close_the_job(q, worker, reviewer, clock):
    request = q.command("capability:ocr", "Go")

    def slow(job):
        def lapsed():
            clock(seconds=2)
            sweeps.sweep()
            return reviewer.claim()

        [again] = eventually(lapsed, 60)
        reviewer.reply("DONE", again["commitment"], "second")
        return "first"

    worker.work(slow, lease=1.5, max_jobs=1)
    assert request.wait().content == "second"


def test_lost_answers_and_server_faults_run_a_job_once(q, connect, engineer, relay):
    relay.faults = {"/commitments/claim": [LOSE_ANSWER, 500, 502], "/messages": [LOSE_ANSWER]}
    request, runs = q.command("engineer", "Go"), []
    connect(engineer, relay.url).work(lambda job: runs.append(job.attempt), max_jobs=1)
    assert (runs, said(q, request)) == ([1], ["COMMAND", "claimed", "DONE"])


def work_async(relay, agent, function, **options):
    async def work():
        async with asyncio.timeout(60), AsyncQhorus(relay.url, agent.key) as client:
            await client.work(function, **options)

    asyncio.run(work())


@pytest.mark.parametrize("concurrency", [1, 4])
def test_replies_go_with_the_next_claim(q, engineer, relay, concurrency):
    async def read(job):
        return job.content.upper()

    requests = q.fan_out("engineer", [f"job {n}" for n in range(3 * concurrency)])
    work_async(relay, engineer, read, concurrency=concurrency, max_jobs=len(requests))

    assert [outcome.content for outcome in q.wait_all(requests, 0)] == [f"JOB {n}" for n in range(len(requests))]
    shared = [body for body in relay.bodies("/messages/batch") if "claim" in body]
    assert [(len(body["messages"]), body["claim"]["limit"]) for body in shared] == [(concurrency, concurrency)] * 2
    assert len(relay.bodies("/commitments/claim")) == 1


@pytest.mark.parametrize("fault", [LOSE_ANSWER, 400, 413, 500, 503])
def test_a_spoiled_reply_and_claim_lose_and_double_nothing(q, engineer, relay, fault):
    async def read(job):
        runs.append(job.id)

    relay.faults["/messages/batch"] = [fault]
    requests, runs = q.fan_out("engineer", ["a", "b"]), []
    work_async(relay, engineer, read, max_jobs=2)

    assert not relay.faults["/messages/batch"]
    assert runs == [request.id for request in requests]
    assert [said(q, request) for request in requests] == [["COMMAND", "claimed", "DONE"]] * 2


def test_a_reply_refused_beside_a_claim_fails_its_job_alone(q, engineer, relay):
    async def read(job):
        return "x" * job.data

    requests = q.fan_out("engineer", [limits.MESSAGE_BYTES + 1, 1])
    work_async(relay, engineer, read, max_jobs=2)
    assert [outcome.status for outcome in q.wait_all(requests, 0)] == ["failed", "fulfilled"]


def test_stopping_finishes_what_an_unanswered_reply_and_claim_took(site, q, connect, engineer, relay):
    relay.faults["/messages/batch"] = [HOLD_ANSWER]
    requests, worker = q.fan_out("engineer", ["a", "b"]), connect(engineer, relay.url)
    working = site.later(worker.work, lambda job: "Read")
    assert relay.holding.wait(30)
    worker.stop()
    working.result(30)
    assert [said(q, request) for request in requests] == [["COMMAND", "claimed", "DONE"]] * 2


def test_a_reply_does_not_overtake_what_its_function_sent(site, q, engineer, reviewer):
    async def work():
        async def pass_on(job):
            client.command("reviewer", "Never awaited")

        async with AsyncQhorus(site.url, engineer.key) as client:
            await client.work(pass_on, max_jobs=2)

    q.fan_out("engineer", ["a", "b"])
    asyncio.run(work())
    sent = [m.type for m in q.messages(channel="general") if m.sender == "engineer" and not m.notice]
    assert sent == ["COMMAND", "DONE"] * 2


def test_a_result_outlasts_retry_for(q, connect, engineer, relay):
    relay.faults["/messages"] = [503]
    request = q.command("engineer", "Go")
    connect(engineer, relay.url, retry_for=0).work(lambda job: "Read", max_jobs=1)
    assert request.wait(0).content == "Read"


def test_stopping_finishes_a_job_whose_claim_was_not_yet_answered(site, q, connect, engineer, relay):
    relay.faults["/commitments/claim"] = [HOLD_ANSWER]
    request, worker = q.command("engineer", "Go"), connect(engineer, relay.url)
    working = site.later(worker.work, lambda job: "Read")
    assert relay.holding.wait(30)
    worker.stop()
    working.result(30)
    assert request.wait(0).content == "Read"


def test_a_revoked_key_ends_the_loop(site, worker, engineer, root):
    working = site.later(worker.work, print)
    ok(root.patch("/agents/engineer", disabled=True))
    with pytest.raises(NotAuthenticated):
        working.result(30)


@pytest.mark.parametrize(
    "options", [{"concurrency": 0}, {"lease": 0}, {"lease": "soon"}, {"lease": float("nan")}, {"lease": -1}]
)
def test_bad_options_are_named(worker, options):
    with pytest.raises(Invalid, match=next(iter(options))):
        worker.work(print, **options)


def test_each_face_takes_its_own_kind_of_function(site, q, worker, engineer):
    async def read(job):
        await job.progress("Started")
        return job.content.upper()

    async def work(function):
        async with AsyncQhorus(site.url, engineer.key) as client:
            await client.work(function, max_jobs=1, lease=None)

    request = q.command("engineer", "Go")
    with pytest.raises(TypeError, match="AsyncQhorus"):
        worker.work(read)
    with pytest.raises(TypeError, match="async def"):
        asyncio.run(work(print))
    asyncio.run(work(read))
    assert request.wait().content == "GO"


async def awaits_what_was_cancelled(job):
    errand = asyncio.create_task(asyncio.sleep(9))
    errand.cancel()
    await errand


async def forgets_to_await(job):
    job.hand_off("planner").close()


@pytest.mark.parametrize(
    ("function", "reason"), [(awaits_what_was_cancelled, "CancelledError"), (forgets_to_await, "awaiting its HANDOFF")]
)
def test_a_slip_in_an_async_function_fails_the_job(site, q, engineer, function, reason):
    async def work():
        async with AsyncQhorus(site.url, engineer.key) as client:
            await client.work(function, max_jobs=1, lease=None)

    request = q.command("engineer", "Go")
    asyncio.run(work())
    outcome = request.wait(0)
    assert outcome.status == "failed" and reason in outcome.reply.content


def test_a_fan_out_does_not_drop_its_shared_data(q, worker):
    with pytest.raises(Invalid, match="data="):
        q.fan_out("engineer", ["a", {"page": 1}], data={"document": "D"})
    assert q.pending() == []

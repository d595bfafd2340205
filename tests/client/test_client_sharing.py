"""Calls made at the same time share requests, and a spoiled request loses and doubles nothing."""

import asyncio

import pytest

from messaging import limits
from qhorus_client import (
    AsyncQhorus,
    ClientClosed,
    Invalid,
    RateLimited,
    ServerError,
    Unavailable,
    UnknownTarget,
    waits,
)
from tests.client.relay import LOSE_ANSWER, NEVER_ARRIVE
from tests.support.site import ok


@pytest.fixture
def run(relay, planner, engineer):
    """Runs a coroutine function with the planner's async client, through the relay."""

    async def main(story, **options):
        async with asyncio.timeout(60), AsyncQhorus(relay.url, planner.key, **options) as q:
            return await story(q)

    return lambda story, **options: asyncio.run(main(story, **options))


def test_a_lone_request_is_one_round_trip(run, relay, site, worker):
    site.later(worker.work, lambda job: "Read")

    async def story(q):
        # On a busy machine the worker can miss the second for which the first call stays open.
        while len(relay.calls) != 1:
            relay.calls.clear()
            assert (await q.command("engineer", "Go").wait()).content == "Read"

    run(story)
    assert [path for path, _ in relay.calls] == ["/messages"]


def test_requests_made_together_share_a_batch_and_a_poll(run, relay, site, worker):
    site.later(worker.work, lambda job: job.content.upper(), concurrency=40)

    async def story(q):
        return await asyncio.gather(*[q.command("engineer", f"job {n}").wait() for n in range(40)])

    assert [outcome.content for outcome in run(story)] == [f"JOB {n}" for n in range(40)]
    assert [len(body["messages"]) for body in relay.bodies("/messages/batch")] == [40]
    assert len(relay.bodies("/waits/any")[0]["commitment_ids"]) == 40


def test_waits_that_start_one_by_one_are_merged(run, relay, engineer):
    count = waits.SPARSE_POLLS + 1

    async def story(q):
        waiting = []
        for n in range(count):
            waiting.append(asyncio.create_task((await q.command("engineer", "Go")).wait()))
            while len(relay.bodies("/waits/any")) <= n:
                await asyncio.sleep(0.005)
        for job in engineer.claim(limit=count):
            engineer.reply("DONE", job["commitment"])
        return await asyncio.gather(*waiting)

    assert {outcome.status for outcome in run(story)} == {"fulfilled"}
    assert len(relay.bodies("/waits/any")[count - 1]["commitment_ids"]) == count


def test_large_sends_are_split_and_keep_their_order(run, relay):
    async def story(q):
        return await q.fan_out("engineer", [str(n) * limits.MESSAGE_BYTES for n in range(9)])

    requests = sorted(run(story), key=lambda request: request.id)
    assert [request.commitment.summary[0] for request in requests] == list("012345678")
    assert len(relay.bodies("/messages/batch")) > 1


@pytest.mark.parametrize("faults", [[], [413]])
def test_a_bad_send_does_not_fail_its_neighbours(run, relay, engineer, faults):
    relay.faults["/messages/batch"] = faults

    async def story(q):
        sends = [q.command("engineer", "a"), q.command("nobody", "b"), q.command("engineer"), q.query("engineer", "d")]
        return await asyncio.gather(*sends, return_exceptions=True)

    assert [type(result) for result in run(story)[1:3]] == [UnknownTarget, Invalid]
    assert [m["content"] for m in engineer.inbox()] == ["a", "d"]


@pytest.mark.parametrize("path, items", [("/messages", ["a"]), ("/messages/batch", ["a", "b"])])
def test_a_send_whose_answer_is_lost_is_stored_once(run, relay, engineer, path, items):
    relay.faults[path] = [502, LOSE_ANSWER, 503]
    requests = run(lambda q: q.fan_out("engineer", items))
    assert [(m["id"], m["content"]) for m in engineer.inbox()] == [(r.id, r.commitment.summary) for r in requests]
    assert len(relay.bodies(path)) == 4


def test_closing_delivers_what_was_never_awaited(run, engineer):
    async def story(q):
        q.command("engineer", "Go")

    run(story)
    assert len(engineer.inbox()) == 1


@pytest.mark.parametrize("give_up", [False, True])
def test_closing_delivers_a_lone_request_whose_call_is_stuck(run, relay, engineer, give_up):
    relay.faults["/messages"] = [NEVER_ARRIVE]

    async def story(q):
        waiting = asyncio.create_task(ask(q))
        await asyncio.to_thread(relay.holding.wait, 30)
        if give_up:
            waiting.cancel()
        await q.close()
        return await asyncio.gather(waiting, return_exceptions=True)

    async def ask(q):
        return await q.command("engineer", "Go").wait()

    assert [type(end) for end in run(story)] == [asyncio.CancelledError if give_up else ClientClosed]
    assert len(engineer.inbox()) == 1


def test_a_caller_that_gives_up_can_still_cancel(run):
    async def story(q):
        sending = q.command("engineer", "Go")
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(0.01):
                await sending.wait()
        return await (await sending).cancel()

    assert run(story).status == "cancelled"


def test_retries_end_after_retry_for(run, relay):
    relay.faults["/me"] = [503] * 100
    with pytest.raises(Unavailable, match="503"):
        run(lambda q: q.me(), retry_for=0.2)


@pytest.mark.parametrize("status", [200, 302, 500])
def test_what_is_not_qhorus_is_an_error_at_once(run, relay, status):
    relay.faults["/me"] = [status]
    with pytest.raises(ServerError, match=relay.url):
        run(lambda q: q.me())


def test_a_rate_limit_is_waited_out_and_holds_up_no_other_channel(run, planner, clock):
    ok(planner.post("/channels", name="slow", rate_limit=1))
    planner.command("engineer", channel="slow")
    with pytest.raises(RateLimited) as raised:
        run(lambda q: q.send("STATUS", "Hi", channel="slow"), retry_for=0)
    clock(seconds=raised.value.retry_after - 4)

    async def story(q):
        slow, quick = q.command("engineer", "slow", channel="slow"), q.command("engineer", "quick")
        return (await slow).id, (await quick).id

    slow, quick = run(story)
    assert quick < slow

import httpx
import pytest

from tests.support.scenes import ids, listed, nothing_stored, open_waits, parked, pick
from tests.support.site import codes, eventually, ok, refused

SCAN = {"correlation_id": "scan"}


def statuses(outcomes):
    return [outcome["status"] for outcome in outcomes]


def test_a_wait_that_times_out_says_pending_and_can_be_repeated(planner, engineer):
    job = planner.command("engineer")
    with nothing_stored():
        assert planner.outcome(job, wait=0.05) == {
            "status": "pending",
            "commitment": job,
            "reply": None,
            "advisories": [],
        }
    engineer.reply("DONE", job)
    assert planner.outcome(job, wait=60) == planner.outcome(job, wait=60)


def test_a_wait_lasts_through_progress_and_handoffs_unless_told_otherwise(planner, engineer, reviewer):
    job = planner.command("engineer")
    waiting = parked(planner, planner.get, "/waits/reply", commitment_id=job["id"])
    engineer.reply("STATUS", job)
    child = engineer.reply("HANDOFF", job, target="reviewer")["commitment"]
    reviewer.reply("FAILURE", child, "Torn")

    outcome = ok(waiting.result())
    assert pick(outcome, "status", "commitment") == ("failed", planner.commitment(child))
    assert outcome == planner.outcome(child)


def test_a_wait_by_conversation_on_a_delegated_chain_is_not_ambiguous(planner, engineer, reviewer):
    child = engineer.reply("HANDOFF", planner.command("engineer", **SCAN), target="reviewer")["commitment"]
    assert ok(planner.get("/waits/reply", wait=0, **SCAN))["commitment"] == child


def test_a_caller_that_hangs_up_loses_nothing(planner, engineer):
    job = planner.command("engineer")
    with pytest.raises(httpx.ReadTimeout):
        planner.request("GET", "/waits/reply", params={"commitment_id": job["id"], "wait": 300}, timeout=0.2)
    eventually(lambda: open_waits(planner) == 0)
    engineer.reply("DONE", job, "It says hello")
    assert planner.outcome(job)["reply"]["content"] == "It says hello"


def test_a_send_can_wait_for_its_own_outcome(site, planner, engineer):
    body = {"type": "QUERY", "content": "Which?", "target": "engineer"}
    sending = site.later(planner.request, "POST", "/messages?wait=20", json=body)
    [job] = engineer.claim(wait=20)
    engineer.reply("RESPONSE", job["commitment"], "The second")

    assert ok(sending.result(), 201)["outcome"]["reply"]["content"] == "The second"
    assert ok(planner.request("POST", "/messages?wait=0", json=body))["outcome"]["status"] == "pending"
    assert "outcome" not in ok(planner.request("POST", "/messages?wait=60", json={"type": "STATUS"}))


def test_by_conversation_a_wait_means_the_callers_newest_request(planner, engineer, reviewer):
    engineer.reply("DONE", planner.command("engineer", **SCAN), "Old result")
    mine = planner.command("engineer", **SCAN)
    engineer.reply("DONE", reviewer.command("engineer", **SCAN), "Somebody else's")

    assert pick(ok(planner.get("/waits/reply", wait=0, **SCAN)), "status", "commitment") == ("pending", mine)
    # The engineer requested nothing, so it gets the one that the look-up prefers.
    assert ok(engineer.get("/waits/reply", wait=0, **SCAN))["commitment"] == mine


def test_by_conversation_it_is_ambiguous_while_an_older_request_is_active(planner, engineer):
    planner.command("engineer", **SCAN)
    engineer.reply("DONE", planner.command("engineer", **SCAN))
    with nothing_stored():
        assert "wait_for_all" in refused(planner.get("/waits/reply", **SCAN), 409, "ambiguous_reference")
        refused(planner.post("/waits/cancel", **SCAN), 409, "ambiguous_reference")


def test_a_wait_on_nothing_is_refused_at_once(planner):
    refused(planner.get("/waits/reply", commitment_id=999, wait=300), 404, "not_found")
    refused(planner.get("/waits/reply", wait=300, **SCAN), 404, "not_found")
    refused(planner.get("/waits/all", wait=300, **SCAN), 404, "not_found")
    assert "commitment_id" in refused(planner.get("/waits/reply"), 400, "invalid")
    assert "correlation_id" in refused(planner.get("/waits/all"), 400, "invalid")


def test_wait_for_all_returns_when_each_of_the_callers_chains_has_ended(planner, engineer, reviewer):
    first, second, third = (planner.command("engineer", **SCAN) for _ in range(3))
    reviewer.command("engineer", **SCAN)
    waiting = parked(planner, listed, planner, "/waits/all", **SCAN)

    engineer.reply("DECLINE", third, "No")
    engineer.reply("DONE", first)
    engineer.reply("HANDOFF", second, target="reviewer")
    assert statuses(listed(planner, "/waits/all", wait=0.05, **SCAN)) == ["fulfilled", "pending", "declined"]
    reviewer.reply("FAILURE", second, "Torn")

    assert statuses(waiting.result()) == ["fulfilled", "failed", "declined"]


def test_wait_for_all_returns_early_when_one_needs_input(planner, engineer):
    first, _ = planner.command("engineer", **SCAN), planner.command("engineer", **SCAN)
    waiting = parked(planner, listed, planner, "/waits/all", wait=60, **SCAN)
    engineer.reply("QUERY", first, "Which edition?")
    assert statuses(waiting.result()) == ["input_required", "pending"]


def test_wait_for_all_hears_a_question_asked_under_another_correlation_id(planner, engineer):
    job = planner.command("engineer", **SCAN)
    waiting = parked(planner, listed, planner, "/waits/all", wait=60, **SCAN)
    engineer.reply("QUERY", job, "Which edition?", correlation_id="my-question")
    assert statuses(waiting.result(timeout=10)) == ["input_required"]


def test_wait_for_all_expires_what_falls_due(planner, engineer):
    for deadline in (0.3, 0.1):
        planner.command("engineer", deadline=deadline, **SCAN)
    assert statuses(listed(planner, "/waits/all", wait=60, **SCAN)) == ["expired", "expired"]


def test_wait_for_any_returns_the_chains_that_have_ended(planner, engineer):
    jobs = [planner.command("engineer") for _ in range(2)]
    waiting = parked(planner, planner.post, "/waits/any", commitment_ids=ids(jobs))
    engineer.reply("DONE", jobs[1])
    assert ok(waiting.result())["results"] == [planner.outcome(jobs[1])]


def test_cancel_closes_the_child_at_once_though_its_obligor_is_dead(planner, engineer, reviewer):
    job = planner.command("engineer", **SCAN)
    child = engineer.reply("HANDOFF", job, target="reviewer")["commitment"]
    waiting = parked(planner, planner.outcome, job, wait=60)

    outcome = ok(planner.post("/waits/cancel", commitment_id=job["id"], reason="No longer needed"))

    assert outcome == waiting.result() == ok(planner.post("/waits/cancel", **SCAN))
    closed = pick(outcome["commitment"], "id", "state", "resolution", "resolved_by")
    assert (outcome["status"], closed) == ("cancelled", (child["id"], "EXPIRED", "cancelled", "planner"))
    assert pick(reviewer.inbox()[-1], "notice", "content") == ("cancelled", "No longer needed")
    assert codes(reviewer.reply("DONE", child)) == ["already_closed"]


def test_cancelling_a_closed_chain_gives_its_real_outcome(planner, engineer, clock):
    done, overdue = planner.command("engineer"), planner.command("engineer", deadline=60)
    engineer.reply("DONE", done)
    with nothing_stored():
        assert ok(planner.post("/waits/cancel", commitment_id=done["id"]))["status"] == "fulfilled"
    clock(seconds=61)
    assert ok(planner.post("/waits/cancel", commitment_id=overdue["id"]))["status"] == "expired"


def test_only_the_requester_may_cancel(root, planner, engineer):
    job = planner.command("engineer", **SCAN)
    with nothing_stored():
        for agent in (engineer, root):
            refused(agent.post("/waits/cancel", commitment_id=job["id"]), 403, "forbidden")
            refused(agent.post("/waits/cancel", **SCAN), 403, "forbidden")


def test_pending_waits_are_the_active_commitments_that_the_caller_requested(planner, engineer, reviewer):
    finished, handed, untouched = (planner.command("engineer") for _ in range(3))
    reviewer.command("planner")
    engineer.reply("DONE", finished)
    child = engineer.reply("HANDOFF", handed, target="reviewer")["commitment"]
    assert ok(planner.get("/waits")) == {"results": [child, untouched], "next": None}

import pytest

from commitments.sweeps import sweep
from messaging.live import upkeep
from tests.support.scenes import listed, nothing_stored, parked, pick, seconds_between, sweep_after
from tests.support.site import codes, ok

LEASE = 600


@pytest.fixture
def job(planner, engineer, reviewer, clock):
    """The engineer holds it on a lease."""
    planner.command("capability:ocr", deadline="P1D")
    return engineer.claim(lease=LEASE)[0]["commitment"]


def heartbeat(agent, *jobs):
    return ok(agent.post("/commitments/heartbeat", ids=[job["id"] for job in jobs]))["results"]


def test_after_a_crash_another_worker_finishes_and_the_requester_sees_only_the_result(planner, reviewer, clock, job):
    assert seconds_between(job, "acknowledged_at", "lease_expires_at") == LEASE
    waiting, standing_by = (
        parked(planner, planner.outcome, job, wait=20),
        parked(reviewer, reviewer.claim, wait=20),
    )

    sweep_after(clock, seconds=LEASE + 1)

    [again] = standing_by.result()
    child = again["commitment"]
    assert pick(child, "parent_id", "attempt", "target") == (job["id"], 2, "capability:ocr")
    assert pick(child, "expires_at", "lease_expires_at") == (job["expires_at"], None)
    assert (again["request"]["id"], again["handoffs"]) == (job["id"], [])
    assert pick(planner.commitment(job), "state", "resolution", "resolved_by") == ("DELEGATED", "lease", "system")
    reviewer.reply("DONE", child, "It says hello")
    assert waiting.result()["reply"]["content"] == "It says hello"


def test_the_notice_reaches_both_parties_and_the_pool(planner, engineer, reviewer, clock, job):
    sweep_after(clock, seconds=LEASE + 1)
    for agent in (planner, engineer, reviewer):
        assert pick(agent.inbox()[-1], "notice", "sender", "target") == ("lease_lapsed", "system", "capability:ocr")


@pytest.mark.parametrize("by", ["status", "heartbeat"])
def test_a_status_or_a_heartbeat_renews_it(planner, engineer, clock, job, by):
    sweep_after(clock, seconds=LEASE - 100)
    if by == "status":
        engineer.reply("STATUS", job)
    else:
        with_messages = listed(planner, "/ledger")
        assert heartbeat(engineer, job)[0]["lease_expires_at"] > job["lease_expires_at"]
        assert listed(planner, "/ledger") == with_messages

    sweep_after(clock, seconds=LEASE - 100)
    assert planner.commitment(job)["state"] == "ACKNOWLEDGED"
    sweep_after(clock, seconds=101)
    assert planner.commitment(job)["state"] == "DELEGATED"


def test_nobody_else_renews_it(planner, reviewer, job):
    heartbeat(reviewer, job)
    reviewer.reply("STATUS", job)
    planner.reply("STATUS", job)
    assert planner.commitment(job)["lease_expires_at"] == job["lease_expires_at"]


def test_a_heartbeat_tells_the_worker_that_its_job_was_closed(planner, engineer, job):
    ok(planner.post("/waits/cancel", commitment_id=job["id"]))
    with nothing_stored():
        [closed] = heartbeat(engineer, job, {"id": 999})
    assert pick(closed, "state", "resolution", "lease_expires_at") == ("EXPIRED", "cancelled", None)


def test_a_slow_worker_that_beats_the_sweep_keeps_its_result(engineer, clock, job):
    clock(seconds=LEASE + 1)
    assert engineer.reply("DONE", job)["commitment"]["state"] == "FULFILLED"


def test_the_worker_that_lost_it_may_take_it_again_only_by_a_new_claim(planner, engineer, clock, job):
    sweep_after(clock, seconds=LEASE + 1)
    child = planner.outcome(job)["commitment"]

    assert codes(engineer.reply("DONE", job)) == ["already_closed"]
    assert codes(engineer.reply("STATUS", child)) == ["not_obligor"]
    assert planner.commitment(child)["obligor"] is None

    engineer.claim()
    assert codes(engineer.reply("DONE", job)) == ["already_closed"]
    assert codes(engineer.reply("DONE", child)) == []


@pytest.mark.parametrize(("max_attempts", "attempts"), [(None, 3), (1, 1), (4, 4)])
def test_after_max_attempts_it_fails(planner, engineer, clock, max_attempts, attempts):
    job = planner.command("engineer", max_attempts=max_attempts)
    for attempt in range(1, attempts + 1):
        assert engineer.claim(lease=LEASE)[0]["commitment"]["attempt"] == attempt
        sweep_after(clock, seconds=LEASE + 1)

    outcome = planner.outcome(job)
    assert (outcome["status"], outcome["commitment"]["resolution"]) == ("failed", "lease")
    assert outcome["reply"]["sender"] == "system"
    assert engineer.claim() == []


def test_with_no_lease_nothing_is_run_twice(planner, engineer, reviewer, clock):
    job = planner.command("capability:ocr")
    engineer.claim()
    heartbeat(engineer, job)
    sweep_after(clock, days=300)
    assert reviewer.claim() == []
    assert planner.commitment(job)["state"] == "ACKNOWLEDGED"


def test_a_handoff_ends_the_lease(planner, engineer, clock, job):
    child = engineer.reply("HANDOFF", job, target="reviewer")["commitment"]
    with nothing_stored():
        sweep_after(clock, seconds=LEASE + 1)
    assert pick(child, "attempt", "lease_expires_at") == (1, None)


def test_the_deadline_comes_before_another_attempt(planner, clock, job):
    sweep_after(clock, days=2)
    assert pick(planner.outcome(job)["commitment"], "id", "resolution") == (job["id"], "deadline")


def test_after_an_outage_of_ours_a_lease_gets_one_period_of_grace(planner, clock, job):
    clock(hours=1)
    with nothing_stored():
        sweep()
        upkeep.save()
        sweep_after(clock, seconds=LEASE - 100)
    sweep_after(clock, seconds=101)
    assert planner.commitment(job)["resolution"] == "lease"

from datetime import UTC, datetime, timedelta, timezone

import pytest

from commitments.sweeps import sweep
from tests.support.scenes import batch, ids, listed, nothing_stored, open_channel, parked, pick, seconds_between
from tests.support.site import codes, ok, refused


def allowed(commitment):
    return seconds_between(commitment, "created_at", "expires_at")


def notices(agent):
    return [pick(message, "notice", "sender") for message in agent.inbox() if message["notice"]]


def test_the_senders_deadline_goes_on_the_message_and_the_commitment(planner, engineer):
    sent = planner.send("QUERY", "Which?", target="engineer", deadline=3600)
    assert sent["message"]["deadline"] == sent["commitment"]["expires_at"]
    assert allowed(sent["commitment"]) == 3600


def test_a_query_gets_ten_minutes_on_the_commitment_only_and_a_command_gets_none(planner, engineer):
    sent = planner.send("QUERY", "Which?", target="engineer")
    assert (sent["message"]["deadline"], allowed(sent["commitment"])) == (None, 600)
    assert planner.command("engineer")["expires_at"] is None


def test_the_channels_default_comes_before_the_sites_which_can_be_off(planner, engineer, settings):
    open_channel(planner, "quick", default_query_deadline="PT30S")
    assert allowed(planner.query("engineer", channel="quick")) == 30
    assert planner.command("engineer", channel="quick")["expires_at"] is None
    settings.QHORUS_DEFAULT_QUERY_DEADLINE = None
    assert planner.query("engineer")["expires_at"] is None


def test_a_duration_may_be_spelled_in_many_ways(planner, engineer):
    for spelling in (5400, 5400.0, "5400", "PT90M", "PT1H30M", "pt1.5h", " PT5400S ", "P0DT1H30M", "90 minutes"):
        assert allowed(planner.command("engineer", deadline=spelling)) == 5400, spelling


def test_an_offset_round_trips_when_the_server_is_not_on_utc(planner, engineer, settings, clock):
    settings.TIME_ZONE = "Asia/Kathmandu"
    due = datetime.now(UTC).replace(microsecond=0) + timedelta(hours=1)
    job = planner.command("engineer", deadline=due.astimezone(timezone(timedelta(hours=-7))).isoformat())
    assert job["expires_at"] == planner.commitment(job)["expires_at"] == f"{due:%FT%TZ}"

    clock(minutes=59)
    sweep()
    assert planner.commitment(job)["state"] == "OPEN"
    clock(minutes=2)
    sweep()
    assert planner.commitment(job)["state"] == "EXPIRED"


def test_a_bad_deadline_is_refused_with_an_example_of_a_good_one(planner, engineer):
    soon, far = (datetime.now(UTC) + timedelta(days=days) for days in (1, 400))
    bad = {
        "offset": [f"{soon:%FT%T}", f"{soon:%F}"],
        "past": ["2001-01-01T00:00:00Z"],
        "future": [0, -5, "PT0S"],
        "year": [far.isoformat()],
        "366 days": ["P400D", 1e300, int(soon.timestamp())],
        "cannot be read": ["soon", "", "P", "P5M", "NaN", "inf", True, [5], {}, "2030-13-45T00:00:00Z"],
    }
    with nothing_stored():
        for cause, values in bad.items():
            for value in values:
                detail = refused(planner.try_send("QUERY", "Which?", deadline=value), 400, "invalid")
                assert detail.startswith("deadline") and cause in detail and "PT5M" in detail, value


def test_the_sweep_expires_what_is_overdue_and_tells_both_parties_once(planner, engineer, clock):
    job, later = planner.command("engineer", deadline=60), planner.command("engineer", deadline=600)
    engineer.reply("STATUS", job)
    waiting = parked(planner, planner.outcome, job, wait=20)
    clock(seconds=61)

    sweep()
    sweep()

    outcome = waiting.result()
    assert pick(outcome["commitment"], "state", "resolution", "resolved_by") == ("EXPIRED", "deadline", "system")
    assert (outcome["status"], outcome["reply"]["type"]) == ("expired", "STATUS")
    assert notices(planner) == notices(engineer) == [("expired", "system")]
    assert planner.commitment(later) == later


def test_one_sweep_clears_a_backlog(planner, engineer, clock):
    for _ in range(2):
        batch(planner, *[{"type": "QUERY", "content": "Which?", "target": "engineer"}] * 300)
    clock(minutes=11)
    sweep()
    assert listed(planner, "/waits") == []


def test_with_no_sweep_overdue_work_still_reads_as_overdue(planner, engineer, clock):
    job = planner.command("engineer", deadline=60)
    clock(seconds=61)
    assert (job["overdue"], planner.commitment(job)["overdue"]) == (False, True)


@pytest.mark.parametrize("reference", ["commitment_id", "correlation_id", "in_reply_to"])
def test_a_late_result_finds_it_expired_and_is_kept_as_a_message(planner, engineer, clock, reference):
    job = planner.command("engineer", deadline=60)
    clock(seconds=61)

    late = engineer.send("DONE", "Late", **{reference: job.get(reference, job["id"])})

    assert (codes(late), late["commitment"]["state"]) == (["already_closed"], "EXPIRED")
    assert [pick(m, "notice", "type") for m in planner.inbox()] == [("expired", "STATUS"), (None, "DONE")]
    assert planner.outcome(job)["status"] == "expired"


def test_a_claim_expires_overdue_work_and_takes_the_next(planner, engineer, clock):
    stale, fresh = planner.command("engineer", deadline=60), planner.command("engineer")
    clock(seconds=61)
    assert ids(job["commitment"] for job in engineer.claim()) == [fresh["id"]]
    assert planner.commitment(stale)["state"] == "EXPIRED"


def test_a_wait_ends_at_the_deadline_with_no_sweep(planner, engineer):
    assert planner.outcome(planner.command("engineer", deadline=0.2), wait=60)["status"] == "expired"


def test_the_requester_extends_the_chains_active_link_whichever_it_names(planner, engineer, reviewer, clock):
    job = planner.command("engineer", deadline=60)
    child = engineer.reply("HANDOFF", job, target="reviewer")["commitment"]
    clock(seconds=30)

    extended = ok(planner.post(f"/commitments/{job['id']}/extend", deadline="PT5M"))

    notice = reviewer.inbox()[-1]
    assert (extended["id"], notice["notice"], notice["deadline"]) == (child["id"], "extended", extended["expires_at"])
    assert seconds_between(notice, "created_at", "deadline") == 300
    clock(seconds=120)
    sweep()
    assert reviewer.reply("DONE", child)["commitment"]["state"] == "FULFILLED"


def test_nobody_else_may_extend_and_nothing_closed_or_overdue_comes_back(root, planner, engineer, clock):
    job = planner.command("engineer", deadline=60)
    path = f"/commitments/{job['id']}/extend"
    with nothing_stored():
        for agent in (engineer, root):
            refused(agent.post(path, deadline=600), 403, "forbidden")
        refused(planner.post(path), 400, "invalid")
        refused(planner.post(path, deadline="2001-01-01T00:00:00Z"), 400, "invalid")
        refused(planner.post("/commitments/999/extend", deadline=600), 404, "not_found")

    clock(seconds=61)
    refused(planner.post(path, deadline=600), 409, "already_closed")
    assert planner.commitment(job)["state"] == "EXPIRED"

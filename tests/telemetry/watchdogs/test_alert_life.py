from datetime import UTC, datetime

import pytest

from commitments.sweeps import sweep as sweep_deadlines
from messaging import pulses
from messaging.ledger import writing
from messaging.models import Pulse
from telemetry.watchdogs.sweeps import sweep
from tests.support.alerts import report
from tests.support.scenes import batch, listed
from tests.support.site import ok, refused

STALE, BACK = ("AGENT_STALE", "engineer", "firing"), ("AGENT_STALE", "engineer", "resolved")
FULL, EMPTIED = ("CONTEXT_PRESSURE", "engineer", "firing"), ("CONTEXT_PRESSURE", "engineer", "resolved")


@pytest.fixture(autouse=True)
def to_my_inbox(operator):
    operator.send_all_to("agent:root")


def fifty_jobs(planner, **fields):
    job = {"type": "COMMAND", "target": "engineer", **fields}
    return [sent["commitment"]["id"] for sent in batch(planner, *[job | {"data": n} for n in range(50)])]


@pytest.mark.parametrize("lives_for", [0, 200])
def test_a_dead_agent_with_fifty_jobs_is_announced_once_and_once_more_on_recovery(
    operator, planner, engineer, lives_for
):
    ids = fifty_jobs(planner)
    operator.wait(seconds=lives_for)
    engineer.claim(limit=20)
    for _ in range(20):
        operator.wait(seconds=110)
    assert operator.heard() == [STALE]
    assert {condition for condition, _ in operator.firing()} == {"AGENT_STALE", "UNACKNOWLEDGED", "CONVERSATION_STALL"}
    assert operator.alerts("AGENT_STALE")[0]["context"]["owed"] == 50

    engineer.inbox()
    operator.wait(minutes=1)
    assert operator.heard() == [STALE, BACK]
    batch(engineer, *[{"type": "DONE", "commitment_id": id} for id in ids])
    operator.wait(minutes=20)
    assert (operator.heard(), operator.firing()) == ([STALE, BACK], [])


def test_the_backlog_is_announced_if_an_agent_that_is_back_leaves_it_lying(operator, planner, engineer):
    fifty_jobs(planner)
    operator.wait(minutes=11)
    for _ in range(4):
        engineer.inbox()
        operator.wait(minutes=4)
    assert operator.heard() == [STALE, BACK, ("UNACKNOWLEDGED", "engineer", "firing")]


def test_the_operator_hears_when_a_dead_agents_jobs_expire(operator, planner, engineer):
    fifty_jobs(planner, deadline="PT20M")
    operator.wait(minutes=11)
    operator.wait(minutes=10)
    sweep_deadlines()
    assert operator.heard() == [STALE, BACK, ("FAILURES", "engineer", "firing")]


def test_staleness_that_nobody_is_told_of_holds_nothing_back(operator, planner, engineer):
    operator.change("AGENT_STALE", destinations=None)
    planner.command("engineer")
    operator.wait(minutes=11)
    assert operator.heard() == [("UNACKNOWLEDGED", "engineer", "firing")]


def test_agents_get_a_minute_to_call_again_after_an_outage_of_ours(operator, planner, engineer, reviewer, clock):
    for worker in (engineer, reviewer):
        worker.reply("STATUS", planner.command(worker.name))
    operator.wait()
    with writing():
        clock(minutes=20)
        Pulse(pulses.SERVER, at=datetime.now(UTC), since=datetime.now(UTC)).save()
    sweep()
    reviewer.inbox()
    assert operator.heard() == []
    operator.wait(seconds=61)
    assert operator.heard() == [STALE]


def test_an_acknowledged_alert_stays_one_alert_and_resolves_by_itself(operator, root, engineer):
    report(engineer, 90)
    [alert] = operator.alerts()
    path = f"/alerts/{alert['id']}/acknowledge"
    shown = ok(root.post(path))
    assert (shown["state"], shown["acknowledged_by"]) == ("acknowledged", "root")
    assert ok(root.post(path)) == shown
    report(engineer, 95)
    assert [a["state"] for a in operator.alerts()] == ["acknowledged"]
    report(engineer, 5)
    assert operator.heard() == [FULL, EMPTIED]
    refused(root.post(path), 409, "already_closed")


@pytest.mark.parametrize("scope", [("watchdog_id",), ("subject",), ("watchdog_id", "subject")])
def test_a_silence_holds_the_announcement_until_it_ends(operator, root, engineer, reviewer, scope):
    given = {"watchdog_id": operator.watchdog("CONTEXT_PRESSURE")["id"], "subject": "Engineer"}
    ok(root.post("/silences", duration="PT1H", **{name: given[name] for name in scope}), 201)
    report(engineer, 90)
    report(reviewer, 90)
    others = [("CONTEXT_PRESSURE", "reviewer", "firing")] * ("subject" in scope)
    assert operator.heard() == others
    assert len(operator.firing()) == 2
    operator.wait(minutes=61)
    assert operator.heard().count(FULL) == 1
    assert listed(root, "/silences") == []


def test_only_an_alert_that_was_announced_has_its_end_announced(operator, root, engineer):
    report(engineer, 90)
    operator.wait()
    silence = ok(root.post("/silences", duration=3600, subject="engineer", reason="Known"))
    for pct in (5, 90, 5, 90):
        report(engineer, pct)
        assert operator.heard() == [FULL, EMPTIED]
    ok(root.delete(f"/silences/{silence['id']}"), 204)
    assert operator.heard() == [FULL, EMPTIED, FULL]


def test_an_alert_is_announced_when_its_watchdog_first_gets_a_destination(operator, engineer):
    operator.change("CONTEXT_PRESSURE", destinations=[])
    report(engineer, 90)
    assert operator.heard() == []
    operator.change("CONTEXT_PRESSURE", destinations=["root"])
    assert operator.heard() == [FULL]


@pytest.mark.parametrize("act", ["delete", "disable", "raise the threshold"])
def test_an_alert_does_not_outlive_its_reason(operator, root, engineer, act):
    report(engineer, 90)
    path = f"/watchdogs/{operator.alerts()[0]['watchdog_id']}"
    settings = {"enabled": False} if act == "disable" else {"threshold": 95}
    ok(root.delete(path) if act == "delete" else root.patch(path, **settings))
    assert operator.heard() == [FULL, EMPTIED]
    assert [a["state"] for a in operator.alerts()] == ["resolved"]

from datetime import UTC, datetime

import pytest

from commitments.models import Commitment
from commitments.sweeps import sweep as sweep_deadlines
from telemetry.watchdogs import readings, stuck
from telemetry.watchdogs.conditions import CONDITIONS
from tests.support.alerts import report
from tests.support.scenes import batch, listed, open_channel, parked, staff
from tests.support.site import ok


def test_a_new_site_watches_for_all_but_idle_channels(root):
    found = {w["condition"]: (w["threshold"], w["channel"]) for w in listed(root, "/watchdogs")}
    assert found == {name: (kind.default, None) for name, kind in CONDITIONS.items() if name != "CHANNEL_IDLE"}
    assert len(found) == 10


def test_context_pressure_follows_the_latest_reading(operator, engineer):
    report(engineer, 80)
    assert operator.firing() == []
    report(engineer, 80.5)
    [first] = operator.alerts()
    assert (first["subject"], first["context"]["context_window_pct"]) == ("engineer", 80.5)

    report(engineer, 95)
    engineer.send("EVENT", telemetry={"tool_name": "grep"})
    [alert] = operator.alerts()
    assert (alert["id"], alert["state"]) == (first["id"], "firing")
    assert alert["summary"] == "engineer has used 95% of its context window (over 80%)."

    report(engineer, 12)
    assert [a["state"] for a in operator.alerts()] == ["resolved"]
    report(engineer, 90)
    assert [a["state"] for a in operator.alerts()] == ["resolved", "firing"]
    assert readings.latest()["engineer"].pct == 90
    assert [reading.pct for reading in readings.history("engineer", 3)] == [90, 12, 95]

    ok(operator.agent.patch("/agents/engineer", disabled=True))
    assert operator.firing() == []


def test_an_agent_is_stale_only_when_it_has_both_owed_work_and_been_silent(operator, planner, engineer):
    engineer.inbox()
    operator.wait(days=1)
    planner.command("engineer")
    operator.wait(seconds=500)
    assert operator.subjects("AGENT_STALE") == []
    operator.wait(seconds=101)
    assert operator.subjects("AGENT_STALE") == stuck.subjects("AGENT_STALE") == ["engineer"]
    engineer.inbox()
    assert operator.subjects("AGENT_STALE") == []


def test_an_open_wait_counts_as_present(operator, planner, engineer):
    operator.change("AGENT_STALE", threshold=60)
    planner.command("engineer")
    cursor = ok(engineer.get("/inbox"))["cursor"]
    waiting = parked(engineer, engineer.inbox, after=cursor, wait=25)
    operator.wait(seconds=100)
    assert operator.subjects("AGENT_STALE") == []
    planner.command("engineer")
    assert waiting.result()


def test_unacknowledged_work_is_one_alert_for_each_target(operator, planner, engineer):
    jobs = [planner.command(target) for target in ("capability:ocr", "capability:ocr", None, "staff")]
    operator.wait(seconds=500)
    assert operator.firing() == [("APPROVAL_PENDING", "staff")]
    operator.wait(seconds=101)
    assert sorted(operator.subjects("UNACKNOWLEDGED")) == ["*", "capability:ocr"]
    assert Commitment.objects.filter(stuck.unacknowledged(datetime.now(UTC), 600)).count() == 4

    engineer.claim(limit=2)
    engineer.reply("DONE", jobs[2])
    staff("fulfil", jobs[3])
    assert operator.firing() == []


@pytest.mark.parametrize("word", ["STATUS", "EVENT", "QUERY"])
def test_only_the_obligors_word_on_that_work_ends_a_stall(operator, planner, engineer, word):
    def stalled():
        rows = Commitment.objects.filter(stuck.stalled(datetime.now(UTC), stuck.threshold("CONVERSATION_STALL")))
        subjects = operator.subjects("CONVERSATION_STALL")
        assert [row.obligor for row in rows] == subjects
        return subjects

    job = planner.command("engineer")
    engineer.claim()
    operator.wait(minutes=29)
    assert stalled() == []
    planner.reply("STATUS", job, "Any news?")
    engineer.send("STATUS", "Something else")
    operator.wait(minutes=2)
    assert stalled() == ["engineer"]
    engineer.reply(word, job)
    assert stalled() == []
    operator.wait(minutes=31)
    assert stalled() == ["engineer"]


def test_a_queue_is_too_deep_above_the_threshold(operator, planner, engineer):
    batch(planner, *[{"type": "COMMAND", "target": "capability:ocr", "content": f"Page {n}"} for n in range(100)])
    assert operator.firing() == []
    planner.command("capability:ocr")
    assert operator.firing() == [("QUEUE_DEPTH", "capability:ocr")]
    engineer.claim()
    assert operator.firing() == []


def test_failures_and_expiries_count_for_an_hour_and_cancels_and_declines_never(operator, planner, engineer):
    for _ in range(4):
        engineer.reply("FAILURE", planner.command("engineer"))
    engineer.reply("DECLINE", planner.command("engineer"))
    ok(planner.post("/waits/cancel", commitment_id=planner.command("engineer")["id"]))
    planner.command("engineer", deadline=60)
    operator.wait(minutes=2)
    assert operator.firing() == []
    sweep_deadlines()
    [alert] = operator.alerts()
    assert alert["summary"] == "5 commitments for engineer failed or expired within the hour."
    operator.wait(minutes=57)
    assert operator.firing() == [("FAILURES", "engineer")]
    operator.wait(minutes=2)
    assert operator.firing() == []


def test_a_ring_of_three_is_one_alert_however_long_it_turns(site, operator, planner, engineer, reviewer):
    ring = [engineer, reviewer, site.enrol("tester")]
    job = first = planner.command("engineer")
    for turn in range(7):
        assert operator.subjects("CIRCULAR_DELEGATION") == ([str(first["id"])] if turn >= 3 else [])
        job = ring[turn % 3].reply("HANDOFF", job, target=ring[(turn + 1) % 3].name)["commitment"]
    reviewer.reply("DONE", job)
    assert [(a["condition"], a["state"]) for a in operator.alerts()] == [("CIRCULAR_DELEGATION", "resolved")]


def test_a_ring_through_a_pool_is_found_and_staff_end_it(operator, planner, engineer, reviewer):
    planner.command("capability:ocr")
    for worker in (engineer, reviewer, engineer):
        [job] = worker.claim()
        last = worker.reply("HANDOFF", job["commitment"], target="capability:ocr")["commitment"]
    assert len(operator.subjects("CIRCULAR_DELEGATION")) == 1
    staff("reassign", last, target="engineer")
    assert operator.firing() == []


def test_work_that_comes_back_after_a_lost_lease_is_no_circle(operator, planner, engineer, reviewer):
    reviewer.reply("HANDOFF", planner.command("reviewer"), target="engineer")
    engineer.claim(lease=10)
    operator.wait(seconds=11)
    sweep_deadlines()
    assert engineer.claim()[0]["commitment"]["attempt"] == 2
    assert operator.firing() == []


def test_a_conversation_runs_away_at_twenty_rounds(operator, planner, engineer):
    for number in range(20):
        assert operator.firing() == []
        engineer.reply("DONE", planner.command("engineer", f"Draft {number}", correlation_id="essay"))
    [alert] = operator.alerts()
    assert (alert["condition"], alert["subject"], alert["context"]["rounds"]) == ("RUNAWAY_CONVERSATION", "essay", 20)
    operator.wait(minutes=61)
    assert operator.firing() == []


def test_rounds_are_counted_across_quiet_spells_and_between_parties(operator, planner, engineer):
    operator.change("RUNAWAY_CONVERSATION", threshold=4)
    for number, (sender, target) in enumerate([(planner, "engineer"), (engineer, "planner")] * 2):
        assert operator.subjects("RUNAWAY_CONVERSATION") == []
        for page in range(3):
            sender.command(target, f"Page {page} of draft {number}", correlation_id="essay")
        operator.wait(minutes=2)
    assert [a["context"]["rounds"] for a in operator.alerts("RUNAWAY_CONVERSATION")] == [4]


def test_a_fan_outs_first_questions_are_one_round_and_repeated_ones_are_not(operator, planner, engineer, reviewer):
    operator.change("RUNAWAY_CONVERSATION", threshold=4)
    workers = [engineer, reviewer] * 3
    jobs = [planner.command(worker.name, f"Page {n}", correlation_id="claim") for n, worker in enumerate(workers)]
    for attempt in ("first", "second"):
        assert operator.firing() == []
        for worker, job in zip(workers, jobs, strict=True):
            worker.query(content=f"My {attempt} question on {job['id']}", commitment_id=job["id"])
    assert [a["context"]["rounds"] for a in operator.alerts("RUNAWAY_CONVERSATION")] == [8]


def test_questions_that_answer_questions_are_rounds(operator, planner, engineer):
    operator.change("RUNAWAY_CONVERSATION", threshold=4)
    asked = planner.query("engineer")
    for number, sender in enumerate((engineer, planner, engineer)):
        assert operator.firing() == []
        asked = sender.query(content=f"Why {number}?", commitment_id=asked["id"])
    assert operator.subjects("RUNAWAY_CONVERSATION") == [asked["correlation_id"]]


def test_a_loop_is_the_same_request_whatever_its_case_spacing_and_key_order(operator, planner, engineer, reviewer):
    def ask(content, data=None, target="engineer", correlation_id="job"):
        planner.command(target, content, data=data or {"page": 4, "of": 9}, correlation_id=correlation_id)

    ask("Read the  page")
    ask("read the page\n", {"of": 9, "page": 4})
    ask("Read the page", {"page": 5, "of": 9})
    ask("Read the page", target="reviewer")
    ask("Read the page", correlation_id="another")
    assert operator.firing() == []
    operator.wait(minutes=5)
    ask(" READ THE PAGE")
    [alert] = operator.alerts("LOOP_DETECTED")
    assert (alert["subject"], alert["context"]["repeats"]) == ("job", 3)
    assert "page" not in str(alert).lower()
    operator.wait(minutes=56)
    assert operator.subjects("LOOP_DETECTED") == []


def test_a_channel_is_idle_until_someone_speaks_and_its_own_alert_does_not_count(operator, planner):
    open_channel(planner, "ops")
    operator.create("CHANNEL_IDLE", channel="OPS", destinations=["channel:ops"])
    operator.wait(seconds=500)
    assert operator.firing() == []
    for _ in range(2):
        operator.wait(seconds=101)
        assert operator.firing() == [("CHANNEL_IDLE", "ops")]
    planner.send("STATUS", "Still here", channel="ops")
    assert [a["state"] for a in operator.alerts()] == ["resolved"]


def test_a_watchdog_on_one_channel_sees_only_that_channel(operator, planner, engineer, reviewer):
    def misbehave(channel):
        jobs = [planner.command("engineer", correlation_id="job", channel=channel) for _ in range(4)]
        engineer.reply("FAILURE", jobs[0])
        engineer.reply("STATUS", jobs[1])
        engineer.reply("HANDOFF", jobs[2], target="engineer")
        planner.command("staff", correlation_id="job", channel=channel)
        report(engineer, 99, channel=channel)
        operator.wait(minutes=31)

    open_channel(planner, "ops")
    for watchdog in listed(operator.agent, "/watchdogs"):
        low = {"threshold": 1} if watchdog["condition"] in ("QUEUE_DEPTH", "FAILURES", "RUNAWAY_CONVERSATION") else {}
        operator.change(watchdog["condition"], channel="ops", **low)
    misbehave("general")
    assert operator.firing() == []
    misbehave("ops")
    alerts = operator.alerts()
    assert {a["condition"] for a in alerts} == CONDITIONS.keys() - {"CHANNEL_IDLE"}
    assert {tuple(a["context"]["channels"]) for a in alerts} == {("ops",)}


def test_a_healthy_busy_site_raises_nothing(operator, planner, engineer, reviewer):
    prompt = "Read this page of the claim with care. " * 20
    for number in range(6):
        pages = [{"content": f"{prompt}{page}"} for page in range(30)]
        pages += [{"content": prompt, "data": {"page": page}} for page in range(30)]
        shared = {"type": "COMMAND", "target": "capability:ocr", "correlation_id": f"claim-{number // 2}"}
        batch(planner, *[shared | page for page in pages])
        operator.wait(minutes=4)
        for worker in (engineer, reviewer):
            ids = [job["commitment"]["id"] for job in worker.claim(limit=30)]
            batch(worker, *[{"type": "QUERY", "content": "Which language?", "commitment_id": id} for id in ids[:3]])
            report(worker, 60)
            operator.wait(minutes=2)
            batch(worker, *[{"type": "DONE", "commitment_id": id} for id in ids])
    assert operator.alerts() == []

import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from commitments.models import IS_ACTIVE, Commitment
from commitments.sweeps import sweep as sweep_deadlines
from telemetry.models import Alert
from telemetry.watchdogs import sweeps
from telemetry.watchdogs.condition import Watch
from telemetry.watchdogs.conditions import CONDITIONS
from telemetry.watchdogs.scene import Scene
from tests.support.alerts import report
from tests.support.scenes import batch, open_channel, staff
from tests.support.site import ok


def test_of_two_sweeps_that_overlap_only_one_is_recorded(operator, engineer):
    operator.send_all_to("agent:root")
    report(engineer, 90)
    first, second = sweeps.Sweep(Scene()), sweeps.Sweep(Scene())
    first.run()
    with pytest.raises(sweeps.Overtaken):
        second.run()
    assert operator.heard() == [("CONTEXT_PRESSURE", "engineer", "firing")]


def test_a_slow_sweep_cannot_raise_what_has_cleared_since(operator, engineer):
    report(engineer, 90)
    slow = sweeps.Sweep(Scene())
    report(engineer, 10)
    sweeps.sweep()
    with pytest.raises(sweeps.Overtaken):
        slow.run()
    assert not Alert.objects.exists()


def test_a_watchdog_deleted_during_a_sweep_raises_nothing(operator, root, engineer):
    report(engineer, 90)
    slow = sweeps.Sweep(Scene())
    ok(root.delete(f"/watchdogs/{operator.watchdog('CONTEXT_PRESSURE')['id']}"))
    slow.run()
    assert not Alert.objects.exists()
    assert not slow.errors


@pytest.mark.parametrize("method", ["find", "describe"])
def test_a_watchdog_that_raises_keeps_its_alerts_and_stops_no_other(
    operator, planner, engineer, monkeypatch, caplog, method
):
    report(engineer, 90)
    operator.wait()
    with monkeypatch.context() as patched:
        patched.setattr(CONDITIONS["CONTEXT_PRESSURE"], method, lambda *_: 1 / 0)
        report(engineer, 91)
        planner.command("staff")
        operator.wait(minutes=6)
        assert operator.firing() == [("CONTEXT_PRESSURE", "engineer"), ("APPROVAL_PENDING", "staff")]
        assert "ZeroDivisionError" in operator.watchdog("CONTEXT_PRESSURE")["error"]
    assert caplog.text.count("could not be evaluated") == 1
    operator.wait()
    assert operator.watchdog("CONTEXT_PRESSURE")["error"] is None


def test_a_sweep_that_finds_no_change_reads_no_commitment_and_writes_no_alert(operator, planner, engineer):
    operator.send_all_to("agent:root")
    batch(planner, *[{"type": "COMMAND", "target": "engineer", "data": n} for n in range(150)])
    operator.wait(minutes=11)
    assert len(operator.firing()) == 3
    with CaptureQueriesContext(connection) as queries:
        sweeps.sweep()
    statements = [query["sql"] for query in queries]
    assert [sql for sql in statements if '"commitments_commitment"' in sql or "INSERT" in sql] == []
    assert sum("messaging_head" in sql for sql in statements) <= 2


@pytest.mark.parametrize("seed", [1, 2])
def test_a_process_that_kept_up_finds_what_a_new_one_finds(operator, planner, engineer, reviewer, seed):
    pick, agents = random.Random(seed).choice, {agent.name: agent for agent in (planner, engineer, reviewer)}
    open_channel(planner, "ops")
    thresholds = {"seconds": 400, "percent": 50, "count": 3, None: 0}
    kept, memories, seen = Scene(), {}, set()

    def act():
        active = list(Commitment.objects.filter(IS_ACTIVE).order_by("id").values("id", "obligor"))
        job, agent = pick(active or [None]), pick(list(agents.values()))
        match pick(["request"] * 4 + ["reply"] * 5 + ["claim", "report", "staff"]) if job else "request":
            case "request":
                fields = {
                    "correlation_id": pick("ab"),
                    "channel": pick(["general", "ops"]),
                    "deadline": pick([200, 9000]),
                }
                agent.command(pick(["engineer", "capability:ocr", "staff"]), pick(["Read", "Write"]), **fields)
            case "reply":
                kind = pick(["STATUS", "QUERY", "DONE", "FAILURE", "HANDOFF", "HANDOFF"])
                target = pick(["engineer", "reviewer"]) if kind == "HANDOFF" else None
                agents.get(job["obligor"], agent).try_send(kind, "Why", commitment_id=job["id"], target=target)
            case "claim":
                agent.claim(lease=pick([None, 100]))
            case "report":
                report(agent, pick([10, 90]))
            case "staff":
                staff("reassign", job, target="engineer")

    def findings(scene, memories):
        scene.catch_up()
        found = {}
        for name, condition in CONDITIONS.items():
            for channel in (None, "ops"):
                watch = Watch(scene, thresholds[condition.unit], channel, memories.setdefault((name, channel), {}))
                found |= {(name, channel, finding.subject): finding.context for finding in condition.find(watch)}
        return found

    for _ in range(20):
        for _ in range(7):
            act()
        operator.wait(seconds=pick([0, 330, 650]))
        sweep_deadlines()
        found = findings(kept, memories)
        assert found == findings(Scene(), {})
        seen |= {name for name, *_ in found}
    assert len(seen) >= 9, seen

import json

import pytest

from tests.support.alerts import report
from tests.support.scenes import listed, nothing_stored
from tests.support.site import ok, refused

HOOK = "https://me:hunter2@hooks.example.com/hunter2?ids=1,2"
SLACK = "slack://T1hunter2/B2hunter2/hunter2hunter2"


@pytest.mark.parametrize(
    ("condition", "given", "read"),
    [
        ("context_pressure", "85.5%", 85.5),
        ("CONTEXT_PRESSURE", None, 80),
        (" agent_stale ", "PT2M", 120),
        ("AGENT_STALE", "10 min", 600),
        ("AGENT_STALE", "45", 45),
        ("QUEUE_DEPTH", 0, 0),
        ("CIRCULAR_DELEGATION", None, None),
    ],
)
def test_a_threshold_is_read_in_its_conditions_unit(operator, condition, given, read):
    assert operator.create(condition, threshold=given)["threshold"] == read


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"condition": "AGENT_STAIL"}, "Did you mean 'AGENT_STALE'"),
        ({"condition": None}, "condition: this field is required"),
        (
            {"condition": "CONTEXT_PRESSURE", "threshold": 101},
            "threshold: 101.0 must be a finite number, from 0 to 100",
        ),
        ({"condition": "CIRCULAR_DELEGATION", "threshold": 2}, "threshold: CIRCULAR_DELEGATION takes none"),
        ({"condition": "LOOP_DETECTED", "threshold": 1}, "threshold: '1' must be an integer from 2"),
        ({"condition": "FAILURES", "threshold": 2.5}, "threshold: '2.5' must be an integer"),
        ({"threshold": -1}, "threshold: -1.0 must be a finite number"),
        ({"threshold": 1e300}, "threshold: 1e+300 must be a finite number"),
        ({"threshold": "soon"}, "threshold: 'soon' cannot be read as a time"),
        ({"threshold": [5]}, "threshold: [5] cannot be read as a time"),
        ({"channel": "generl"}, "channel: There is no channel 'generl'. Did you mean 'general'?"),
        ({"destinations": ["root", "agent:rooot"]}, "destinations: number 2: There is no agent 'rooot'. Did you mean"),
        ({"destinations": ["channel:nowhere"]}, "There is no channel 'nowhere'"),
        ({"destinations": ["hooks.example.com/hunter2"]}, "it is not a destination"),
        ({"destinations": ["https:///hunter2"]}, "host or port cannot be read"),
        ({"destinations": ["https://example.com:hunter2/"]}, "host or port cannot be read"),
        ({"destinations": ["https://[hunter2/"]}, "host or port cannot be read"),
        ({"destinations": ["https://example.com/hunter2\r\nX: y"]}, "no control character"),
        ({"destinations": ["nosuchservice://hunter2"]}, "Apprise knows no such service"),
        ({"destinations": ["slack://***0a1b2c3d"]}, "Give the whole URL"),
        ({"destinations": [{"url": HOOK}]}, "must be a list of texts"),
        ({"destinations": 7}, "must be a list of texts"),
        ({"destinations": ["root"] * 11}, "at most 10"),
        ({"secret": "hunter2"}, "secret: give 'whsec_'"),
    ],
)
def test_a_bad_setting_is_refused_by_name(root, caplog, settings, cause):
    with nothing_stored():
        detail = refused(root.post("/watchdogs", **{"condition": "AGENT_STALE", **settings}), 400, "invalid")
    assert cause in detail
    assert "hunter2" not in detail + caplog.text
    assert len(listed(root, "/watchdogs")) == 10


def test_credentials_are_shown_nowhere_and_survive_an_edit(operator, root, engineer):
    made = operator.change("CONTEXT_PRESSURE", destinations=[HOOK, SLACK, "ROOT", "Channel: General"])
    hook, slack, *inside = made["destinations"]
    assert (hook[:-8], slack[:-8]) == ("https://hooks.example.com/***", "slack://***")
    assert inside == ["agent:root", "channel:general"]
    changed = operator.change("CONTEXT_PRESSURE", destinations=[slack, hook])
    assert (changed["destinations"], changed["secret"]) == ([slack, hook], made["secret"])

    report(engineer, 90)
    shown = json.dumps([operator.alerts(), listed(root, "/watchdogs"), ledger := listed(root, "/ledger")])
    assert hook in shown
    assert "hunter2" not in shown
    assert "whsec_" not in shown
    assert "example.com" not in json.dumps(ledger)


def test_null_resets_a_setting(operator):
    before = operator.watchdog("FAILURES")
    changed = operator.change("FAILURES", threshold=9, channel="general", destinations="root", enabled=False)
    reset = operator.change("FAILURES", threshold=None, channel=None, destinations=None, enabled=None, secret=None)
    assert reset.pop("secret") != changed.pop("secret")
    assert reset == before != changed


def test_every_act_is_in_the_ledger_with_who_did_it(operator, root, engineer):
    report(engineer, 90)
    ok(root.post(f"/alerts/{operator.alerts()[0]['id']}/acknowledge"))
    id = operator.create("CHANNEL_IDLE", threshold=0.5)["id"]
    ok(root.patch(f"/watchdogs/{id}", destinations=[HOOK]))
    silence = ok(root.post("/silences", watchdog_id=id, duration="1h"))
    ok(root.delete(f"/silences/{silence['id']}"))
    ok(root.delete(f"/watchdogs/{id}"))
    entries = listed(root, "/ledger", actor="root")
    assert [entry["kind"] for entry in entries] == [
        "alert.acknowledged", "watchdog.created", "watchdog.changed", "silence.created", "silence.ended",
        "watchdog.deleted",
    ]  # fmt: skip
    assert (entries[2]["details"]["threshold"], entries[2]["details"]["destinations"]) == ("0.5", ["webhook"])


def test_only_admin_agents_may_call_and_what_is_missing_is_not_found(root, planner):
    bodies = {"/watchdogs": {"condition": "FAILURES"}, "/silences": {"subject": "planner", "duration": 5}}
    for call in (
        "GET /watchdogs", "POST /watchdogs", "GET /watchdogs/0", "PATCH /watchdogs/0", "DELETE /watchdogs/0",
        "GET /alerts", "GET /alerts/0", "POST /alerts/0/acknowledge", "GET /silences", "POST /silences",
        "DELETE /silences/0", "POST /deliveries/0/retry",
    ):  # fmt: skip
        method, path = call.split()
        refused(planner.request(method, path, json=bodies.get(path) if method == "POST" else None), 403, "forbidden")
        if "/0" in path:
            refused(root.request(method, path), 404, "not_found")


def test_a_bad_silence_is_refused_by_name(root):
    assert "Say what to silence" in refused(root.post("/silences", duration=60), 400, "invalid")
    assert "duration:" in refused(root.post("/silences", subject="root", duration="ages"), 400, "invalid")
    assert "no watchdog 0" in refused(root.post("/silences", watchdog_id=0, duration=60), 400, "invalid")


def test_alerts_are_paged_and_filtered(operator, root, planner, engineer, reviewer):
    for agent, pct in ((planner, 90), (engineer, 90), (reviewer, 90), (engineer, 1)):
        report(agent, pct)
        operator.wait()
    first = ok(root.get("/alerts", state="FIRING", limit=1))
    second = ok(root.get(first["next"].partition("/api/v1")[2]))
    assert [a["subject"] for a in first["results"] + second["results"]] == ["reviewer", "planner"]
    assert second["next"] is None
    assert [a["state"] for a in listed(root, "/alerts", subject="engineer")] == ["resolved"]

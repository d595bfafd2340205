import pytest

from telemetry.delivery import announcing
from telemetry.models import Alert
from tests.support.alerts import report
from tests.support.scenes import listed, open_channel, parked, pick
from tests.support.site import ok


def alerts_seen_by(agent):
    return [(m["channel"], m["target"]) for m in listed(agent, "/messages") if m["notice"] == "alert"]


def test_an_alert_wakes_an_inbox_as_a_status_from_system(operator, planner, engineer):
    operator.change("CONTEXT_PRESSURE", destinations=["agent:planner"])
    waiting = parked(planner, planner.inbox, wait=20)
    report(engineer, 90)
    [alert] = operator.alerts()
    [message] = waiting.result()
    assert pick(message, "type", "sender", "notice", "commitment_id") == ("STATUS", "system", "alert", None)
    assert alert["summary"] in message["content"]
    assert pick(message["data"], "id", "context") == pick(alert, "id", "context")


def test_a_channel_that_refuses_agents_still_takes_alerts(operator, planner, engineer):
    open_channel(planner, "ops", paused=True, allowed_types=["COMMAND"])
    operator.change("CONTEXT_PRESSURE", destinations=["channel:ops"])
    report(engineer, 90)
    operator.wait()
    assert alerts_seen_by(planner) == [("ops", None)]


def test_an_alert_is_not_raised_without_its_announcement(operator, engineer, monkeypatch):
    operator.change("CONTEXT_PRESSURE", destinations=["root"])
    report(engineer, 90)
    with monkeypatch.context() as patched:
        patched.setattr(announcing, "_post", lambda *_: 1 / 0)
        operator.wait()
    assert not Alert.objects.exists()
    assert len(operator.heard()) == 1


@pytest.mark.parametrize(
    ("destination", "posted"),
    [
        ("agent:planner", ("hr", "planner")),
        ("agent:root", ("hr", "root")),
        ("agent:reviewer", None),
        ("channel:hr", ("hr", None)),
        ("channel:hr-leads", ("hr-leads", None)),
        ("channel:board", None),
        ("channel:general", None),
    ],
)
def test_what_a_private_channel_shows_reaches_only_its_members(
    operator, root, planner, engineer, reviewer, destination, posted
):
    open_channel(planner, "hr", private=True, members=["engineer"])
    open_channel(planner, "hr-leads", private=True, members=["root"])
    open_channel(planner, "board", private=True, members=["reviewer"])
    operator.change("CONTEXT_PRESSURE", destinations=[destination])
    for pct in (90, 10):
        report(engineer, pct, channel="hr")
        operator.wait()
    assert alerts_seen_by(root) == ([posted] * 2 if posted else [])
    assert alerts_seen_by(reviewer) == []
    assert [d["state"] for d in operator.deliveries()] == ["delivered" if posted else "withheld"] * 2


def test_a_recovery_tells_nothing_that_the_alert_learnt_later_in_private(operator, planner, engineer, reviewer):
    open_channel(planner, "hr", private=True, members=["engineer"])
    operator.change("CONTEXT_PRESSURE", destinations=["agent:reviewer"])
    for pct, channel in ((90, "general"), (97.25, "hr"), (10, "hr")):
        report(engineer, pct, channel=channel)
        operator.wait()
    firing, resolved = (message["data"] for message in ok(reviewer.get("/inbox"))["results"])
    assert resolved["state"] == "resolved"
    assert pick(resolved, "summary", "context") == pick(firing, "summary", "context")

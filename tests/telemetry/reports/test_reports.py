from datetime import UTC, datetime

import pytest

from telemetry.reports import scope
from tests.support.scenes import open_channel, pick, staff, sweep_after
from tests.support.site import ok, refused

COUNTS = ("requested", "active", "fulfilled", "declined", "failed", "expired", "cancelled")
REPORTS = ("/reports/obligations", "/reports/telemetry")


def obligations(agent, /, **filters):
    return ok(agent.get("/reports/obligations", **filters))


def telemetry(agent, /, **filters):
    return ok(agent.get("/reports/telemetry", **filters))


def table(rows, *names):
    return {row["name"]: pick(row, *names) for row in rows}


def event(agent, channel=None, **figures):
    agent.send("EVENT", channel=channel, telemetry=figures)


def test_an_empty_site_has_zeros_and_no_rates(planner):
    report = obligations(planner)
    assert pick(report["total"], "requested", "fulfilment_rate", "mean_seconds_to_close") == (0, None, None)
    assert pick(telemetry(planner), "by_agent", "by_tool", "context") == ([], [], [])


@pytest.mark.parametrize("long", [0, 1])
def test_outcomes_are_counted_from_chains(planner, engineer, reviewer, clock, monkeypatch, long):
    monkeypatch.setattr(scope, "LONG", long)
    child = engineer.reply("HANDOFF", planner.command("engineer"), target="reviewer")["commitment"]
    for _ in range(3):
        reviewer.reply("DONE", child)
    for reply in ("DONE", "DECLINE", "FAILURE"):
        engineer.reply(reply, planner.command("engineer"))
    staff("cancel", planner.command("engineer"))
    planner.query("engineer", deadline=5)
    planner.command("capability:ocr")
    sweep_after(clock, seconds=10)

    report = obligations(planner)
    assert pick(report["total"], *COUNTS, "fulfilment_rate") == (7, 1, 2, 1, 1, 1, 1, 0.4)
    assert table(report["by_agent"], *COUNTS, "fulfilment_rate") == {
        "engineer": (5, 0, 1, 1, 1, 1, 1, 0.25),
        "reviewer": (1, 0, 1, 0, 0, 0, 0, 1),
        None: (1, 1, 0, 0, 0, 0, 0, None),
    }
    assert report["by_channel"] == [report["total"] | {"name": "general"}]
    assert obligations(planner, agent=" REVIEWER ")["by_agent"] == [report["by_agent"][1]]


def test_time_to_close_runs_from_the_request(planner, engineer, reviewer, clock):
    job, cancelled = planner.command("engineer"), planner.command("engineer")
    clock(hours=1)
    child = engineer.reply("HANDOFF", job, target="reviewer")["commitment"]
    clock(hours=2)
    reviewer.reply("STATUS", child)
    clock(hours=4)
    reviewer.reply("DONE", child)
    clock(hours=8)
    staff("cancel", cancelled)
    means = pick(obligations(planner)["total"], "mean_seconds_to_acknowledge", "mean_seconds_to_close")
    assert means == pytest.approx((2 * 3600, 7 * 3600), abs=60)


def test_a_silent_delegate_shows_as_stalled(planner, engineer, reviewer, clock):
    child = engineer.reply("HANDOFF", planner.command("engineer", deadline=3000), target="reviewer")["commitment"]
    reviewer.reply("STATUS", child)
    busy = planner.command("engineer")
    engineer.reply("STATUS", busy)
    assert obligations(planner)["total"]["stalled"] == 0
    clock(hours=1)
    engineer.reply("STATUS", busy)
    found = table(obligations(planner)["by_agent"], "active", "stalled", "overdue")
    assert found == {"engineer": (1, 0, 0), "reviewer": (1, 1, 1)}


def test_tokens_tools_and_the_latest_context_use(planner, engineer, reviewer):
    event(engineer, tool_name="ocr", duration_ms=100, token_count="30", context_window_pct=90)
    event(engineer, tool_name="search", duration_ms=0.5, context_window_pct=" 12.25% ")
    event(engineer, tool_name="search", **{"gen_ai.usage.input_tokens": 5, "gen_ai.usage.output_tokens": 7})
    reviewer.send("EVENT", telemetry='{"context_window_pct": 55, "token_count": 100}')
    event(planner, context_window_pct=0)
    event(planner, mood="calm")
    planner.send("STATUS", "Not an EVENT", telemetry={"token_count": 999})

    report, names = telemetry(planner), ("events", "token_count", "duration_ms", "mean_duration_ms")
    assert pick(report["total"], *names) == (5, 142, 100.5, 50.25)
    assert list(table(report["by_tool"], *names).items()) == [("search", (2, 12, 0.5, 0.5)), ("ocr", (1, 30, 100, 100))]
    assert table(report["by_agent"], "token_count") == {"engineer": (42,), "planner": (0,), "reviewer": (100,)}
    context = [pick(row, "agent", "context_window_pct") for row in report["context"]]
    assert context == [("reviewer", 55), ("engineer", 12.25), ("planner", 0)]
    assert telemetry(planner, agent="Reviewer")["total"]["token_count"] == 100


def test_a_private_channel_is_in_no_figure_of_a_non_member(root, planner, engineer, reviewer):
    def seen_by(agent, /, **filters):
        return [ok(agent.get(path, **filters)) | {"since": None, "until": None} for path in REPORTS]

    planner.command("engineer")
    event(engineer, token_count=1, context_window_pct=10)
    before = seen_by(reviewer)
    unknown = [refused(reviewer.get(path, channel="vault"), 404, "not_found") for path in REPORTS]
    open_channel(planner, "vault", private=True, members=["engineer"])
    planner.command("engineer", channel="vault")
    event(engineer, "vault", tool_name="safe", token_count=50, context_window_pct=99)

    assert seen_by(reviewer) == before
    assert [refused(reviewer.get(path, channel="vault"), 404, "not_found") for path in REPORTS] == unknown
    assert seen_by(planner, channel="General") == before
    for reader in (planner, root):
        outcomes, used = seen_by(reader)
        assert table(outcomes["by_channel"], "requested") == {"general": (1,), "vault": (1,)}
        assert (used["total"]["token_count"], used["context"][0]["context_window_pct"]) == (51, 99)


def test_the_period_picks_requests_and_events_by_when_they_were_sent(planner, engineer, reviewer, clock):
    old = planner.command("engineer")
    event(engineer, token_count=1, context_window_pct=70)
    clock(days=10)
    middle = datetime.now(UTC).isoformat()
    reviewer.reply("DONE", engineer.reply("HANDOFF", old, target="reviewer")["commitment"])
    planner.command("engineer")
    event(engineer, token_count=10, context_window_pct=20)

    def figures(**period):
        used = telemetry(planner, **period)
        counts = pick(obligations(planner, **period)["total"], "active", "fulfilled")
        return *counts, used["total"]["token_count"], used["context"][0]["context_window_pct"]

    assert figures() == figures(since=middle) == figures(since="24 hours") == (1, 0, 10, 20)
    assert figures(since="P2000D") == (1, 1, 11, 20)
    assert figures(since="11d", until=middle) == figures(until="5d") == (0, 1, 1, 70)


@pytest.mark.parametrize("path", REPORTS)
def test_a_bad_filter_gets_its_cause(planner, path):
    for filters, cause in (
        ({"since": "lately"}, "since: 'lately' cannot be read"),
        ({"since": "2030-01-31T09:00:00"}, "no offset"),
        ({"until": "0002-01-01T00:00:00Z", "since": "1h"}, "later than"),
        ({"chanel": "general"}, "Did you mean 'channel'"),
    ):
        assert cause in refused(planner.get(path, **filters), 400, "invalid")
    assert "planner" in refused(planner.get(path, agent="planer"), 404, "not_found")

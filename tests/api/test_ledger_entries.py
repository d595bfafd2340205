import json
from itertools import pairwise

import pytest

from tests.support.scenes import listed, nothing_stored, open_channel, pick
from tests.support.site import ok, refused

COLUMNS = ("tool_name", "duration_ms", "token_count", "context_window_pct")


def test_every_message_and_administrative_act_is_one_link_of_a_gap_free_chain(root, planner, engineer):
    open_channel(planner, "claims")
    job = planner.command("engineer")
    planner.try_send("COMMAND", "Refused", target="nobody")
    done = engineer.reply("DONE", job)["message"]
    ok(root.patch("/agents/engineer", disabled=True))

    entries = listed(root, "/ledger")

    assert [entry["seq"] for entry in entries] == list(range(1, len(entries) + 1))
    assert all(later["previous_hash"] == earlier["hash"] for earlier, later in pairwise(entries))
    assert [pick(entry, "kind", "actor") for entry in entries[-4:]] == [
        ("channel.created", "planner"),
        ("message", "planner"),
        ("message", "engineer"),
        ("agent.changed", "root"),
    ]
    assert pick(entries[-2], "seq", "channel", "correlation_id") == pick(done, "id", "channel", "correlation_id")
    assert [pick(change, "id", "state") for change in entries[-2]["details"]["changes"]] == [(job["id"], "FULFILLED")]
    assert pick(entries[-1], "channel", "correlation_id", *COLUMNS) == (None,) * 6
    assert listed(planner, "/ledger") == entries[-3:-1]


def test_an_entry_holds_a_salted_digest_and_none_of_the_text(planner, engineer):
    for _ in range(2):
        planner.command("engineer", "hunter2", data={"token": "hunter2"}, telemetry={"note": "hunter2"})
    first, second = listed(planner, "/ledger")
    assert "hunter2" not in str(first)
    assert first["details"]["digest"] != second["details"]["digest"]


def test_reading_and_bookmarks_are_not_in_it(planner):
    with nothing_stored():
        ok(planner.put("/inbox/bookmark", cursor=1))
        planner.inbox(wait=0.01)


def test_it_can_be_filtered(planner, engineer, clock):
    def found(**filters):
        return [entry["seq"] for entry in listed(planner, "/ledger", **filters)]

    open_channel(planner, "claims")
    first = planner.send("STATUS", correlation_id="scan")["message"]
    clock(hours=1)
    second = engineer.send("STATUS", channel="claims")["message"]

    assert found(correlation_id="scan") == found(actor="Planner") == found(limit=1) == [first["id"]]
    assert found(channel="claims") == found(since=second["created_at"]) == found(after=first["id"]) == [second["id"]]
    assert found(since="2999-01-01T00:00:00+02:00") == []
    assert "offset" in refused(planner.get("/ledger", since="2030-01-01T00:00:00"), 400, "invalid")


@pytest.mark.parametrize(
    "telemetry",
    [
        {"tool_name": "ocr", "duration_ms": 12.5, "token_count": 30, "context_window_pct": 80.25, "more": [1]},
        {"tool_name": "ocr", "duration_ms": "12.5", "token_count": "30", "context_window_pct": "80.25"},
        '{"tool_name": "ocr", "duration_ms": 12.5, "token_count": 30.0, "context_window_pct": 80.25}',
        {"tool_name": "ocr", "duration_ms": 12.5, "context_window_pct": 80.25}
        | {"gen_ai.usage.input_tokens": 20, "gen_ai.usage.output_tokens": "10"},
    ],
)
def test_an_events_telemetry_becomes_columns_of_its_entry(planner, telemetry):
    message = planner.send("EVENT", telemetry=telemetry)["message"]
    assert pick(listed(planner, "/ledger")[-1], *COLUMNS) == ("ocr", 12.5, 30, 80.25)
    assert message["telemetry"] == (json.loads(telemetry) if isinstance(telemetry, str) else telemetry)


def test_zero_is_a_reading(planner):
    planner.send("EVENT", telemetry={"duration_ms": 0, "token_count": 0, "context_window_pct": 0})
    assert pick(listed(planner, "/ledger")[-1], *COLUMNS) == (None, 0, 0, 0)


def test_a_figure_that_makes_no_sense_is_refused_by_name(planner):
    bad = {
        "context_window_pct": [100.01, -1, "lots", "NaN", True],
        "token_count": [-1, 1.5, 2**63, "1,200", [1]],
        "duration_ms": [-1, "inf", {}],
        "tool_name": [["ocr"], "x" * 1000],
        "gen_ai.usage.input_tokens": ["many"],
    }
    with nothing_stored():
        for name, values in bad.items():
            for value in values:
                assert name in refused(planner.try_send("EVENT", telemetry={name: value}), 400, "invalid"), value

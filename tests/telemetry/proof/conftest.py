from datetime import timedelta
from types import SimpleNamespace

import pytest

from telemetry.proof import checkpoints, stored
from tests.support.scenes import staff, sweep_after

AWKWARD = 'Zoë "said" \\ 日本 🙂 \u2028 \x7f \x1f \b\t\n\f\r / \x00'


@pytest.fixture(autouse=True)
def small_pages_and_own_folder(monkeypatch, settings, tmp_path):
    """Even a short story then crosses many pages."""
    monkeypatch.setattr(stored, "PAGE_ROWS", 4)
    settings.QHORUS_DATA_DIR = tmp_path


@pytest.fixture
def story(planner, engineer, reviewer, clock):
    """Every way in which a commitment changes, with a checkpoint in the middle and three notes at the end."""
    job = planner.command("engineer", AWKWARD, deadline=3600, correlation_id='claim "7" é')
    waiting = planner.send("COMMAND", data={"n": 1e22, "big": 2**70}, target="staff")["commitment"]
    engineer.reply("STATUS", job)
    engineer.query(commitment_id=job["id"])
    child = engineer.reply("HANDOFF", job, target="reviewer")["commitment"]
    staff("extend", child, deadline=timedelta(hours=2))
    done = reviewer.reply("DONE", child)["message"]
    reviewer.reply("DONE", child)
    checkpoints.sign()
    planner.command("capability:ocr")
    engineer.claim(lease=5)
    planner.query("reviewer", deadline=5)
    sweep_after(clock, seconds=30)
    reviewer.claim(lease=600)
    staff("retry", job)
    figures = {"tool_name": "sök", "duration_ms": 0.00001, "token_count": 10**12, "context_window_pct": 0.1}
    event = engineer.send("EVENT", telemetry=figures)["message"]
    engineer.send("EVENT", telemetry={"duration_ms": 10**12, "context_window_pct": 100})
    notes = [planner.send("STATUS", f"Note {n}")["message"]["id"] for n in range(3)]
    return SimpleNamespace(
        job=job["id"], waiting=waiting["id"], child=child["id"], done=done["id"], event=event["id"], notes=notes
    )

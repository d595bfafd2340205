"""A wait that closely follows its request is answered from memory, and must say what the database would."""

import pytest

from commitments.live import waits
from messaging.live import recent
from telemetry.proof.redaction import redact
from tests.support.scenes import OPS, ids, open_channel, parked
from tests.support.site import codes, ok, refused


@pytest.fixture(autouse=True)
def long_memory(monkeypatch):
    """So that a slow machine does not pass these by forgetting."""
    monkeypatch.setattr(waits, "RECALLED_END", waits.RECALLED_END * 1000)


def test_new_requests_are_waited_for_with_no_read(planner, engineer, monkeypatch):
    monkeypatch.setattr(waits, "read", None)
    jobs = [planner.command("engineer") for _ in range(3)]
    waiting = parked(planner, planner.post, "/waits/any", commitment_ids=ids(jobs))
    done = [engineer.reply("DONE", jobs[2]), waiting.result(), engineer.reply("DONE", jobs[0])]

    assert [outcome["reply"] for outcome in ok(done[1])["results"]] == [done[0]["message"]]
    late = ok(planner.post("/waits/any", commitment_ids=ids(jobs)))["results"]
    assert [outcome["reply"] for outcome in late] == [done[2]["message"], done[0]["message"]]


def test_a_wait_that_times_out_shows_the_claim(planner, engineer):
    job = planner.command("engineer")
    engineer.claim()
    assert planner.outcome(job, wait=1e-6)["commitment"]["state"] == "ACKNOWLEDGED"


def test_a_question_and_a_late_reply_are_not_missed(planner, engineer):
    job = planner.command("engineer")
    engineer.reply("QUERY", job)
    assert planner.outcome(job, wait=20)["status"] == "input_required"
    for _ in range(2):
        engineer.reply("DONE", job)
    assert codes(planner.outcome(job, wait=20)) == ["already_closed"]


def test_an_erased_reply_is_not_recalled(planner, engineer):
    job = planner.command("engineer")
    redact(OPS, engineer.reply("DONE", job, "A secret")["message"]["id"], "Sent in error")
    assert planner.outcome(job, wait=20)["reply"]["content"] is None


def test_a_private_request_is_not_recalled_for_a_stranger(planner, engineer, reviewer):
    open_channel(planner, "closed", private=True, members=["engineer"])
    job = planner.command("engineer", channel="closed")
    refused(reviewer.get("/waits/reply", commitment_id=job["id"]), 404, "not_found")
    engineer.reply("DONE", job)
    refused(reviewer.get("/waits/reply", commitment_id=job["id"]), 404, "not_found")


def test_a_forgotten_chain_is_read(planner, engineer, monkeypatch):
    monkeypatch.setattr(recent, "CHAINS", 2)
    first, *_ = (planner.command("engineer") for _ in range(4))
    waiting = parked(planner, planner.outcome, first, wait=20)
    engineer.reply("DONE", first)
    assert waiting.result()["status"] == "fulfilled"

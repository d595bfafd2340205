"""The integrity checks advise and do not block, except on a strict channel."""

import logging

import pytest

from tests.support.scenes import listed, nothing_stored, open_channel, pick, staff
from tests.support.site import codes, ok, refused

STRICT = ["reply_to_missing", "reply_to_other_channel", "wrong_resolution_type", "not_obligor", "cross_channel"]


@pytest.fixture
def job(planner, engineer):
    open_channel(planner, "claims")
    open_channel(planner, "lobby")
    return planner.command("engineer", channel="claims")


@pytest.fixture
def slip(planner, engineer, reviewer, job):
    """Makes the closing reply that has exactly this fault."""
    elsewhere = planner.send("STATUS", "Hello", channel="lobby")["message"]["id"]
    slips = {
        "reply_to_missing": (engineer, "DONE", {"in_reply_to": 999}),
        "reply_to_other_channel": (engineer, "DONE", {"in_reply_to": elsewhere}),
        "wrong_resolution_type": (engineer, "RESPONSE", {}),
        "not_obligor": (reviewer, "DONE", {}),
        "cross_channel": (engineer, "DONE", {"channel": "lobby"}),
    }

    def make(code):
        agent, kind, fields = slips[code]
        return agent.try_send(kind, "Here it is", commitment_id=job["id"], **fields)

    return make


@pytest.mark.parametrize("code", STRICT)
def test_a_slip_is_carried_out_and_shown_everywhere(planner, job, slip, code, caplog):
    sent = ok(slip(code), 201)

    outcome, entry = planner.outcome(job), listed(planner, "/ledger")[-1]
    assert outcome["status"] == "fulfilled"
    for shown in (sent, sent["message"], planner.commitment(job), outcome, outcome["reply"], entry["details"]):
        assert codes(shown) == [code]
    assert [record.levelno for record in caplog.records if code in record.getMessage()] == [logging.WARNING]


@pytest.mark.parametrize("code", STRICT)
def test_on_a_strict_channel_it_is_refused_with_the_same_code(planner, job, slip, code):
    ok(planner.patch("/channels/claims", strict=True))
    with nothing_stored():
        assert "strict" in refused(slip(code), 409, code)


def test_the_messages_own_strict_channel_refuses_too(planner, slip):
    ok(planner.patch("/channels/lobby", strict=True))
    refused(slip("cross_channel"), 409, "cross_channel")


@pytest.mark.parametrize(("kind", "state"), [("DONE", "FULFILLED"), ("FAILURE", "FAILED")])
def test_a_commands_word_on_a_query_closes_it_with_an_advisory(planner, engineer, kind, state):
    sent = engineer.reply(kind, planner.query("engineer"))
    assert (sent["commitment"]["state"], codes(sent)) == (state, ["wrong_resolution_type"])


def test_a_supervisor_that_closes_a_workers_job_does_not_become_its_obligor(reviewer, job):
    assert pick(reviewer.reply("DONE", job)["commitment"], "obligor", "resolved_by") == ("engineer", "reviewer")


def test_a_strangers_status_changes_nothing(reviewer, job):
    sent = reviewer.reply("STATUS", job)
    assert (pick(sent["commitment"], "state", "acknowledged_at"), codes(sent)) == (("OPEN", None), ["not_obligor"])


def test_the_outcome_has_the_advisories_of_the_whole_chain(planner, engineer, reviewer, job):
    reviewer.reply("STATUS", job)
    engineer.reply("HANDOFF", job, target="reviewer")
    reviewer.reply("RESPONSE", job)
    assert codes(planner.outcome(job)) == ["not_obligor", "wrong_resolution_type"]


def test_a_late_reply_draws_already_closed_alone_and_is_never_refused(planner, engineer, reviewer, job):
    ok(planner.patch("/channels/claims", strict=True))
    engineer.reply("DONE", job)
    assert codes(reviewer.reply("RESPONSE", job, channel="lobby", in_reply_to=999)) == ["already_closed"]


def test_the_other_advisories_and_staff_pass_a_strict_channel(planner, engineer, job):
    ok(planner.patch("/channels/claims", strict=True))
    assert codes(engineer.send("DONE", channel="claims", correlation_id="none")) == ["unknown_commitment"]
    assert codes(planner.command("capability:tax", channel="claims")) == ["no_capable_agent"]
    assert codes(engineer.reply("STATUS", job, "a\0b")) == ["text_replaced"]
    assert planner.commitment(staff("fulfil", job))["state"] == "FULFILLED"


def test_a_reply_where_the_requester_cannot_see_it_is_refused(engineer, job):
    open_channel(engineer, "workshop", private=True)
    with nothing_stored():
        refused(engineer.try_send("DONE", commitment_id=job["id"], channel="workshop"), 409, "cross_channel")

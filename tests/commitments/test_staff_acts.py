"""What staff do by hand, as the agents then see it."""

from datetime import timedelta

import pytest

from commitments import gate
from commitments.sweeps import sweep
from messaging.drafts import Draft
from messaging.refusals import Refusal
from messaging.vocabulary import MessageType
from tests.support.factories import party
from tests.support.scenes import OPS, at_once, ids, listed, nothing_stored, open_channel, pick, seconds_between, staff
from tests.support.site import codes, ok

HOUR = timedelta(hours=1)


def refusal(act, commitment, *args, **options):
    with nothing_stored(), pytest.raises(Refusal) as raised:
        staff(act, commitment, *args, **options)
    return raised.value.code


def record(**options):
    draft = Draft.of(MessageType.COMMAND, "Call the client back", target="engineer")
    return {"id": gate.carry_out(gate.Record(OPS, draft, "Promised by phone", **options)).id}


@pytest.mark.parametrize(
    ("asked", "act", "reply", "state"),
    [
        ("COMMAND", "fulfil", "DONE", "FULFILLED"),
        ("COMMAND", "decline", "DECLINE", "DECLINED"),
        ("COMMAND", "fail", "FAILURE", "FAILED"),
        ("QUERY", "fulfil", "RESPONSE", "FULFILLED"),
        ("QUERY", "decline", "DECLINE", "DECLINED"),
        ("QUERY", "fail", "DECLINE", "DECLINED"),
    ],
)
def test_closing_by_hand_sends_the_reply_that_fits(planner, engineer, asked, act, reply, state):
    job = planner.send(asked, "Page 4", target="engineer")["commitment"]

    staff(act, job, "Agreed by phone")

    outcome = planner.outcome(job)
    closed = pick(outcome["commitment"], "state", "resolution", "resolved_by", "obligor")
    assert (closed, codes(outcome)) == ((state, "staff", "staff:ops", "engineer"), [])
    assert pick(outcome["reply"], "type", "sender", "content") == (reply, "staff:ops", "Agreed by phone")
    assert planner.inbox()[-1] == engineer.inbox()[-1] == outcome["reply"]


def test_every_act_needs_a_reason_and_a_member_of_staff(planner, engineer):
    job = planner.command("engineer")
    for act in gate.Act:
        assert refusal(act, job, " ") == "invalid"
        [error] = gate.dispatch([gate.StaffAct(party("planner"), job["id"], act, "Because")])
        assert error.code == "forbidden"


def test_a_closed_commitment_can_only_be_retried(planner, engineer, clock):
    job = planner.command("engineer")
    assert refusal("retry", job) == "still_active"
    engineer.reply("DONE", job)
    for act in set(gate.Act) - {gate.Act.RETRY}:
        assert refusal(act, job, deadline=HOUR) == "already_closed"


def test_reassign_goes_by_default_to_the_chains_first_target(root, planner, engineer, reviewer):
    job = planner.command("capability:ocr", deadline=600)
    engineer.claim()
    ok(root.patch("/agents/engineer", disabled=True))

    child = planner.commitment(staff("reassign", job))

    assert pick(child, "target", "obligor", "parent_id") == ("capability:ocr", None, job["id"])
    assert child["expires_at"] == job["expires_at"]
    assert pick(planner.commitment(job), "state", "resolution") == ("DELEGATED", "staff")
    assert pick(reviewer.claim()[0]["handoffs"][0], "sender", "content") == ("staff:ops", "Agreed by phone")


def test_reassign_may_name_a_target_and_a_new_deadline_and_is_never_circular(planner, engineer, reviewer):
    child = engineer.reply("HANDOFF", planner.command("engineer", deadline=60), target="reviewer")["commitment"]
    assert refusal("reassign", child, target="enginer") == "unknown_target"

    back = planner.commitment(staff("reassign", child, target="Engineer", deadline=HOUR))

    assert (back["obligor"], seconds_between(back, "created_at", "expires_at"), codes(back)) == ("engineer", 3600, [])


def test_cancel_extend_and_nudge_work_as_for_the_requester(planner, engineer, reviewer):
    job = planner.command("engineer", deadline=60)
    child = engineer.reply("HANDOFF", job, target="reviewer")["commitment"]

    staff("nudge", child, "Any news?")
    assert planner.commitment(child) == child
    staff("extend", job, "Take an hour", deadline=HOUR)
    assert seconds_between(planner.commitment(child), "created_at", "expires_at") >= 3600
    staff("cancel", job, "Never mind")

    assert planner.outcome(job)["status"] == "cancelled"
    assert [pick(message, "sender", "notice", "content") for message in reviewer.inbox()[1:]] == [
        ("staff:ops", None, "Any news?"),
        ("staff:ops", "extended", "Take an hour"),
        ("staff:ops", "cancelled", "Never mind"),
    ]


def test_retry_sends_the_request_again_as_a_new_chain_about_the_old(planner, engineer, reviewer):
    open_channel(planner, "claims")
    job = planner.command("capability:ocr", "Read page 4", data={"dpi": 300}, channel="claims")
    engineer.reply("HANDOFF", job, target="reviewer")
    reviewer.reply("FAILURE", job, "Torn")

    again = planner.commitment(staff("retry", job))

    same = ("requester", "correlation_id", "channel", "target", "message_type")
    assert pick(again, *same) == pick(job, *same)
    assert pick(again, "about_id", "chain_id", "parent_id") == (job["id"], again["id"], None)
    assert pick(engineer.claim()[0]["request"], "content", "data") == ("Read page 4", {"dpi": 300})
    engineer.reply("DONE", again)
    assert ok(planner.get("/waits/reply", correlation_id=job["correlation_id"]))["status"] == "fulfilled"
    assert planner.outcome(job)["status"] == "failed"


def test_a_chain_is_not_retried_again_while_its_retry_is_active(planner, engineer, reviewer):
    job = planner.command("engineer")
    child = engineer.reply("HANDOFF", job, target="reviewer")["commitment"]
    reviewer.reply("FAILURE", child, "Torn")
    staff("retry", child)

    # A second click, or a filter that finds both links of the chain.
    assert refusal("retry", child) == refusal("retry", job) == "still_active"


def test_an_obligation_recorded_by_hand_is_outside_any_conversation(planner, engineer):
    first, second = planner.commitment(record()), planner.commitment(record(requester="Planner"))

    assert pick(first, "correlation_id", "requester") == (None, "staff:ops")
    assert ids(listed(planner, "/waits")) == [second["id"]]
    for nothing in ("null", "None"):
        assert codes(engineer.send("DONE", correlation_id=nothing)) == ["unknown_commitment"]
    assert engineer.send("DONE", in_reply_to=first["id"])["commitment"]["id"] == first["id"]
    assert planner.commitment(second) == second


def test_a_question_about_what_staff_asked_for_goes_to_staff(engineer):
    job = record()
    assert pick(engineer.reply("QUERY", job)["commitment"], "target", "about_id") == ("staff", job["id"])


def test_in_a_race_to_close_one_wins_and_the_rest_are_told_the_real_state(site, planner, engineer, reviewer):
    for deadline in (None, None, 0.001, 0.005, 0.01, 0.02):
        job = planner.command("engineer", deadline=deadline)
        *replies, [by_hand], cancelled, _ = at_once(
            site,
            *(lambda k=kind, j=job: engineer.reply(k, j, target="reviewer") for kind in ("DONE", "FAILURE", "HANDOFF")),
            lambda j=job: gate.dispatch([gate.StaffAct(OPS, j["id"], gate.Act.DECLINE, "No")]),
            lambda j=job: ok(planner.post("/waits/cancel", commitment_id=j["id"])),
            sweep,
        )

        closed = planner.commitment(job)
        losers = [reply for reply in replies if codes(reply) == ["already_closed"]]
        assert {reply["commitment"]["state"] for reply in losers} == {closed["state"]}
        wins = 3 - len(losers) + (not isinstance(by_hand, Refusal)) + (closed["state"] == "EXPIRED")
        assert wins == 1
        assert cancelled["commitment"]["state"] == planner.outcome(job)["commitment"]["state"]

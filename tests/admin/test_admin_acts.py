"""Staff acts, from one commitment's page and in bulk."""

import pytest
from django.db import OperationalError

from commitments import gate
from commitments.models import Commitment
from qhorus_site.admin.commitments import acts, bulk
from qhorus_site.admin.kit import links
from tests.support.scenes import nothing_stored, parked, pick, seconds_between
from tests.support.staff import send_all


@pytest.mark.parametrize(
    ("act", "status"), [("fulfil", "fulfilled"), ("decline", "declined"), ("fail", "failed"), ("cancel", "cancelled")]
)
def test_closing_wakes_the_waiter_and_tells_the_obligor(ops, planner, engineer, act, status):
    job = planner.command("engineer")
    waiter = parked(planner, planner.outcome, job, wait=20)
    after = ops.story(job).do(act, reason="Agreed by phone")
    outcome = waiter.result()
    assert (outcome["status"], outcome["commitment"]["resolved_by"]) == (status, "staff:ops")
    assert pick(engineer.inbox()[-1], "sender", "content") == ("staff:ops", "Agreed by phone")
    assert f"{status.capitalize()} by staff:ops" in after.text
    assert list(after.acts) == ["retry"]


def test_an_answer_reaches_the_requester_with_the_reason_beside_it(ops, planner, engineer):
    job = planner.query("engineer")
    ops.story(job).do("fulfil", answer="Page 4\r\nPage 5", reason="I looked it up")
    assert pick(planner.outcome(job)["reply"], "type", "content", "data") == (
        "RESPONSE",
        "Page 4\nPage 5",
        {"reason": "I looked it up"},
    )


def test_reassigning_leads_to_the_new_link(ops, planner, engineer, reviewer):
    page = ops.story(planner.command("engineer"))
    assert "capability:ocr (1 other agent)" in page.text
    after = page.do("reassign", target=" Reviewer ", deadline="2 hours", reason="It died")
    [job] = reviewer.claim()
    assert after.url == links.page(Commitment, job["commitment"]["id"])
    assert seconds_between(job["commitment"], "created_at", "expires_at") == 7200
    assert "Set by staff:ops." in after.text


def test_reassigning_warns_when_the_work_is_no_better_off(ops, planner, engineer, reviewer):
    first, second, third = (planner.command("engineer") for _ in range(3))
    assert "went back to engineer" in ops.story(first).do("reassign", reason="It died").text
    assert "No enabled agent" in ops.story(second).do("reassign", target="capability:orc", reason="It died").text
    assert "went back" not in ops.story(third).do("reassign", target="reviewer", reason="It died").text
    assert "went back to engineer" in ops.bulk("reassign", obligor="engineer").do("reassign", reason="It died").text


def test_an_extension_cannot_shorten_a_deadline(ops, planner, engineer):
    page = ops.story(planner.command("engineer", deadline="PT1H"))
    with nothing_stored():
        assert "that is earlier" in page.do("extend", deadline="5 min", reason="More time").text


def test_part_of_a_name_finds_its_work(ops, planner, engineer, reviewer):
    job, _ = planner.command("engineer"), planner.command("reviewer")
    assert ops.commitments(q="GINE").ids == [job["id"]]


def test_extending_and_nudging_leave_it_open(ops, planner, engineer):
    job = planner.query("engineer")
    after = ops.story(job).do("extend", deadline="PT3H", reason="More time").do("nudge", reason="Well?")
    assert [message["content"] for message in engineer.inbox()[1:]] == ["More time", "Well?"]
    assert planner.commitment(job)["state"] == "OPEN"
    assert "Extended by staff:ops." in after.text


def test_a_retry_runs_the_work_once_however_often_it_is_sent(ops, planner, engineer):
    job = planner.command("engineer")
    engineer.reply("FAILURE", job)
    page = ops.story(job)
    assert f"a retry of #{job['id']}" in page.do("retry", reason="The disk is back").text
    assert "retried already" in page.do("retry", reason="The disk is back").text
    assert len(engineer.claim(limit=5)) == 1
    assert "retry" not in ops.story(job).acts


@pytest.mark.parametrize(
    ("act", "typed", "error"),
    [
        ("cancel", {"reason": "  "}, "This field is required."),
        ("cancel", {"reason": "a\0b"}, "Null characters"),
        ("cancel", {"reason": "x" * 2**20 + "x"}, "at most 1 MiB"),
        ("cancel", {"seen": ""}, "This field is required."),
        ("reassign", {"target": "enginer"}, "Did you mean 'engineer'?"),
        ("reassign", {"target": "a b"}, "is not a name"),
        ("extend", {"deadline": "10"}, "as in '10 min'"),
        ("extend", {"deadline": "soon"}, "cannot be read as a time"),
        ("extend", {"deadline": "2001-01-01T00:00Z"}, "in the past"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named_and_what_was_typed_is_kept(ops, planner, engineer, act, typed, error):
    page, typed = ops.story(planner.command("engineer")), {"reason": "Why not"} | typed
    with nothing_stored():
        after = page.do(act, **typed)
    assert error in after.text
    assert after.acts[act].items() >= typed.items()


def test_if_it_changed_meanwhile_nothing_happens_and_the_page_says_what_changed(ops, planner, engineer):
    job = planner.command("engineer")
    page = ops.story(job)
    engineer.reply("STATUS", job)
    with nothing_stored():
        after = page.do("cancel", reason="It looks dead")
    assert "Nothing was done" in after.text
    assert f"#{job['id']} is now acknowledged" in after.text
    after.do("cancel")
    assert planner.outcome(job)["status"] == "cancelled"


def test_an_obligation_recorded_by_hand_reaches_its_obligor(ops, planner, engineer):
    form = ops.open(links.view(Commitment, "add"))
    assert (
        "Did you mean 'planner'?" in form.do("record", content="Call back", requester="planer", reason="Phoned in").text
    )
    form.do("record", content="Call back", target="engineer", requester="planner", reason="Phoned in")
    [job] = engineer.claim()
    assert pick(job["commitment"], "summary", "requester", "correlation_id") == ("Call back", "planner", None)


def test_an_approval_is_answered_from_the_queue(ops, planner, engineer):
    handed = engineer.reply("HANDOFF", planner.query("engineer", "May I pay?"), "Over my limit", target="staff")[
        "commitment"
    ]
    queue = ops.open("/admin/approvals/")
    assert "May I pay?" in queue.text and "Over my limit" in queue.text
    action, fields = queue.forms[-1]
    after = queue.post(action, **fields | {"act": "fulfil", "reason": "Yes"})
    assert "Nobody is waiting" in after.text
    assert planner.outcome(handed)["reply"]["content"] == "Yes"


def jobs(count, target="engineer"):
    return send_all("planner", "COMMAND", [{"content": f"Page {n}", "target": target} for n in range(count)])


def test_a_bulk_act_takes_all_that_the_filter_finds_and_keeps_their_order(ops, planner, engineer, reviewer):
    ids, other = jobs(acts.BATCH + 5), planner.command("reviewer")
    after = ops.bulk("reassign", obligor="engineer").do("reassign", target="reviewer", reason="It died")
    assert f"Reassigned {len(ids)} commitments" in after.text
    assert [job["commitment"]["chain_id"] for job in reviewer.claim(limit=500)] == [other["id"], *ids]


def test_a_bulk_act_leaves_what_changed_or_arrived_after_its_page_was_drawn(ops, planner, engineer):
    idle, taken = jobs(2)
    page = ops.bulk("cancel", obligor="engineer")
    engineer.reply("STATUS", {"id": taken})
    [late] = jobs(1)
    after = page.do("cancel", reason="Not needed")
    assert "Cancelled 1 commitment." in after.text
    assert f"Left alone: 1. Commitment {taken} has changed" in after.text
    assert [planner.commitment({"id": id})["state"] for id in (idle, taken, late)] == [
        "EXPIRED",
        "ACKNOWLEDGED",
        "OPEN",
    ]


def test_ticks_narrow_a_bulk_act(ops, planner, engineer):
    first, second = jobs(2)
    ops.commitments().post(links.view(Commitment, "bulk", "fail"), tick=[first]).do("fail", reason="Lost")
    assert ops.commitments(show="active").ids == [second]


def test_a_bulk_act_that_is_wholly_refused_keeps_its_form(ops, planner, engineer):
    jobs(3)
    with nothing_stored():
        after = ops.bulk("reassign").do("reassign", target="enginer", reason="It died")
    assert "Did you mean 'engineer'?" in after.text
    assert "Reassigned 3" in after.do("reassign", target="staff").text


def test_a_bulk_retry_sends_each_chain_once(ops, planner, engineer, reviewer):
    handed = engineer.reply("HANDOFF", planner.command("engineer"), target="reviewer")["commitment"]
    reviewer.reply("FAILURE", handed)
    engineer.reply("DONE", planner.command("engineer"))
    assert "Retried 1 commitment." in ops.bulk("retry").do("retry", reason="Again").text
    assert "None of those commitments can be retried." in ops.bulk("retry").text


def test_a_bulk_act_past_the_limit_is_refused(ops, planner, engineer, monkeypatch):
    monkeypatch.setattr(bulk, "MOST", 2)
    jobs(3)
    assert "at most 2 commitments" in ops.bulk("cancel").text


def test_a_bulk_act_that_loses_the_database_says_how_far_it_got(ops, planner, engineer, monkeypatch):
    def once(orders):
        monkeypatch.setattr(gate, "dispatch", away)
        return dispatch(orders)

    def away(orders):
        raise OperationalError("locked")

    jobs(acts.BATCH + 5)
    page, dispatch = ops.bulk("cancel"), gate.dispatch
    monkeypatch.setattr(gate, "dispatch", once)
    after = page.do("cancel", reason="Not needed")
    assert f"Cancelled {acts.BATCH} commitments" in after.text
    assert "Left alone: 5. The database did not answer" in after.text

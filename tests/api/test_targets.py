import pytest

from tests.support.scenes import ids, nothing_stored, open_channel, pick, staff
from tests.support.site import codes, ok, refused


def test_a_mistyped_target_is_refused_with_the_nearest_name(planner, engineer, reviewer):
    job = planner.command("reviewer")
    with nothing_stored():
        assert "'engineer'" in refused(planner.try_send("COMMAND", "Go", target="enginer"), 400, "unknown_target")
        handoff = reviewer.try_send("HANDOFF", target="enginer", commitment_id=job["id"])
        assert "'engineer'" in refused(handoff, 400, "unknown_target")
        assert "capability:ocr" in refused(planner.try_send("COMMAND", "Go", target="ocr"), 400, "unknown_target")
        refused(planner.try_send("COMMAND", "Go", target="system"), 400, "unknown_target")


def test_a_disabled_target_and_one_outside_the_channel_are_refused(root, planner, engineer, reviewer):
    open_channel(planner, "board", private=True)
    ok(root.patch("/agents/reviewer", disabled=True))
    with nothing_stored():
        assert "disabled" in refused(planner.try_send("COMMAND", "Go", target="reviewer"), 400, "unknown_target")
        outside = planner.try_send("COMMAND", "Go", target="engineer", channel="board")
        assert "cannot see" in refused(outside, 400, "unknown_target")


def test_names_are_read_in_any_letter_case(planner, engineer):
    for typed, stored in [("ENGINEER", "engineer"), (" Capability: OCR ", "capability:ocr"), ("Staff", "staff")]:
        sent = planner.send("command", "Go", target=typed, channel="GENERAL")
        assert pick(sent["commitment"], "target", "channel", "message_type") == (stored, "general", "COMMAND")


@pytest.mark.parametrize(
    ("target", "covered"),
    [("engineer", True), ("capability:ocr", True), (None, True), ("reviewer", False), ("capability:tax", False)],
)
def test_inbox_me_claim_and_the_obligor_check_agree_on_whom_a_target_covers(
    planner, engineer, reviewer, target, covered
):
    first, second = planner.command(target), planner.command(target)
    expected = [first["id"], second["id"]] if covered else []

    assert ids(engineer.inbox()) == ids(ok(engineer.get("/me"))["owes"]) == expected
    assert ids(job["commitment"] for job in engineer.claim(channel="general")) == expected[:1]
    assert codes(engineer.reply("DONE", second)) == ([] if covered else ["not_obligor"])


@pytest.mark.parametrize("target", ["capability:ocr", None])
@pytest.mark.parametrize("kind", ["STATUS", "DONE", "DECLINE", "FAILURE"])
def test_unassigned_work_gets_its_obligor_from_the_first_to_answer(planner, engineer, target, kind):
    job = planner.command(target)
    assert job["obligor"] is None
    assert pick(engineer.reply(kind, job)["commitment"], "obligor", "target") == ("engineer", target)


def test_an_agent_may_not_take_what_it_requested_or_just_handed_on(planner, engineer, reviewer):
    own = engineer.command("capability:ocr")
    handed = engineer.reply("HANDOFF", planner.command("engineer"), target="capability:ocr")["commitment"]

    assert engineer.claim(limit=5) == ok(engineer.get("/me"))["owes"] == []
    assert codes(engineer.reply("STATUS", handed)) == ["not_obligor"]
    assert ids(job["commitment"] for job in reviewer.claim(limit=5)) == [own["id"], handed["id"]]


def test_work_that_nobody_may_take_is_accepted_with_an_advisory_and_waits(site, planner):
    job = planner.command("capability:tax")
    assert codes(job) == ["no_capable_agent"]

    accountant = site.enrol("accountant", "TAX")
    assert accountant.claim()[0]["commitment"]["id"] == job["id"]
    assert codes(accountant.command("capability:tax")) == ["no_capable_agent"]


def test_disabled_agents_and_non_members_do_not_count_as_capable(root, planner, engineer):
    open_channel(planner, "board", private=True)
    assert codes(planner.command("capability:ocr", channel="board")) == ["no_capable_agent"]
    ok(root.patch("/agents/engineer", disabled=True))
    assert codes(planner.command("capability:ocr")) == ["no_capable_agent"]


def test_no_agent_can_answer_for_staff(root, planner, engineer):
    approval = planner.query("staff", "May I pay?")

    with nothing_stored():
        for agent in (planner, engineer, root):
            for kind in ("RESPONSE", "DONE", "DECLINE", "FAILURE", "HANDOFF"):
                forged = agent.try_send(kind, "Yes", target="engineer", correlation_id=approval["correlation_id"])
                refused(forged, 403, "forbidden")
            assert agent.claim(channel="general") == []
        refused(engineer.try_send("STATUS", commitment_id=approval["id"]), 403, "forbidden")

    assert codes(planner.reply("STATUS", approval, "Any news?")) == []
    staff("fulfil", approval, "Yes")
    assert planner.outcome(approval)["reply"]["sender"] == "staff:ops"


def test_work_handed_to_staff_cannot_be_closed_through_its_old_link(planner, engineer, reviewer):
    job = planner.command("engineer")
    engineer.reply("HANDOFF", job, target="staff")

    refused(reviewer.try_send("DONE", commitment_id=job["id"]), 403, "forbidden")
    assert codes(engineer.reply("DONE", job)) == ["already_closed"]
    assert planner.outcome(job)["status"] == "pending"

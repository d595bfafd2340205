from itertools import cycle, islice, pairwise

from tests.support.scenes import contents, nothing_stored, open_channel, pick
from tests.support.site import codes, refused


def test_a_handoff_opens_a_child_that_buys_no_time(planner, engineer, reviewer, clock):
    open_channel(planner, "claims")
    job = planner.query("engineer", channel="claims", deadline=300)
    clock(minutes=2)

    sent = engineer.reply("HANDOFF", job, target="reviewer")

    child, inherited = sent["commitment"], ("correlation_id", "channel", "message_type", "requester", "expires_at")
    assert pick(child, *inherited) == pick(job, *inherited)
    assert pick(child, "state", "obligor", "parent_id", "chain_id") == ("OPEN", "reviewer", job["id"], job["id"])
    assert child["id"] == sent["message"]["id"] == sent["message"]["commitment_id"]
    parent = planner.commitment(job)
    assert pick(parent, "state", "delegated_to", "resolution") == ("DELEGATED", "reviewer", "reply")
    assert pick(planner.outcome(job), "status", "commitment", "reply") == ("pending", child, None)


def test_a_handoff_cannot_set_a_deadline(planner, engineer, reviewer):
    job = planner.command("engineer", deadline=60)
    longer = engineer.try_send("HANDOFF", target="reviewer", commitment_id=job["id"], deadline=600)
    assert "deadline" in refused(longer, 400, "invalid")


def test_the_new_obligor_may_name_the_request_and_the_old_one_may_not(planner, engineer, reviewer):
    job = planner.command("engineer")
    child = engineer.reply("HANDOFF", job, target="reviewer")["commitment"]

    for reference in ({"commitment_id": job["id"]}, {"in_reply_to": job["id"]}, {"in_reply_to": child["id"]}):
        assert codes(engineer.send("DONE", **reference)) == ["already_closed"]
    assert codes(engineer.send("HANDOFF", target="reviewer", correlation_id=job["correlation_id"])) == [
        "already_closed"
    ]
    assert planner.commitment(child) == child

    done = reviewer.reply("DONE", job)
    assert (pick(done["commitment"], "id", "state"), codes(done)) == ((child["id"], "FULFILLED"), [])


def test_a_claim_brings_the_request_and_every_handoff(site, planner, engineer, reviewer):
    archivist = site.enrol("archivist")
    job = planner.command("engineer", "Read page 4")
    engineer.reply("HANDOFF", job, "It is in Latin", target="reviewer")
    reviewer.reply("HANDOFF", job, "It is faded", target="archivist")

    [claimed] = archivist.claim()
    assert contents([claimed["request"], *claimed["handoffs"]]) == ["Read page 4", "It is in Latin", "It is faded"]


def test_handing_work_back_is_carried_out_with_an_advisory_even_on_a_strict_channel(planner, engineer, reviewer):
    open_channel(planner, "claims", strict=True)
    job = planner.command("engineer", channel="claims")
    assert codes(engineer.reply("HANDOFF", job, target="reviewer")) == []

    back = reviewer.reply("HANDOFF", job, target="engineer")

    assert codes(back) == codes(planner.outcome(job)) == ["circular_delegation"]
    assert pick(back["commitment"], "state", "obligor") == ("OPEN", "engineer")


def test_a_chain_stops_at_32_and_can_still_be_finished(planner, engineer, reviewer):
    link = planner.command("engineer")
    for holder, successor in islice(pairwise(cycle([engineer, reviewer])), 31):
        link = holder.reply("HANDOFF", link, target=successor.name)["commitment"]

    with nothing_stored():
        one_more = reviewer.try_send("HANDOFF", target="engineer", commitment_id=link["id"])
        assert "32" in refused(one_more, 409, "delegation_too_deep")
    reviewer.reply("DONE", link)
    assert planner.outcome({"id": link["chain_id"]})["status"] == "fulfilled"

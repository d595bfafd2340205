import httpx
import pytest

from tests.support.scenes import at_once, batch, ids, nothing_stored, open_channel, open_waits, parked, pick
from tests.support.site import codes, eventually, ok, refused


def claimed(agent, **fields):
    return ids(job["commitment"] for job in agent.claim(**fields))


def test_a_claim_acknowledges_the_oldest_open_work_and_tells_the_requester(planner, engineer):
    begun, pooled, named = (planner.command(target) for target in ("engineer", "capability:ocr", "engineer"))
    engineer.reply("STATUS", begun)

    [job] = engineer.claim()

    taken = pick(job["commitment"], "id", "state", "obligor", "lease_expires_at")
    assert taken == (pooled["id"], "ACKNOWLEDGED", "engineer", None)
    assert (job["request"]["id"], job["handoffs"]) == (pooled["id"], [])
    notice = pick(planner.inbox()[-1], "type", "notice", "sender", "commitment_id")
    assert notice == ("STATUS", "claimed", "engineer", pooled["id"])
    assert claimed(engineer, limit=5) == [named["id"]]
    with nothing_stored():
        assert claimed(engineer, wait=0.05) == []


def test_a_claim_needs_no_body(planner, engineer):
    planner.command("engineer")
    assert len(ok(engineer.request("POST", "/commitments/claim"))["results"]) == 1


def test_work_with_no_target_is_claimed_only_by_naming_its_channel(planner, engineer):
    open_channel(planner, "chores")
    planner.command("engineer")
    chore = planner.command(None, channel="chores")

    assert claimed(engineer, channel="Chores", limit=5) == [chore["id"]]
    planner.command(None, channel="chores")
    assert len(claimed(engineer, limit=5)) == 1
    refused(engineer.post("/commitments/claim", channel="nowhere", wait=300), 404, "not_found")


def test_once_claimed_the_work_is_no_longer_anothers_to_take(planner, engineer, reviewer):
    job = planner.command("capability:ocr")
    engineer.claim()
    assert claimed(reviewer) == ok(reviewer.get("/me"))["owes"] == []
    assert codes(reviewer.reply("STATUS", job)) == ["not_obligor"]


def test_each_job_has_one_winner_even_among_callers_that_share_a_key(site, planner, engineer, reviewer):
    jobs = batch(planner, *[{"type": "COMMAND", "content": "Go", "target": "capability:ocr"}] * 30)
    won = at_once(site, *[lambda: claimed(engineer, limit=2), lambda: claimed(reviewer, limit=2)] * 10)
    assert sorted(id for some in won for id in some) == ids(sent["commitment"] for sent in jobs)


def test_new_work_goes_to_one_waiting_claim_each(planner, engineer, reviewer):
    waiting = [parked(agent, claimed, agent, wait=20) for agent in (engineer, engineer, reviewer)]
    jobs = [planner.command("capability:ocr") for _ in waiting]
    assert sorted(claim.result() for claim in waiting) == [[job["id"]] for job in jobs]


def test_a_waiting_claim_gets_work_that_becomes_its_own(root, planner, engineer):
    job = planner.command("capability:tax")
    waiting = parked(engineer, claimed, engineer, wait=20)
    ok(root.patch("/agents/engineer", capabilities=["tax"]))
    assert waiting.result(timeout=10) == [job["id"]]


def test_claims_pass_over_a_paused_channel_until_it_resumes(planner, engineer):
    open_channel(planner, "claims")
    held, free = planner.command("engineer", channel="claims"), planner.command("engineer")
    ok(planner.patch("/channels/claims", paused=True))

    assert claimed(engineer, limit=5) == [free["id"]]
    waiting = parked(engineer, claimed, engineer, wait=20)
    ok(planner.patch("/channels/claims", paused=False))
    assert waiting.result(timeout=10) == [held["id"]]


def test_a_claim_whose_caller_hung_up_takes_nothing(planner, engineer):
    with pytest.raises(httpx.ReadTimeout):
        engineer.request("POST", "/commitments/claim", json={"wait": 300}, timeout=0.3)
    eventually(lambda: open_waits(engineer) == 0)
    assert planner.commitment(planner.command("engineer"))["state"] == "OPEN"


def test_a_claim_that_follows_an_empty_one_still_finds_what_came_between(site, root, planner, engineer):
    def claimed_at_once(**fields):
        return [job["request"]["content"] for job in site.later(engineer.claim, wait=60, **fields).result(timeout=20)]

    assert engineer.claim(wait=0.05) == []
    planner.command("engineer", "Left waiting")
    assert claimed_at_once(idempotency_key="first") == ["Left waiting"]

    assert engineer.claim(wait=0.05) == []
    assert claimed_at_once(idempotency_key="first") == ["Left waiting"]

    ok(root.post("/channels", name="later"))
    planner.command("engineer", "Held back", channel="later")
    ok(root.patch("/channels/later", paused=True))
    assert engineer.claim(wait=0.05) == []
    ok(root.patch("/channels/later", paused=False))
    assert claimed_at_once() == ["Held back"]

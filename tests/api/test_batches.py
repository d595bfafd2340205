import pytest

from tests.support.scenes import batch, contents, listed, nothing_stored, open_channel, parked, pick
from tests.support.site import eventually, ok, refused


def test_one_bad_item_does_not_stop_the_others(planner, engineer):
    results = batch(
        planner,
        {"type": "COMMAND", "content": "First", "target": "engineer"},
        {"type": "COMMAND", "content": "Lost", "target": "enginer"},
        "not an object",
        {"type": "STATUS", "content": "x" * 2**21},
        {"type": "STATUS", "channel": "nowhere"},
        {"type": "STATUS", "content": "Last"},
    )

    assert [result["status"] for result in results] == [201, 400, 400, 413, 404, 201]
    assert results[1] == planner.try_send("COMMAND", "Lost", target="enginer").json()
    assert contents(listed(planner, "/messages")) == ["First", "Last"]


def test_each_item_sees_those_before_it_and_shows_the_state_at_its_turn(planner):
    scan = {"correlation_id": "scan", "content": "Go"}
    results = batch(planner, scan | {"type": "COMMAND", "target": "planner"}, *[scan | {"type": "DONE"}] * 2)

    assert [result["commitment"]["state"] for result in results] == ["OPEN", "FULFILLED", "FULFILLED"]
    assert [len(result["advisories"]) for result in results] == [0, 0, 1]


def test_a_batch_cannot_slip_past_a_rate_limit(planner):
    open_channel(planner, "slow", rate_limit=2)
    results = batch(planner, *[{"type": "STATUS", "channel": "slow"}] * 3)
    assert [result["status"] for result in results] == [201, 201, 429]
    assert pick(results[2], "code", "retry_after") == ("rate_limited", 60)


def test_a_batch_may_be_empty_but_must_be_a_list(planner):
    assert batch(planner) == []
    for wrong in (None, {"type": "STATUS"}, '[{"type": "STATUS", "content": "Sent as text"}]'):
        assert "messages" in refused(planner.post("/messages/batch", messages=wrong), 400, "invalid")


def reply_and_claim(agent, commitment, claim):
    done = {"type": "DONE", "commitment_id": commitment["id"], "idempotency_key": "done"}
    return ok(agent.post("/messages/batch", messages=[done], claim=claim))


def test_a_batch_can_claim_after_its_messages_and_be_repeated(planner, engineer):
    first, second, _ = (planner.command("engineer") for _ in range(3))
    answer = reply_and_claim(engineer, first, {"idempotency_key": "claim"})

    assert answer["results"][0]["commitment"]["state"] == "FULFILLED"
    assert [pick(job["commitment"], "id", "state") for job in answer["claim"]["results"]] == [
        (second["id"], "ACKNOWLEDGED")
    ]
    with nothing_stored():
        assert reply_and_claim(engineer, first, {"idempotency_key": "claim"})["claim"] == answer["claim"]


@pytest.mark.parametrize("found_nothing_before", [False, True])
def test_the_messages_are_stored_while_the_claim_waits(planner, engineer, found_nothing_before):
    first = planner.command("engineer")
    engineer.claim()
    if found_nothing_before:
        assert engineer.claim(wait=0.05) == []
    waiting = parked(engineer, reply_and_claim, engineer, first, {"wait": 30})
    eventually(lambda: planner.outcome(first)["status"] == "fulfilled")

    second = planner.command("engineer")
    assert [job["commitment"]["id"] for job in waiting.result()["claim"]["results"]] == [second["id"]]


@pytest.mark.parametrize("claim", [{"channel": "nowhere"}, {"limt": 1}, {"lease": "soon"}])
def test_a_bad_claim_does_not_stop_the_messages(planner, engineer, claim):
    answer = reply_and_claim(engineer, planner.command("engineer"), claim)
    assert answer["results"][0]["status"] == 201
    assert answer["claim"] == engineer.post("/commitments/claim", **claim).json()


@pytest.mark.parametrize("message", [{"type": "DONE"}, {"type": "STATUS", "channel": "nowhere"}])
def test_a_refusal_does_not_wait_for_the_claim(engineer, message):
    # The test's HTTP client gives up long before this wait would end.
    answer = ok(engineer.post("/messages/batch", messages=[message], claim={"wait": 300}))
    assert ("code" in answer["results"][0], answer["claim"]) == (True, {"results": []})

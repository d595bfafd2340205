import pytest

from tests.support.scenes import at_once, batch, listed, nothing_stored, open_channel, parked
from tests.support.site import ok, refused

JOB = {"type": "COMMAND", "content": "Go", "data": {"a": 1, "b": 2}, "target": "engineer", "idempotency_key": "k"}


def test_a_replay_gives_the_same_message_with_its_commitment_as_it_now_stands(planner, engineer):
    first = ok(planner.post("/messages", **JOB), 201)
    done = engineer.reply("DONE", first["commitment"])
    with nothing_stored():
        again = ok(planner.post("/messages", **JOB), 200)
    assert (again["message"], again["commitment"]) == (first["message"], done["commitment"])


def test_the_same_key_ten_times_at_once_gives_one_message(site, planner, engineer):
    responses = at_once(site, *[lambda: planner.post("/messages", **JOB)] * 10)
    assert sorted(response.status_code for response in responses) == [200] * 9 + [201]
    [message] = listed(planner, "/messages")
    assert all(response.json()["message"] == message for response in responses)


@pytest.mark.parametrize("new", [1, 3, 10])
def test_a_replay_among_new_messages_is_not_stored_and_they_are_stored_once(planner, engineer, new):
    ok(planner.post("/messages", **JOB), 201)
    others = [JOB | {"idempotency_key": f"new {n}"} for n in range(new)]
    assert [sent["status"] for sent in batch(planner, *others, JOB)] == [201] * new + [200]
    assert len(listed(planner, "/messages")) == new + 1


def test_a_replay_is_found_though_the_transaction_saves_midway(planner, engineer):
    # To count a rate, the gate first saves what it holds.
    open_channel(planner, "slow", rate_limit=10)
    slow = JOB | {"channel": "slow", "idempotency_key": "slow"}
    assert [sent["status"] for sent in batch(planner, JOB, slow)] == [201, 201]
    with nothing_stored():
        assert [sent["status"] for sent in batch(planner, JOB, slow)] == [200, 200]


def test_the_header_and_a_batch_share_the_fields_keys(planner, engineer):
    assert [sent["status"] for sent in batch(planner, JOB, JOB, JOB | {"content": "Stop"})] == [201, 200, 409]
    ok(planner.request("POST", "/messages", {"Idempotency-Key": "k"}, json=JOB | {"idempotency_key": None}), 200)
    refused(planner.request("POST", "/messages", {"Idempotency-Key": "other"}, json=JOB), 400, "invalid")


def test_a_key_in_a_batchs_header_is_refused_since_it_would_protect_nothing(planner):
    with nothing_stored():
        response = planner.request("POST", "/messages/batch", {"Idempotency-Key": "k"}, json={"messages": [JOB]})
        assert "idempotency_key" in refused(response, 400, "invalid")


def test_the_same_key_with_a_different_body_is_refused(planner, engineer, reviewer):
    planner.post("/messages", **JOB)
    changes = {"type": "QUERY", "content": "Stop", "data": {"a": 1}, "target": "reviewer", "deadline": 60}
    with nothing_stored():
        for field, value in (changes | {"correlation_id": "c", "max_attempts": 2, "in_reply_to": 1}).items():
            refused(planner.post("/messages", **JOB | {field: value}), 409, "idempotency_conflict")
        refused(planner.post("/commitments/claim", idempotency_key="k"), 409, "idempotency_conflict")


def test_spelling_and_the_order_of_keys_do_not_make_a_body_different(planner, engineer):
    planner.post("/messages", **JOB, deadline=60)
    respelled = {"type": "command", "target": "Engineer", "data": {"b": 2, "a": 1}, "deadline": "PT1M"}
    ok(planner.post("/messages", **JOB | respelled), 200)


def test_keys_belong_to_one_agent(planner, engineer, reviewer):
    ok(planner.post("/messages", **JOB), 201)
    ok(reviewer.post("/messages", **JOB), 201)


def test_a_refusal_does_not_use_up_its_key_and_a_replay_is_never_refused(root, planner, engineer, clock):
    open_channel(planner, "claims", paused=True)
    job = JOB | {"channel": "claims", "deadline": 60}
    refused(planner.post("/messages", **job), 409, "channel_paused")
    ok(planner.patch("/channels/claims", paused=False))
    ok(planner.post("/messages", **job), 201)

    ok(planner.patch("/channels/claims", paused=True))
    ok(root.patch("/agents/engineer", disabled=True))
    clock(hours=1)
    ok(planner.post("/messages", **job), 200)


@pytest.mark.parametrize("kind", ["DONE", "HANDOFF"])
def test_a_key_keeps_a_repeated_reply_from_closing_newer_work(planner, engineer, reviewer, kind):
    reply = {"correlation_id": "scan", "target": "reviewer", "idempotency_key": "k"}
    planner.command("engineer", correlation_id="scan")
    first = engineer.send(kind, **reply)
    planner.command("engineer", correlation_id="scan")
    with nothing_stored():
        assert engineer.send(kind, **reply) == first


def test_a_repeated_claim_gives_the_same_jobs_and_an_empty_one_keeps_its_key(planner, engineer):
    claim = {"limit": 2, "idempotency_key": "k"}
    assert engineer.claim(**claim) == []
    jobs = [planner.command("engineer") for _ in range(3)]
    first = engineer.claim(**claim)
    engineer.reply("DONE", jobs[0])

    with nothing_stored():
        again = engineer.claim(**claim)
    assert [job["request"] for job in again] == [job["request"] for job in first]
    assert [job["commitment"]["state"] for job in again] == ["FULFILLED", "ACKNOWLEDGED"]
    assert "for a claim" in refused(
        engineer.post("/commitments/claim", idempotency_key="k"), 409, "idempotency_conflict"
    )


def test_two_waiting_claims_with_one_key_take_one_job(planner, engineer):
    waiting = [parked(engineer, engineer.claim, wait=20, idempotency_key="k") for _ in range(2)]
    batch(planner, *[JOB | {"idempotency_key": None}] * 2)
    assert waiting[0].result() == waiting[1].result() != []
    assert len(listed(planner, "/commitments", state="OPEN")) == 1

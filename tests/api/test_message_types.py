import pytest

from tests.support.scenes import contents, ids, listed, nothing_stored, open_channel, pick
from tests.support.site import codes, ok, refused

MESSAGE_FIELDS = {
    "id", "type", "channel", "sender", "target", "content", "data", "telemetry", "correlation_id", "in_reply_to",
    "commitment_id", "chain_id", "deadline", "notice", "advisories", "created_at",
}  # fmt: skip
COMMITMENT_FIELDS = {
    "id", "correlation_id", "channel", "message_type", "state", "requester", "target", "obligor", "parent_id",
    "chain_id", "about_id", "delegated_to", "summary", "created_at", "expires_at", "acknowledged_at", "attempt",
    "lease_expires_at", "resolved_at", "resolved_by", "resolution", "reply_id", "advisories",
}  # fmt: skip
ENDINGS = [
    ("QUERY", "RESPONSE", "FULFILLED"),
    ("QUERY", "DECLINE", "DECLINED"),
    ("COMMAND", "DONE", "FULFILLED"),
    ("COMMAND", "DECLINE", "DECLINED"),
    ("COMMAND", "FAILURE", "FAILED"),
]


@pytest.mark.parametrize("kind", ["QUERY", "COMMAND"])
def test_a_request_opens_a_commitment_with_the_messages_id(planner, engineer, kind):
    sent = ok(planner.try_send(kind, "Read page 4", target="engineer"), 201)

    message, opened = sent["message"], sent["commitment"]
    assert message.keys() >= MESSAGE_FIELDS and opened.keys() >= COMMITMENT_FIELDS
    assert pick(message, "type", "sender", "channel", "notice") == (kind, "planner", "general", None)
    assert pick(opened, "state", "message_type", "requester", "obligor") == ("OPEN", kind, "planner", "engineer")
    assert pick(opened, "summary", "attempt", "parent_id", "resolution") == ("Read page 4", 1, None, None)
    assert message["id"] == message["commitment_id"] == message["chain_id"] == opened["id"] == opened["chain_id"]
    assert message["created_at"].endswith("Z")
    assert sent["advisories"] == []
    assert ok(engineer.get(f"/messages/{message['id']}")) == message
    assert engineer.commitment(opened) == opened


def test_a_request_with_no_correlation_id_is_given_its_own(planner, engineer):
    first, second = planner.command("engineer"), planner.command("engineer")
    assert len({first["correlation_id"], second["correlation_id"], None}) == 3


def test_a_request_may_be_data_alone(planner, engineer):
    assert planner.command("engineer", None, data={"page": 4})["summary"] == '{"page":4}'


@pytest.mark.parametrize("acknowledged", [False, True])
@pytest.mark.parametrize(("asked", "reply", "state"), ENDINGS)
def test_a_reply_closes_it_directly_or_after_a_status(planner, engineer, asked, reply, state, acknowledged):
    job = planner.send(asked, "Page 4", target="engineer")["commitment"]
    if acknowledged:
        assert engineer.reply("STATUS", job)["commitment"]["state"] == "ACKNOWLEDGED"

    sent = engineer.reply(reply, job)

    closed = planner.commitment(job)
    assert pick(closed, "state", "resolution", "resolved_by") == (state, "reply", "engineer")
    assert pick(closed, "reply_id", "resolved_at") == pick(sent["message"], "id", "created_at")
    assert (sent["commitment"], sent["advisories"]) == (closed, [])
    assert pick(planner.outcome(job), "status", "reply") == (state.lower(), sent["message"])


def test_acknowledged_at_keeps_its_first_value(planner, engineer, clock):
    job = planner.command("engineer")
    first = engineer.reply("STATUS", job)["message"]["created_at"]
    clock(minutes=1)
    engineer.reply("STATUS", job)
    assert engineer.reply("DONE", job)["commitment"]["acknowledged_at"] == first


def test_nothing_moves_a_closed_commitment_and_late_replies_are_kept(planner, engineer, reviewer):
    job = planner.command("engineer")
    closed = engineer.reply("DECLINE", job, "Not mine")["commitment"]

    for kind in ("STATUS", "RESPONSE", "DONE", "DECLINE", "FAILURE", "HANDOFF"):
        late = engineer.reply(kind, job, target="reviewer")
        assert codes(late) == ["already_closed"]
        assert ok(planner.get(f"/messages/{late['message']['id']}"))["type"] == kind

    [still] = listed(planner, "/commitments")
    assert still | {"advisories": []} == closed
    assert planner.outcome(job)["reply"]["content"] == "Not mine"
    refused(planner.delete(f"/commitments/{job['id']}"), 405, "method_not_allowed")


@pytest.mark.parametrize("reference", ["commitment_id", "correlation_id", "in_reply_to"])
def test_any_one_reference_will_do_and_the_rest_is_filled_in(planner, engineer, reference):
    open_channel(planner, "claims")
    job = planner.command("engineer", channel="claims")
    whole = {"commitment_id": job["id"], "correlation_id": job["correlation_id"], "in_reply_to": job["id"]}

    sent = engineer.send("DONE", **{reference: whole[reference]})

    assert sent["message"].items() >= (whole | {"channel": "claims", "chain_id": job["id"]}).items()
    assert (sent["commitment"]["state"], sent["advisories"]) == ("FULFILLED", [])


def test_a_follow_up_request_takes_the_channel_of_its_conversation(planner, engineer):
    open_channel(planner, "claims")
    planner.command("engineer", channel="claims", correlation_id="claim-7")
    assert planner.command("engineer", correlation_id="claim-7")["channel"] == "claims"


def test_a_status_with_no_reference_is_a_plain_note(planner, engineer):
    job = planner.command("engineer")
    sent = engineer.send("STATUS", "Back at noon")
    assert pick(sent, "commitment", "advisories") == (None, [])
    assert planner.commitment(job) == job


def test_an_event_changes_nothing_and_shows_only_when_asked_for(planner, engineer):
    job = planner.command("engineer")
    event = engineer.reply("EVENT", job, "Called a tool", target="planner")["message"]

    assert planner.commitment(job) == job
    assert planner.inbox() == []
    assert contents(listed(planner, "/messages")) == ["Read page 4"]
    assert ids(listed(planner, "/messages", include_events=True)) == [job["id"], event["id"]]


def test_each_type_says_what_it_needs(planner, engineer):
    job = {"commitment_id": planner.command("engineer")["id"]}
    lacking = [
        *((kind, content, {}, "content or data") for kind in ("QUERY", "COMMAND") for content in (None, "", " \n")),
        *((kind, "x", {"target": "planner"}, "reference") for kind in ("RESPONSE", "DONE", "DECLINE", "FAILURE")),
        ("HANDOFF", "x", {"target": "planner"}, "reference"),
        ("DECLINE", None, job, "reason"),
        ("FAILURE", " ", job | {"data": {"error": 1}}, "reason"),
        ("HANDOFF", "x", job, "target"),
    ]
    with nothing_stored():
        for kind, content, fields, need in lacking:
            assert need in refused(engineer.try_send(kind, content, **fields), 400, "invalid")


def test_no_field_lets_an_agent_sign_as_another_or_forge_a_notice(planner):
    with nothing_stored():
        for field in ("sender", "from", "requester", "notice", "advisories", "id", "created_at"):
            assert field in refused(planner.try_send("STATUS", "Approved", **{field: "staff:ops"}), 400, "invalid")

"""To a non-member, a private channel and all that is in it do not exist."""

import pytest

from tests.support.scenes import contents, ids, listed, nothing_stored, open_channel, parked, pick
from tests.support.site import codes, ok, refused


@pytest.fixture
def secret(planner, engineer, reviewer):
    """The reviewer has the capability, but is no member."""
    assert open_channel(planner, "board", private=True, members=["Engineer"])["members"] == ["engineer", "planner"]
    return planner.command("capability:ocr", "Read the merger", channel="board", correlation_id="merger")


def test_no_listing_shows_it_to_a_non_member(root, engineer, reviewer, secret):
    for path in ("/channels", "/messages", "/inbox", "/commitments", "/me", "/ledger"):
        assert "board" in engineer.get(path).text
        assert "board" not in reviewer.get(path).text and "merger" not in reviewer.get(path).text
    assert listed(reviewer, "/messages", chain_id=secret["id"]) == []
    for path in ("/messages", "/commitments", "/ledger"):
        assert listed(reviewer, path, correlation_id="merger") == []
        assert len(listed(root, path, correlation_id="merger")) == 1
    assert reviewer.claim() == []


def test_asking_for_it_gets_the_same_answer_as_asking_for_nothing(reviewer, secret):
    def answers(id, channel, conversation):
        responses = [
            *(reviewer.get(path) for path in (f"/messages/{id}", f"/commitments/{id}", f"/channels/{channel}")),
            *(reviewer.get(path, channel=channel) for path in ("/messages", "/commitments", "/ledger")),
            *(
                reviewer.get(p, correlation_id=conversation)
                for p in ("/commitments/current", "/waits/reply", "/waits/all")
            ),
            reviewer.get("/waits/reply", commitment_id=id),
            reviewer.post("/waits/cancel", commitment_id=id),
            reviewer.post(f"/commitments/{id}/extend", deadline=60),
            reviewer.post("/commitments/claim", channel=channel),
            reviewer.patch(f"/channels/{channel}", private=False),
            reviewer.try_send("STATUS", channel=channel),
        ]
        details = [refused(response, 404, "not_found") for response in responses]
        return [detail.replace(str(id), "").replace(channel, "").replace(conversation, "") for detail in details]

    with nothing_stored():
        assert answers(secret["id"], "board", "merger") == answers(999, "boards", "nothing")
    assert ok(reviewer.post("/commitments/heartbeat", ids=[secret["id"]]))["results"] == []


def test_a_non_members_reply_matches_nothing_and_learns_nothing(planner, reviewer, secret):
    for reference in ({"commitment_id": secret["id"]}, {"in_reply_to": secret["id"]}, {"correlation_id": "merger"}):
        sent = reviewer.send("DONE", **reference)
        assert "unknown_commitment" in codes(sent)
        shown = pick(sent["message"], "channel", "commitment_id", "correlation_id")
        assert shown == ("general", None, reference.get("correlation_id"))
    assert planner.commitment(secret) == secret


def test_hidden_work_does_not_make_an_open_conversation_ambiguous(planner, reviewer, secret):
    public = planner.command("capability:ocr", channel="general", correlation_id="merger")
    assert reviewer.send("DONE", correlation_id="merger")["commitment"]["id"] == public["id"]


def test_visibility_is_applied_before_the_limit(planner, reviewer, secret):
    public = planner.command("capability:ocr")
    planner.command("capability:ocr", channel="board")
    for path in ("/messages", "/inbox", "/commitments"):
        assert ids(listed(reviewer, path, limit=1)) == [public["id"]]
    assert [entry["seq"] for entry in listed(reviewer, "/ledger", limit=1)] == [public["id"]]


def test_replies_questions_and_notices_stay_in_the_channel(planner, engineer, reviewer, secret):
    engineer.claim()
    engineer.send("QUERY", "Which merger?", correlation_id="merger")
    planner.send("RESPONSE", "The big one", correlation_id="merger")
    engineer.send("EVENT", correlation_id="merger")
    engineer.send("DONE", correlation_id="merger")
    engineer.send("DONE", correlation_id="merger")
    assert listed(reviewer, "/messages", include_events=True) == []


def test_its_work_cannot_be_handed_to_a_non_member_through_an_open_channel(engineer, secret):
    for channel in (None, "general"):
        handoff = engineer.try_send("HANDOFF", target="reviewer", commitment_id=secret["id"], channel=channel)
        refused(handoff, 400, "unknown_target")


def test_a_reply_on_an_open_channel_does_not_show_the_private_commitment_in_the_ledger(engineer, reviewer, secret):
    engineer.reply("HANDOFF", secret, channel="general", target="capability:ocr")
    [entry] = listed(reviewer, "/ledger")
    assert "board" not in str(entry)


def test_a_member_that_is_removed_loses_sight_at_once_and_cannot_leak_its_result(planner, engineer, secret):
    engineer.claim()
    waiting = parked(engineer, engineer.get, "/waits/reply", commitment_id=secret["id"], wait=60)

    ok(planner.patch("/channels/board", members=[]))

    refused(waiting.result(), 404, "not_found")
    assert engineer.inbox() == ok(engineer.get("/me"))["owes"] == []
    with nothing_stored():
        refused(engineer.try_send("DONE", "The merger is off", commitment_id=secret["id"]), 404, "not_found")


@pytest.mark.parametrize("naming", ["the request", "a nudge"])
def test_a_removed_delegate_cannot_leak_its_result_whatever_it_replies_to(planner, engineer, reviewer, secret, naming):
    ok(planner.patch("/channels/board", members=["engineer", "reviewer"]))
    engineer.reply("HANDOFF", secret, target="reviewer")
    nudge = planner.reply("STATUS", secret, "Any news?")["message"]
    ok(planner.patch("/channels/board", members=[]))

    reference = {"commitment_id": secret["id"]} if naming == "the request" else {"in_reply_to": nudge["id"]}
    with nothing_stored():
        refused(reviewer.try_send("DONE", "The merger is off", **reference), 404, "not_found")


def test_a_new_member_can_read_what_came_before(planner, reviewer, secret):
    ok(planner.patch("/channels/board", members=["reviewer"]))
    assert contents(listed(reviewer, "/messages")) == ["Read the merger"]
    assert len(reviewer.claim()) == 1


@pytest.mark.parametrize("kind", ["COMMAND", "EVENT"])
def test_a_stranger_with_the_same_correlation_id_cannot_draw_a_conversation_out(planner, reviewer, secret, kind):
    assert planner.send(kind, "More", correlation_id="merger")["message"]["channel"] == "board"
    assert reviewer.command("planner", correlation_id="merger")["channel"] == "general"
    with nothing_stored():
        detail = refused(planner.try_send(kind, "The price", correlation_id="merger"), 409, "ambiguous_reference")
    assert "board, general" in detail
    assert planner.send(kind, "The price", correlation_id="merger", channel="board")["advisories"] == []


@pytest.mark.parametrize("strangers_target", ["planner", "engineer", "capability:ocr"])
def test_a_removed_workers_result_does_not_answer_a_strangers_request(
    planner, engineer, reviewer, secret, strangers_target
):
    engineer.claim()
    strangers = reviewer.command(strangers_target, correlation_id="merger")
    ok(planner.patch("/channels/board", members=[]))
    with nothing_stored():
        refused(engineer.try_send("DONE", "The price", correlation_id="merger"), 404, "not_found")
    assert engineer.reply("DONE", strangers)["commitment"]["state"] == "FULFILLED"

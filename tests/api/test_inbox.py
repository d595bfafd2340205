from tests.support.scenes import batch, contents, ids, listed, open_channel, parked, pick
from tests.support.site import ok, refused


def test_it_holds_what_others_sent_that_concerns_the_agent(planner, engineer, reviewer):
    planner.send("STATUS", "To it", target="engineer")
    planner.send("STATUS", "To its pool", target="capability:ocr")
    planner.command(None, "A request to anyone")
    planner.send("STATUS", "A note to nobody")
    planner.command("reviewer", "To another")
    planner.send("EVENT", "Telemetry", target="engineer")
    engineer.command("capability:ocr", "Its own")

    assert contents(engineer.inbox()) == contents(engineer.inbox()) == ["To it", "To its pool", "A request to anyone"]


def test_it_holds_every_message_on_what_the_agent_requested_or_owes_once(root, planner, engineer, reviewer):
    job = planner.command("engineer", "Request")
    root.reply("STATUS", job, "From a bystander", target="capability:ocr")
    engineer.reply("HANDOFF", job, "Handoff", target="reviewer")
    reviewer.reply("DONE", job, "Result")

    assert contents(planner.inbox()) == ["From a bystander", "Handoff", "Result"]
    assert contents(engineer.inbox()) == ["Request", "From a bystander"]
    assert contents(reviewer.inbox()) == ["From a bystander", "Handoff"]


def test_what_counts_is_whom_a_message_concerned_when_it_was_sent(site, root, planner, engineer):
    planner.command("capability:ocr", "While it could read")
    planner.command("capability:tax", "Before it learnt tax")
    planner.command(None, "Before the newcomer")
    ok(root.patch("/agents/engineer", capabilities=["tax"]))
    planner.command("capability:ocr", "After it forgot")
    planner.command("capability:tax", "After it learnt")

    assert contents(engineer.inbox()) == ["While it could read", "Before the newcomer", "After it learnt"]
    assert site.enrol("newcomer", "ocr").inbox() == []


def test_the_bookmark_is_where_it_starts_by_default(planner, engineer):
    planner.command("engineer", "Old")
    cursor = ok(engineer.get("/inbox"))["cursor"]
    ok(engineer.put("/inbox/bookmark", cursor=cursor))
    planner.command("engineer", "New")

    assert contents(engineer.inbox()) == ["New"]
    assert contents(engineer.inbox(after=0)) == ["Old", "New"]
    assert (ok(engineer.get("/me"))["bookmark"], ok(planner.get("/me"))["bookmark"]) == (cursor, 0)


def test_a_cursor_beyond_the_ledgers_end_is_refused(planner):
    end = planner.send("STATUS")["message"]["id"]
    for path in ("/inbox", "/messages", "/ledger"):
        assert ok(planner.get(path, after=end)) == {"results": [], "cursor": end}
        refused(planner.get(path, after=end + 1), 400, "cursor_ahead")
    refused(planner.put("/inbox/bookmark", cursor=end + 1), 400, "cursor_ahead")


def test_behind_a_thousand_messages_for_others_it_still_gives_mine(planner, engineer, reviewer):
    open_channel(planner, "board", private=True)
    batch(planner, *[{"type": "STATUS", "target": "reviewer"}] * 500)
    batch(planner, *[{"type": "STATUS", "target": "capability:ocr", "channel": "board"}] * 500)
    planner.command("engineer", "Mine")
    assert contents(engineer.inbox(limit=1)) == ["Mine"]


def test_a_waiting_reader_gets_the_first_message_that_concerns_it(planner, engineer, reviewer):
    waiting = parked(engineer, engineer.inbox, wait=20)
    planner.command("reviewer", "Not mine")
    planner.command("capability:ocr", "Mine")
    assert contents(waiting.result(timeout=10)) == ["Mine"]


def test_me_is_all_that_an_agent_needs_after_a_restart(planner, engineer, reviewer):
    held, offered, finished = (planner.command(target) for target in ("engineer", "capability:ocr", "engineer"))
    asked = engineer.query("reviewer")
    engineer.reply("STATUS", held)
    engineer.reply("DONE", finished)

    me = ok(engineer.get("/me"))

    assert pick(me["agent"], "name", "capabilities") == ("engineer", ["ocr"])
    assert (ids(me["owes"]), me["owed"]) == ([held["id"], offered["id"]], [asked])
    assert me["owes"] == listed(planner, "/waits")[::-1]

"""Several commitments can be active in one conversation. A reply must close the right one, or none."""

from tests.support.scenes import contents, ids, listed, nothing_stored, open_channel, pick, sweep_after
from tests.support.site import codes, ok, refused

SCAN = {"correlation_id": "scan"}


def pages(planner, count=12):
    return [planner.command("capability:ocr", f"Page {n}", **SCAN) for n in range(count)]


def still_open(planner):
    return sorted(ids(listed(planner, "/commitments", state="OPEN")))


def test_a_worker_that_holds_one_of_twelve_pages_may_reply_by_conversation(planner, engineer):
    first, *rest = pages(planner)
    engineer.claim()
    assert engineer.send("DONE", **SCAN)["commitment"]["id"] == first["id"]

    repeated = engineer.send("DONE", **SCAN)
    assert (repeated["commitment"]["id"], codes(repeated)) == (first["id"], ["already_closed"])
    assert still_open(planner) == ids(rest)


def test_a_worker_that_holds_two_must_say_which(planner, engineer):
    first, second, _ = pages(planner, 3)
    engineer.claim(limit=2)

    with nothing_stored():
        response = engineer.try_send("DONE", **SCAN)
    detail = refused(response, 409, "ambiguous_reference")
    assert str(first["id"]) in detail and str(second["id"]) in detail and "commitment_id" in detail
    assert response.json()["candidates"] == [first["id"], second["id"]]
    assert engineer.send("DONE", in_reply_to=second["id"])["commitment"]["id"] == second["id"]


def test_a_worker_that_holds_none_cannot_close_a_page_at_random(planner, engineer):
    pages(planner, 2)
    refused(engineer.try_send("DONE", **SCAN), 409, "ambiguous_reference")


def test_a_replaced_workers_late_failure_changes_nothing(planner, engineer, reviewer, clock):
    first, second = pages(planner, 2)
    engineer.claim(lease=30)
    sweep_after(clock, seconds=31)
    [child] = listed(planner, "/commitments", limit=1)

    for reference in (SCAN, {"commitment_id": first["id"]}, {"in_reply_to": first["id"]}):
        assert codes(engineer.send("FAILURE", "Too slow", **reference)) == ["already_closed"]
    assert still_open(planner) == [second["id"], child["id"]]


def test_a_reply_is_ambiguous_if_work_it_may_take_was_requested_since_it_finished(planner, engineer):
    [first] = pages(planner, 1)
    engineer.send("DONE", **SCAN)
    [second] = pages(planner, 1)

    response = engineer.try_send("DONE", **SCAN)
    refused(response, 409, "ambiguous_reference")
    assert response.json()["candidates"] == [first["id"], second["id"]]


def test_what_it_owes_comes_before_what_it_may_take_and_that_before_the_rest(planner, engineer, reviewer):
    others = planner.command("reviewer", **SCAN)
    pooled = planner.command("capability:ocr", **SCAN)
    assert engineer.send("STATUS", **SCAN)["commitment"]["id"] == pooled["id"]

    pages(planner, 1)
    assert engineer.send("DONE", **SCAN)["commitment"]["id"] == pooled["id"]
    assert planner.commitment(others) == others


def test_the_type_of_the_reply_picks_between_a_query_and_a_command(planner, engineer):
    job, question = planner.command("engineer", **SCAN), planner.query("engineer", **SCAN)

    refused(engineer.try_send("DECLINE", "No", **SCAN), 409, "ambiguous_reference")
    assert engineer.send("RESPONSE", **SCAN)["commitment"]["id"] == question["id"]
    planner.query("engineer", **SCAN)
    assert engineer.send("DONE", **SCAN)["commitment"]["id"] == job["id"]


def test_the_channel_that_a_reply_names_picks_between_two(planner, engineer):
    open_channel(planner, "claims")
    there = planner.command("engineer", channel="claims", **SCAN)
    planner.command("engineer", channel="general", **SCAN)
    assert engineer.send("DONE", channel="claims", **SCAN)["commitment"]["id"] == there["id"]


def test_in_reply_to_may_name_any_message_of_the_chain(planner, engineer):
    job, _ = planner.command("engineer", **SCAN), planner.command("engineer", **SCAN)
    nudge = planner.reply("STATUS", job, "Any news?")["message"]
    assert engineer.send("DONE", in_reply_to=nudge["id"])["commitment"]["id"] == job["id"]


def test_a_nudge_reaches_every_obligor_and_changes_nothing(planner, engineer, reviewer):
    jobs = [planner.command("engineer", **SCAN), planner.command("reviewer", **SCAN)]

    assert codes(planner.send("STATUS", "Any news?", **SCAN)) == []

    assert contents(engineer.inbox()) == contents(reviewer.inbox()) == ["Read page 4", "Any news?"]
    assert [planner.commitment(job) for job in jobs] == jobs


def test_among_closed_ones_a_reply_means_the_newest(planner, engineer, reviewer):
    jobs = [planner.command("engineer", **SCAN) for _ in range(2)]
    for job in reversed(jobs):
        engineer.reply("DONE", job)

    for agent in (engineer, reviewer):
        late = agent.send("RESPONSE", **SCAN)
        assert (late["commitment"]["id"], codes(late)) == (jobs[1]["id"], ["already_closed"])


def test_a_reply_that_matches_nothing_is_kept_with_an_advisory(planner, engineer):
    job = planner.command("engineer", **SCAN)
    for reference in ({"correlation_id": "SCAN"}, {"commitment_id": 999}, {"commitment_id": 999, **SCAN}):
        sent = engineer.send("DONE", **reference)
        assert (sent["commitment"], sent["message"]["commitment_id"]) == (None, None)
        assert codes(sent) == ["unknown_commitment"]
    assert planner.commitment(job) == job


def test_the_look_up_by_correlation_id_prefers_an_active_one_then_the_newest(planner, engineer):
    def current():
        return pick(ok(planner.get("/commitments/current", **SCAN)), "id", "state")

    refused(planner.get("/commitments/current", **SCAN), 404, "not_found")
    older, newer = planner.command("engineer", **SCAN), planner.command("engineer", **SCAN)
    assert current() == (newer["id"], "OPEN")
    engineer.reply("DONE", newer)
    assert current() == (older["id"], "OPEN")
    engineer.reply("DONE", older)
    assert current() == (newer["id"], "FULFILLED")

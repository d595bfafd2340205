import re

import pytest

from tests.support.mcp import call, problem
from tests.support.site import ok


def test_results_are_the_rest_results(planner, engineer):
    job = planner.command("engineer", correlation_id="claim-7")
    assert call(planner, "list_pending_waits") == ok(planner.get("/waits"))
    assert call(engineer, "check_inbox") == ok(engineer.get("/inbox"))
    engineer.reply("DONE", job, data={"total": 12})
    assert call(planner, "wait_for_reply", correlation_id="claim-7") == planner.outcome(job)
    assert call(planner, "wait_for_all", correlation_id="claim-7")["results"] == [planner.outcome(job)]
    assert call(planner, "read_messages", chain_id=job["id"]) == ok(planner.get("/messages", chain_id=job["id"]))
    assert call(planner, "get_message", id=job["id"]) == ok(planner.get(f"/messages/{job['id']}"))


def test_list_my_commitments_names_the_next_call_for_each(planner, engineer, reviewer):
    started = planner.command("engineer")
    engineer.claim(lease=600)
    waiting, pooled, anyones = planner.query("engineer"), planner.command("capability:ocr"), planner.command()
    asked = engineer.command("reviewer")
    question = reviewer.query(commitment_id=asked["id"])

    *steps, unread = call(engineer, "list_my_commitments")["next_steps"]
    step = {int(text.split()[0]): text for text in steps}
    assert f"read_messages(chain_id={started['id']})" in step[started["id"]]
    assert f"type='DONE', commitment_id={started['id']}" in step[started["id"]]
    assert "Send a STATUS on it before" in step[started["id"]]
    assert re.search("not started.*type='RESPONSE'", step[waiting["id"]])
    assert step[pooled["id"]].endswith("call claim_work.")
    assert "claim_work(channel='general')" in step[anyones["id"]]
    assert f"wait_for_reply(commitment_id={asked['id']})" in step[asked["id"]]
    assert f"your request {asked['id']}" in step[question["id"]]
    assert "check_inbox" in unread


def test_a_result_that_came_while_the_agent_was_away_is_pointed_out_until_it_is_read(planner, engineer):
    engineer.reply("DONE", planner.command("engineer"))
    assert "check_inbox" in call(planner, "list_my_commitments")["next_steps"][0]
    page = call(planner, "check_inbox")
    assert call(planner, "check_inbox") == page
    assert call(planner, "check_inbox", after=page["cursor"])["results"] == []
    me = call(planner, "list_my_commitments")
    assert (me["bookmark"], len(me["next_steps"])) == (page["cursor"], 1)
    assert "claim_work" in me["next_steps"][0]


def test_an_unfinished_wait_says_what_to_do(planner, engineer):
    sent = call(planner, "send_message", type="COMMAND", target="engineer", content="Read it", wait=0)
    job = sent["commitment"]
    assert f"wait_for_reply(commitment_id={job['id']})" in sent["note"]
    question = engineer.query(commitment_id=job["id"])
    outcome = call(planner, "wait_for_reply", commitment_id=job["id"])
    assert outcome["status"] == "input_required"
    assert f"type='RESPONSE', commitment_id={question['id']}" in outcome["note"]


def test_a_requester_extends_and_cancels(planner, engineer):
    job = planner.command("engineer", deadline=60)
    assert call(planner, "extend_deadline", commitment_id=job["id"], deadline="PT1H")["expires_at"] > job["expires_at"]
    assert problem(engineer, "cancel_wait", commitment_id=job["id"])["code"] == "forbidden"
    outcome = call(planner, "cancel_wait", correlation_id=job["correlation_id"], reason="No longer needed")
    assert (outcome["status"], outcome["reply"]["content"]) == ("cancelled", "No longer needed")


def test_one_key_ten_times_at_once_gives_one_message(site, planner, engineer):
    command = {"type": "COMMAND", "target": "engineer", "content": "Pay", "idempotency_key": "once"}
    sends = [site.later(call, planner, "send_message", **command) for _ in range(10)]
    assert {sent.result()["message"]["id"] for sent in sends} == {planner.send(**command)["message"]["id"]}


def test_a_context_report_reaches_the_ledger(planner):
    call(planner, "report_context", context_window_pct="87.5%", token_count=1200)
    [entry] = ok(planner.get("/ledger"))["results"]
    assert (entry["context_window_pct"], entry["token_count"]) == (87.5, 1200)


def test_agents_can_be_found_by_capability(planner, engineer, reviewer):
    found = call(planner, "list_agents", capability="OCR")["results"]
    assert [agent["name"] for agent in found] == ["engineer", "reviewer"]


def test_a_private_channel_does_not_exist_for_others(planner, engineer, reviewer):
    ok(planner.post("/channels", name="legal", private=True, members=["engineer"]))
    job = planner.command("capability:ocr", channel="legal")
    assert problem(reviewer, "get_message", id=job["id"])["code"] == "not_found"
    assert problem(reviewer, "wait_for_reply", commitment_id=job["id"])["code"] == "not_found"
    for tool in ("check_inbox", "read_messages", "claim_work"):
        assert call(reviewer, tool)["results"] == []
    assert call(reviewer, "list_my_commitments")["owes"] == []


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("send_message", {"type": "DONE", "commitmentId": 1}, "Did you mean 'commitment_id'?"),
        ("send_message", {"content": "hello"}, "type: this field is required"),
        ("send_message", {"type": "QUERY", "content": "x", "deadline": "soon"}, "deadline:"),
        ("wait_for_reply", {}, "commitment_id or correlation_id"),
        ("get_message", {"id": 2**70}, "id:"),
        ("report_context", {"context_window_pct": 140}, "context_window_pct"),
        ("check_inbox", {"after": 10**9}, "past the ledger's end"),
    ],
)
def test_a_mistake_is_a_tool_error_that_says_how_to_fix_it(planner, tool, arguments, advice):
    assert advice in problem(planner, tool, **arguments)["detail"]

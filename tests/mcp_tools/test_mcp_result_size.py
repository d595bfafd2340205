"""`call` checks every result against the limit. These check that nothing is lost in keeping to it."""

import json
import re

import pytest

from tests.support.mcp import call
from tests.support.site import ok

LONG = "x" * 88_000


def send_all(agent, messages):
    return [result["message"]["id"] for result in ok(agent.post("/messages/batch", messages=messages))["results"]]


def commands(contents, **fields):
    return [{"type": "COMMAND", "target": "engineer", "content": content, **fields} for content in contents]


def read_whole(agent, first):
    """Follows a cut message's own directions."""
    parts = [first]
    while parts[-1].get("next_offset") is not None:
        id, offset = re.search(r"get_message\(id=(\d+), offset=(\d+)\)", parts[-1]["note"]).groups()
        parts.append(call(agent, "get_message", id=int(id), offset=int(offset)))
    return parts


@pytest.mark.parametrize("tool", ["check_inbox", "read_messages"])
@pytest.mark.parametrize(
    "contents", [[LONG] * 25, ["short"] * 200, ["a", LONG, "b" * 20_000, '"' * 20_000] * 3], ids=len
)
def test_paging_skips_no_message(planner, engineer, tool, contents):
    sent = send_all(planner, commands(contents))
    seen, page = [], call(engineer, tool, limit=500)
    assert f"after={page['cursor']}" in page["note"]
    while page["results"]:
        seen += page["results"]
        page = call(engineer, tool, after=page["cursor"], limit=500)
    assert [message["id"] for message in seen] == sent
    for message, content in zip(seen, contents, strict=True):
        assert message["content"] == content[: message.get("next_offset")]


@pytest.mark.parametrize("content", [None, "short", 'é"\n\x01😀' * 12_000], ids=lambda text: str(len(text or "")))
@pytest.mark.parametrize("data", [{"page": 4}, {"rows": [f'"{row}"' for row in range(9000)]}], ids=["small", "large"])
def test_the_parts_of_a_reply_join_up_to_the_whole(planner, engineer, content, data):
    job = planner.command("engineer")
    call(engineer, "send_message", type="DONE", commitment_id=job["id"], content=content, data=data)
    parts = read_whole(planner, call(planner, "wait_for_reply", commitment_id=job["id"])["reply"])
    assert "".join(part["content"] or "" for part in parts) == (content or "")
    assert (parts[-1]["data"] or json.loads("".join(part.get("data_text", "") for part in parts))) == data


def test_a_claim_returns_every_job_that_it_took(planner, engineer):
    sent = send_all(planner, commands([LONG] * 25))
    jobs = call(engineer, "claim_work", limit=25)["results"]
    taken = ok(engineer.get("/commitments", state="ACKNOWLEDGED"))["results"]
    assert [job["commitment"]["id"] for job in jobs] == sorted(c["id"] for c in taken) == sent[:12]
    assert "".join(part["content"] for part in read_whole(engineer, jobs[-1]["request"])) == LONG


def test_claimed_jobs_with_no_room_are_named(planner, engineer):
    sent = send_all(planner, commands(["\x01" * 300] * 12, correlation_id='"' * 255))
    claim = call(engineer, "claim_work", limit=12)
    unshown = json.loads(re.search(r"also claimed (\[.*\])", claim["note"])[1])
    assert [job["commitment"]["id"] for job in claim["results"]] + unshown == sent


def test_the_longest_chain_fits(planner, engineer, reviewer):
    link = request = planner.command("engineer", LONG, correlation_id='"' * 255)
    for giver, taker in ([(engineer, reviewer), (reviewer, engineer)] * 16)[:31]:
        link = giver.reply("HANDOFF", link, LONG, target=taker.name)["commitment"]
    claim = call(reviewer, "claim_work")
    assert claim["results"][0]["handoffs"][-1]["id"] == link["id"]
    assert "read_messages" in claim["note"]
    assert call(planner, "wait_for_reply", commitment_id=request["id"], wait=0)["status"] == "pending"


def test_a_large_fan_out_is_paged(planner, engineer):
    sent = send_all(planner, commands(["Read it"] * 70, correlation_id="scan"))
    me = call(planner, "list_my_commitments")
    assert me["truncated"] and "list_pending_waits" in me["note"]

    def follow(tool, **arguments):
        page = call(planner, tool, **arguments)
        rest = page["next"] and re.search(r"(after|before)=(\d+)", page["next"])
        return page["results"] + (follow(tool, **arguments | {rest[1]: rest[2]}) if rest else [])

    assert [c["id"] for c in follow("list_pending_waits", limit=500)] == sent[::-1]
    send_all(engineer, [{"type": "DONE", "commitment_id": id, "content": "y" * 3000} for id in sent])
    outcomes = follow("wait_for_all", correlation_id="scan")
    assert [(o["commitment"]["id"], o["reply"]["content"]) for o in outcomes] == [(id, "y" * 3000) for id in sent]


def test_a_large_directory_is_paged(site, planner):
    tags = [f"{number}".ljust(100, "t") for number in range(100)]
    names = [site.enrol(name, *tags).name for name in ("a", "B", "c", "D", "e")]
    seen, page = [], call(planner, "list_agents")
    while "note" in page:
        seen += page["results"]
        page = call(planner, "list_agents", after=re.search("after='(.*)'", page["note"])[1])
    assert [agent["name"] for agent in seen + page["results"]] == [*names, "planner"]

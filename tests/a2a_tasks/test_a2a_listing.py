import json

import pytest

from tests.support.a2a import Remote, link, state, texts
from tests.support.site import ok


def ids(page):
    return [task["id"] for task in page["tasks"]]


def test_each_filter_finds_exactly_the_tasks_in_that_state(remote, engineer, reviewer, clock):
    names = "open taken handed asked answered done declined failed cancelled"
    tasks = {name: remote.send(name) for name in names.split()}
    expired = remote.send(metadata={"deadline": 60})
    engineer.reply("STATUS", link(tasks["taken"]))
    engineer.reply("HANDOFF", link(tasks["handed"]), target="reviewer")
    for name in ("asked", "answered"):
        engineer.reply("STATUS", link(tasks[name]))
        engineer.query(commitment_id=int(tasks[name]["id"]))
    remote.send("4", taskId=tasks["answered"]["id"])
    for name, reply in {"done": "DONE", "declined": "DECLINE", "failed": "FAILURE"}.items():
        engineer.reply(reply, link(tasks[name]))
    remote.call("CancelTask", id=tasks["cancelled"]["id"])
    clock(minutes=2)
    remote.get(expired)

    every = remote.list()["tasks"]
    counts = {"SUBMITTED": 1, "WORKING": 3, "INPUT_REQUIRED": 1, "COMPLETED": 1, "REJECTED": 1, "FAILED": 2}
    for wanted, count in (counts | {"CANCELED": 1, "AUTH_REQUIRED": 0}).items():
        page = remote.list(status=f"TASK_STATE_{wanted}")
        assert page["tasks"] == [task for task in every if state(task) == wanted]
        assert page["totalSize"] == count


def test_pages_run_from_the_latest_change_back(remote, engineer):
    a, b, c, d, e = (remote.send(contextId="scan") for _ in range(5))
    remote.send()
    engineer.query(commitment_id=int(c["id"]))
    engineer.reply("DONE", link(b))
    engineer.reply("STATUS", link(a))
    remote.send("4", taskId=c["id"])

    pages = [remote.list(contextId="scan", pageSize=2)]
    while token := pages[-1]["nextPageToken"]:
        pages.append(remote.list(contextId="scan", pageSize=2, pageToken=token))
    assert [ids(page) for page in pages] == [[c["id"], a["id"]], [b["id"], e["id"]], [d["id"]]]
    assert {(page["pageSize"], page["totalSize"]) for page in pages} == {(2, 5)}
    times = [task["status"]["timestamp"] for page in pages for task in page["tasks"]]
    assert times == sorted(times, reverse=True)
    assert ids(remote.list(statusTimestampAfter=times[2])) == [c["id"], a["id"], b["id"]]
    assert remote.list(statusTimestampAfter="2999-01-01T00:00:00Z") == {
        "tasks": [], "nextPageToken": "", "pageSize": 50, "totalSize": 0,
    }  # fmt: skip


def test_artifacts_and_history_come_only_when_asked_for(remote, engineer):
    remote.send("Open")
    engineer.reply("DONE", link(remote.send("Closed")), "Result")
    assert not any({"artifacts", "history"} & task.keys() for task in remote.list()["tasks"])
    closed, open = remote.list(includeArtifacts=True, historyLength=1)["tasks"]
    assert (texts(closed["artifacts"]), texts(closed["history"]), open["artifacts"]) == (["Result"], ["Closed"], [])


def test_an_agent_lists_its_own_tasks_and_the_site_all(remote, planner, reviewer):
    mine, theirs = remote.send(), Remote(planner, "reviewer").send()
    assert ids(Remote(planner, "Engineer").list()) == [mine["id"]]
    assert ids(Remote(planner, "").list()) == [theirs["id"], mine["id"]]


def test_a_page_of_large_results_stops_early_and_skips_none(remote, engineer):
    sent = [remote.send() for _ in range(11)]
    for task in sent:
        engineer.reply("DONE", link(task), "x" * 1_000_000)
    first = remote.list(includeArtifacts=True)
    rest = remote.list(includeArtifacts=True, pageToken=first["nextPageToken"])
    assert len(first["tasks"]) == 9
    assert ids(first) + ids(rest) == [task["id"] for task in reversed(sent)]


@pytest.mark.parametrize(
    "params",
    [
        {"pageSize": 0}, {"pageSize": 101}, {"pageSize": "many"}, {"pageToken": "nonsense"}, {"historyLength": -1},
        {"status": "TASK_STATE_BUSY"}, {"status": 99}, {"status": 1e999},
        {"status": ["a"]}, {"statusTimestampAfter": "yesterday"},
        {"statusTimestampAfter": "0001-01-01T00:00:00+14:00"}, {"contextId": "a\x00"}, {"historyLength": 1e999},
    ],
    ids=ascii,
)  # fmt: skip
def test_a_bad_filter_is_refused(remote, params):
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ListTasks", "params": params})
    assert ok(remote.post(body.replace("Infinity", "1e999999999")))["error"]["code"] == -32602

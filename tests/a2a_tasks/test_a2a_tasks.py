from datetime import datetime, timedelta

import pytest

from commitments import sweeps
from messaging import limits
from tests.support.a2a import Remote, link, message, state, texts
from tests.support.site import eventually, ok

NOT_FOUND, NOT_CANCELABLE, UNSUPPORTED, INVALID_PARAMS = -32001, -32002, -32004, -32602


def test_a_message_is_a_command(remote, planner, engineer):
    ok(planner.post("/channels", name="claims"))
    metadata = {"deadline": "PT5M", "channel": "claims", "trace": 1}
    task = remote.send(contextId="claim-7", messageId="m-1", metadata=metadata, referenceTaskIds=["3"])
    [job] = engineer.claim()
    request, commitment = job["request"], job["commitment"]
    assert (request["type"], request["content"], request["data"]) == ("COMMAND", "Read page 4", None)
    assert (commitment["id"], commitment["correlation_id"]) == (int(task["id"]), "claim-7")
    assert commitment["channel"] == task["metadata"]["channel"] == "claims"
    due, sent = map(datetime.fromisoformat, (task["metadata"]["deadline"], request["created_at"]))
    assert due - sent == timedelta(minutes=5)
    [said] = task["history"]
    assert (said["messageId"], said["metadata"], said["referenceTaskIds"]) == ("m-1", metadata, ["3"])
    assert request["telemetry"]["a2a"]["metadata"] == metadata


@pytest.mark.parametrize(("reply", "ending"), [("DONE", "COMPLETED"), ("DECLINE", "REJECTED"), ("FAILURE", "FAILED")])
def test_a_reply_ends_the_task_for_good(remote, engineer, reply, ending):
    task = remote.send()
    assert state(task) == "SUBMITTED"
    engineer.claim()
    assert state(remote.get(task)) == "WORKING"
    engineer.reply(reply, link(task), "Because")
    ended = remote.get(task)
    assert state(ended) == ending
    assert texts(ended.get("artifacts") or [ended["status"]["message"]]) == ["Because"]
    assert ("artifacts" in ended) == (reply == "DONE")

    engineer.reply("DONE", link(task), "Too late")
    assert remote.error("SendMessage", message=message(taskId=task["id"]))["code"] == UNSUPPORTED
    assert remote.error("SendStreamingMessage", message=message(taskId=task["id"]))["code"] == UNSUPPORTED
    assert remote.error("SubscribeToTask", id=task["id"])["code"] == UNSUPPORTED
    assert remote.error("CancelTask", id=task["id"])["code"] == NOT_CANCELABLE
    again = remote.get(task)
    assert [again[key] for key in ("status", "history")] == [ended[key] for key in ("status", "history")]


def test_a_reply_with_nothing_in_it_makes_no_artifact(remote, engineer):
    task = remote.send()
    engineer.reply("DONE", link(task), None)
    assert state(remote.get(task)) == "COMPLETED" and "artifacts" not in remote.get(task)


def test_the_deadline_fails_a_task_with_no_sweep(remote, clock):
    read, listed = (remote.send(metadata={"deadline": 60}) for _ in range(2))
    clock(minutes=2)
    failed = remote.get(read)
    assert (state(failed), failed["metadata"]["resolution"]) == ("FAILED", "deadline")
    assert texts([failed["status"]["message"]]) == ["The deadline has passed."]
    assert {task["id"]: state(task) for task in remote.list()["tasks"]}[listed["id"]] == "FAILED"


def test_a_lapsed_lease_leaves_the_task_working(planner, engineer, clock):
    pool = Remote(planner, "capability:ocr")
    task = pool.send()
    engineer.claim(lease=1)
    eventually(lambda: clock(seconds=2) or sweeps.sweep() or engineer.commitment(link(task))["state"] == "DELEGATED")
    assert state(pool.get(task)) == "WORKING"


def test_a_blocking_send_outlasts_the_longest_wait(site, remote, engineer, monkeypatch):
    monkeypatch.setattr(limits, "WAIT_SECONDS", 0.01)
    sending = site.later(remote.call, "SendMessage", message=message())
    [job] = eventually(engineer.claim)
    with pytest.raises(TimeoutError):
        sending.result(0.2)
    engineer.reply("DONE", job["commitment"])
    assert state(sending.result()["task"]) == "COMPLETED"


def test_a_blocking_send_returns_what_get_task_does(site, remote, engineer, reviewer):
    sending = site.later(remote.call, "SendMessage", message=message())
    [job] = engineer.claim(wait=30)
    child = engineer.reply("HANDOFF", job["commitment"], "In French", target="reviewer")["commitment"]
    reviewer.reply("STATUS", child, "Halfway")
    reviewer.reply("DONE", child)
    task = sending.result()["task"]
    assert task == remote.get(task)
    assert texts(task["history"]) == ["Read page 4", "In French", "Halfway"]


def test_the_next_message_answers_the_oldest_question_and_otherwise_nudges(remote, engineer):
    task = remote.send()
    engineer.claim()
    first, second = (engineer.query(content=text, commitment_id=int(task["id"])) for text in ("Which?", "When?"))
    assert texts([remote.get(task)["status"]["message"]]) == ["Which?"]
    answered = remote.send("4", taskId=task["id"])
    assert (state(answered), answered["contextId"]) == ("INPUT_REQUIRED", task["contextId"])
    assert texts([answered["status"]["message"]]) == ["When?"]
    assert state(remote.send("Now", taskId=task["id"], contextId=task["contextId"])) == "WORKING"
    assert [engineer.outcome(question)["reply"]["content"] for question in (first, second)] == ["4", "Now"]

    nudged = remote.send("Any news?", taskId=task["id"])
    assert [engineer.inbox()[-1][key] for key in ("type", "content", "advisories")] == ["STATUS", "Any news?", []]
    assert texts(nudged["history"]) == ["Read page 4", "Which?", "When?", "4", "Now", "Any news?"]
    assert [said["role"][5:] for said in nudged["history"]] == ["USER", "AGENT", "AGENT", "USER", "USER", "USER"]
    assert remote.error("SendMessage", message=message(taskId=task["id"], contextId="other"))["code"] == INVALID_PARAMS


def test_history_length(remote, engineer):
    task = remote.send("0")
    for step in "123":
        engineer.reply("STATUS", link(task), step)
    engineer.reply("EVENT", link(task), "tokens")
    assert texts(remote.get(task)["history"]) == ["0", "1", "2", "3"]
    assert texts(remote.get(task, historyLength=2)["history"]) == ["2", "3"]
    assert "history" not in remote.get(task, historyLength=0)
    assert texts([remote.get(task, historyLength=0)["status"]["message"]]) == ["3"]
    assert remote.error("GetTask", id=task["id"], historyLength=-1)["code"] == INVALID_PARAMS
    at_once = {"returnImmediately": True, "historyLength": 0}
    assert "history" not in remote.call("SendMessage", message=message(), configuration=at_once)["task"]


def test_a_repeated_message_id_gives_the_same_task(site, remote, planner, engineer):
    sends = [site.later(remote.send, messageId="once") for _ in range(10)]
    [id] = {sending.result()["id"] for sending in sends}
    conflict = remote.error("SendMessage", message=message("Something else", messageId="once"))
    assert (conflict["code"], conflict["data"][0]["metadata"]) == (INVALID_PARAMS, {"code": "idempotency_conflict"})

    remote.send("Hurry", messageId="nudge", taskId=id)
    engineer.query(commitment_id=int(id))
    assert state(remote.send("Hurry", messageId="nudge", taskId=id)) == "INPUT_REQUIRED"
    remote.send("4", messageId="answer", taskId=id)
    engineer.reply("DONE", {"id": int(id)})
    assert state(remote.send("4", messageId="answer", taskId=id)) == "COMPLETED"
    stored = [said["type"] for said in ok(planner.get("/messages"))["results"]]
    assert stored == ["COMMAND", "STATUS", "QUERY", "RESPONSE", "DONE"]


def test_only_its_requester_finds_a_task(remote, root, planner, engineer, reviewer):
    task = remote.send()
    child = engineer.reply("HANDOFF", link(task), target="reviewer")["commitment"]
    strangers = [Remote(caller, "engineer") for caller in (root, engineer, reviewer)] + [Remote(planner, "reviewer")]
    for other in strangers:
        for method in ("GetTask", "CancelTask", "SubscribeToTask"):
            assert other.error(method, id=task["id"])["code"] == NOT_FOUND
        assert other.error("SendMessage", message=message(taskId=task["id"]))["code"] == NOT_FOUND
        assert other.list()["totalSize"] == 0
    assert remote.error("GetTask", id=str(child["id"]))["code"] == NOT_FOUND
    assert state(Remote(planner, "ENGINEER").get(task)) == state(Remote(planner, "").get(task)) == "WORKING"
    assert state(remote.call("CancelTask", id=task["id"])) == "CANCELED"
    assert reviewer.commitment(child)["resolution"] == "cancelled"


def test_what_is_in_a_private_channel_does_not_exist(remote, planner, engineer):
    ok(engineer.post("/channels", name="legal", private=True, members=["planner"]))
    secret, plain = remote.send(metadata={"channel": "legal"}), remote.send()
    engineer.reply("STATUS", link(plain), "Working")
    engineer.reply("STATUS", link(plain), "Privileged", channel="legal")
    engineer.query(commitment_id=int(plain["id"]), channel="legal")
    ok(engineer.patch("/channels/legal", members=["engineer"]))
    assert remote.error("GetTask", id=secret["id"])["code"] == NOT_FOUND
    assert texts(remote.get(plain)["history"]) == ["Read page 4", "Working"]
    assert remote.list(status="TASK_STATE_WORKING", historyLength=9)["tasks"] == [remote.get(plain)]
    assert remote.list()["totalSize"] == 1


def test_settings_in_metadata_are_read_however_they_are_spelled(remote, planner, engineer):
    ok(planner.post("/channels", name="board", private=True, members=["engineer"]))
    job = engineer.commitment(link(remote.send(metadata={"Channel": "board", "DEADLINE": "PT5M"})))
    assert job["channel"] == "board" and job["expires_at"]


def test_a_misspelt_task_id_does_not_start_a_second_task(remote):
    task = remote.send()
    error = remote.error("SendMessage", message=message(taskID=task["id"]))
    assert error["code"] == INVALID_PARAMS and "taskId" in error["message"]
    assert remote.list()["totalSize"] == 1

from messaging.directory import KEY_PREFIX_CHARS
from messaging.live.presence import presence
from messaging.live.wakeups import wakeups
from qhorus_site.a2a import streams
from tests.support.a2a import link, message, state
from tests.support.site import eventually, ok, refused


def told(event):
    if "artifactUpdate" in event:
        return event["artifactUpdate"]["artifact"]["parts"][0]["text"]
    update = event["statusUpdate"]
    said = update["status"].get("message")
    return state(update), update["metadata"]["sender"], said and said["parts"][0]["text"]


def test_every_subscriber_gets_the_same_events_in_order(remote, engineer, reviewer):
    task = remote.send()
    with remote.stream("SubscribeToTask", id=task["id"]) as one, remote.stream("SubscribeToTask", id=task["id"]) as two:
        with remote.stream("SubscribeToTask", id=task["id"]) as dropped:
            assert next(one) == next(two) == next(dropped) == {"task": task}
        engineer.claim()
        remote.send("Hurry", taskId=task["id"])
        engineer.query(commitment_id=int(task["id"]))
        remote.send("4", taskId=task["id"])
        engineer.query(content="Which language?", commitment_id=int(task["id"]))
        child = engineer.reply("HANDOFF", link(task), "It is in French", target="reviewer")["commitment"]
        reviewer.reply("STATUS", child, "Halfway")
        reviewer.reply("DONE", child, "Total: 12")
        events = list(one)
        assert events == list(two)
    assert [told(event) for event in events] == [
        ("WORKING", "engineer", None),
        ("INPUT_REQUIRED", "engineer", "Which page?"),
        ("WORKING", "planner", None),
        ("INPUT_REQUIRED", "engineer", "Which language?"),
        ("WORKING", "engineer", "It is in French"),
        ("WORKING", "system", "The question was withdrawn, because the commitment that it asks about has closed."),
        ("WORKING", "reviewer", "Halfway"),
        "Total: 12",
        ("COMPLETED", "reviewer", None),
    ]


def test_a_repeated_send_streams_the_task_as_it_stands(remote, engineer):
    task = remote.send(messageId="once")
    engineer.reply("DONE", link(task))
    with remote.stream("SendStreamingMessage", message=message(messageId="once")) as events:
        assert list(events) == [{"task": remote.get(task)}]


def test_a_stream_ends_at_the_deadline_with_no_sweep(remote):
    with remote.stream("SendStreamingMessage", message=message(metadata={"deadline": 0.3})) as events:
        assert [told(event) for event in list(events)[1:]] == [("FAILED", "system", "The deadline has passed.")]


def test_a_quiet_stream_is_kept_alive_and_a_dropped_one_is_freed(remote, monkeypatch):
    monkeypatch.setattr(streams, "KEEP_ALIVE_SECONDS", 0.05)
    body = {"jsonrpc": "2.0", "id": 1, "method": "SendStreamingMessage", "params": {"message": message()}}
    with remote.http.stream("POST", remote.path, json=body, headers=remote.headers) as response:
        lines = response.iter_lines()
        assert ": keep-alive" in lines
        assert presence._waits["planner"] == 1
    eventually(lambda: presence._waits["planner"] == 0)


def test_a_revoked_key_ends_a_stream_and_gets_401_on_a_blocking_send(site, remote, root, planner):
    blocked = site.later(remote.attempt, "SendMessage", message=message())
    with remote.stream("SendStreamingMessage", message=message()) as events:
        eventually(lambda: presence._waits["planner"] == 2)
        ok(root.delete(f"/agents/planner/keys/{planner.key[:KEY_PREFIX_CHARS]}"))
        _task, last = events
    assert last["error"]["data"][0]["metadata"] == {"code": "not_authenticated"}
    refused(blocked.result(), 401, "not_authenticated")


def test_a_stopping_server_tells_its_callers_that_the_task_goes_on(site, server, remote):
    blocked = site.later(remote.attempt, "SendMessage", message=message())
    with remote.stream("SendStreamingMessage", message=message()) as events:
        eventually(lambda: presence._waits["planner"] == 2)
        server.portal.call(wakeups.close)
        _task, last = events
    assert "goes on" in last["error"]["message"]
    assert "goes on" in refused(blocked.result(), 503, "unavailable")

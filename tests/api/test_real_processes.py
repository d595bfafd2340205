"""Qhorus as it is deployed: `manage.py` processes that start, share one database, stop and get killed."""

import os
import re
import signal
import stat
from contextlib import suppress
from itertools import count

import httpx
import pytest

from tests.support.audit import audit, read_on
from tests.support.processes import MANAGE
from tests.support.scenes import batch, listed, pick
from tests.support.site import Agent, eventually, ok


def staffed(served):
    """An admin agent, a requester and a worker."""
    root = served.enrol("root", admin=True)
    others = (ok(root.post("/agents", name=name)) for name in ("planner", "engineer"))
    return root, *(Agent(served, agent["name"], agent["key"]) for agent in others)


def on(served, agent):
    return Agent(served, agent.name, agent.key)


def until_waiting(root, agent):
    """An agent with a wait open is seen anew at every look."""

    def last_seen():
        return next(row["last_seen_at"] for row in listed(root, "/agents") if row["name"] == agent.name)

    eventually(lambda: len({last_seen() for _ in range(4)} - {None}) == 4)


def group_is_gone(process):
    try:
        os.killpg(process.pid, 0)
    except ProcessLookupError:
        return True


def test_a_first_start_sets_the_site_up_and_real_beat_expires_a_deadline(deployment):
    served = deployment.serve()

    greeting = served.log.read_text()
    assert f"{served.url}/admin/" in greeting and "create_agent" in greeting
    [password] = re.findall(r"password (\S+)", greeting)
    data = deployment.folder / "data"
    assert [path for path in (data, *data.rglob("*")) if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)] == []

    _, planner, _ = staffed(served)
    job = planner.command("engineer", deadline=0.5)
    # Reading an inbox expires nothing, so only beat can have sent this.
    [notice] = eventually(lambda: planner.inbox(wait=20), seconds=60)
    assert pick(notice, "notice", "commitment_id") == ("expired", job["id"])

    served.kill()
    again = deployment.serve().log.read_text()
    assert password not in again and "Sign in" not in again


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
def test_a_stop_answers_the_waiters_and_leaves_nothing_running(deployment, stop):
    served = deployment.serve()
    root, planner, engineer = staffed(served)
    job = root.command("staff")
    outcome, claim = served.later(planner.outcome, job, wait=300), served.later(engineer.claim, wait=300)
    until_waiting(root, planner)
    until_waiting(root, engineer)

    # Ctrl-C reaches the whole process group, and a supervisor signals only the parent.
    (os.killpg if stop == signal.SIGINT else os.kill)(served.process.pid, stop)

    assert (outcome.result()["status"], claim.result()) == ("pending", [])
    assert served.process.wait(60) == 0
    eventually(lambda: group_is_gone(served.process))
    assert "Traceback" not in served.log.read_text()


def test_after_kill_9_under_load_all_that_was_acknowledged_is_there_once_and_the_other_server_goes_on(deployment):
    doomed, survivor = deployment.serve(), deployment.serve()
    root, planner, engineer = staffed(doomed)
    root = on(survivor, root)
    acknowledged, numbers = [], count()

    def keep_sending():
        """Returns the send that got no answer."""
        with suppress(httpx.TransportError):
            while True:
                key = f"job-{next(numbers)}"
                send = {"type": "COMMAND", "content": key, "target": "engineer", "idempotency_key": key}
                acknowledged.append(sent := ok(planner.post("/messages", **send), 201))
                acknowledged.append(engineer.reply("DONE", sent["commitment"], f"{key} done"))
        return send

    job = planner.command("engineer")
    waiting = survivor.later(on(survivor, planner).outcome, job, wait=25)
    until_waiting(root, planner)
    engineer.reply("DONE", job, "From the other server")
    assert waiting.result(timeout=20)["reply"]["content"] == "From the other server"

    senders = [doomed.later(keep_sending) for _ in range(16)]
    eventually(lambda: len(acknowledged) > 300, seconds=60)
    doomed.kill()
    unanswered = [sender.result() for sender in senders]

    restarted = deployment.serve()
    assert {sent["status"] for sent in batch(on(restarted, planner), *unanswered)} <= {200, 201}
    messages, commitments = audit(root)
    for sent in acknowledged:
        assert messages[sent["message"]["id"]] == sent["message"]
        assert commitments[sent["commitment"]["id"]]["state"] in (sent["commitment"]["state"], "FULFILLED")
    texts = [message["content"] for message in messages.values()]
    assert len(texts) == len(set(texts))


def test_fifty_writers_two_workers_beat_and_a_command_share_one_database(deployment):
    served = deployment.serve("--workers=2")
    root, planner, engineer = staffed(served)
    commands = served.later(lambda: [served.enrol(f"latecomer-{n}") for n in range(2)])

    def keep_working():
        while not commands.done():
            planner.query("staff", deadline=0.01)
            job = planner.command("engineer")
            [claimed] = engineer.claim(wait=25)
            engineer.reply("DONE", claimed["commitment"], str(claimed["request"]["id"]))
            assert planner.outcome(job, wait=25)["reply"]["content"] == str(job["id"])

    for writer in [served.later(keep_working) for _ in range(50)]:
        writer.result()

    assert all(ok(latecomer.get("/me")) for latecomer in commands.result())
    eventually(lambda: listed(planner, "/waits") == [], seconds=60)
    messages, commitments = audit(root)
    assert {commitment["state"] for commitment in commitments.values()} == {"FULFILLED", "EXPIRED"}
    assert not any(message["advisories"] for message in messages.values())
    assert "Traceback" not in served.log.read_text() and "locked" not in served.log.read_text()


APPEND = """
import pathlib, time
from commitments import gate
from messaging.drafts import Draft
from messaging.parties import Party

pathlib.Path("ready-{name}").touch()
while len(list(pathlib.Path().glob("ready-*"))) < 6:
    time.sleep(0.01)
for _ in range(40):
    gate.carry_out(gate.Send(Party.staff("{name}"), Draft.of("COMMAND", "Go", target="staff")))
"""


def test_six_processes_append_from_empty_with_no_fork(deployment):
    served = deployment.serve()
    appenders = [deployment.spawn([*MANAGE, "shell", "-c", APPEND.format(name=name)]) for name in "abcdef"]
    for process, log in appenders:
        assert process.wait(200) == 0, log.read_text()

    root = served.enrol("root", admin=True)
    assert len(audit(root)[1]) == 6 * 40
    assert read_on(root, "/ledger")[0]["previous_hash"] == "0" * 64
    deployment.manage("verify_ledger")

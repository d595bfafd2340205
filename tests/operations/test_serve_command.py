import signal
import socket
from contextlib import suppress

import psutil
import pytest

from tests.support.processes import free_port
from tests.support.site import eventually, ok


def test_embedded_beat_expires_work_and_sigterm_answers_every_open_call(deployment):
    server = deployment.serve(QHORUS_LOG_LEVEL="info")
    planner, engineer = server.enrol("planner"), server.enrol("engineer")
    late = planner.command(deadline=0.1, correlation_id="case 7")
    eventually(lambda: planner.commitment(late)["state"] == "EXPIRED", seconds=30)
    ok(server.http.get("/readyz"))

    waiting = server.later(planner.post, "/messages?wait=300", type="COMMAND", content="A secret plan")
    claiming = server.later(engineer.claim, wait=300)
    eventually(lambda: ok(planner.get("/waits"))["results"])
    eventually(lambda: all(agent["last_seen_at"] for agent in ok(planner.get("/agents"))["results"]))
    server.process.send_signal(signal.SIGTERM)

    assert ok(waiting.result())["outcome"]["status"] == "pending"
    assert claiming.result() == []
    assert server.process.wait(30) == 0
    log = server.log.read_text()
    assert f'agent="planner" correlation_id="case 7" COMMAND {late["id"]} in general' in log
    assert [word for word in ("secret plan", planner.key, "WARNING", "ERROR", "Traceback") if word in log] == []


def test_sigterm_commits_the_writes_that_are_queued(deployment):
    server = deployment.serve()
    planner = server.enrol("planner")
    notes = [{"type": "STATUS", "content": "Hi"}] * 500
    calls = [server.later(planner.post, "/messages/batch", messages=notes) for _ in range(4)]
    eventually(lambda: any(call.done() for call in calls), seconds=30)
    server.process.send_signal(signal.SIGTERM)
    assert server.process.wait(30) == 0

    # A call that the server had not begun to read is turned away, and then nothing of it is stored.
    answered = [ok(call.result()) for call in calls if not call.exception()]
    count = "from messaging.models import Message; print(Message.objects.count())"
    assert int(deployment.manage("shell", "--verbosity=0", "-c", count).stdout) == 500 * len(answered) > 0


def test_workers_do_not_outlive_a_supervisor_that_is_killed(deployment):
    server = deployment.serve("--workers=2", TMPDIR=str(deployment.folder))
    children = psutil.Process(server.process.pid).children()
    assert len(children) >= 2
    server.process.kill()

    def gone(child):
        with suppress(psutil.NoSuchProcess):
            return child.status() == psutil.STATUS_ZOMBIE
        return True

    eventually(lambda: all(map(gone, children)), seconds=30)
    socket.create_server(("127.0.0.1", server.port)).close()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://127.0.0.1/qhorus"),
        ("DATABASE_URL", "postgresql://qhorus:hunter2@127.0.0.1:{port}/qhorus"),
        ("CELERY_BROKER_URL", "hunter2"),
        ("QHORUS_PUBLIC_URL", "qhorus.example.com"),
        ("QHORUS_LOG_LEVEL", "loud"),
        ("QHORUS_DATA_DIR", "a-file/data"),
    ],
)
def test_a_bad_setting_is_named_without_a_traceback(deployment, name, value):
    (deployment.folder / "a-file").touch()
    done = deployment.manage("serve", check=False, **{name: value.format(port=free_port())})
    assert done.returncode == 1
    assert name in done.stderr
    assert "Traceback" not in done.stderr
    assert "hunter2" not in done.stderr


def test_a_port_in_use_does_not_waste_the_first_password(deployment):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen" in deployment.manage("serve", f"--port={taken.getsockname()[1]}", check=False).stderr
    assert "with the password" in deployment.serve().log.read_text()

import socket

import pytest

from tests.support.processes import MANAGE, Served, free_port
from tests.support.site import eventually, ok


def test_the_demo_serves_a_new_site_and_can_run_on_it_again(deployment):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    process, log = deployment.spawn([*MANAGE, "demo", "--serve", f"--url={url}"])
    # Its server is in a process group of its own, and a plain kill would leave that running.
    deployment.callback(process.wait, 60)
    deployment.callback(process.terminate)
    eventually(lambda: "The admin is at" in log.read_text() or process.poll() is not None, 200)
    told = log.read_text()
    for words in ("as attempt 2", "input_required", "wrong_resolution_type", "alerts CONTEXT_PRESSURE", "4,800"):
        assert words in told, told
    assert "alerts CONVERSATION_STALL" in told

    assert deployment.manage("demo", f"--url={url}").stdout.endswith(f"The admin is at {url}/admin/\n")

    root = deployment.enter_context(Served(deployment, port, process, log)).enrol("root", admin=True)
    left = ok(root.get("/commitments", state="OPEN,ACKNOWLEDGED"))["results"]
    assert [(c["target"], c["state"]) for c in left] == [("staff", "OPEN"), ("demo-plumber", "ACKNOWLEDGED")]
    assert [agent["name"] for agent in ok(root.get("/agents"))["results"] if agent["keys"]] == ["root"]

    process.terminate()
    assert process.wait(60) == 0
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


def test_the_demo_says_when_no_site_answers(deployment):
    done = deployment.manage("demo", f"--url=http://127.0.0.1:{free_port()}", check=False)
    assert (done.returncode, "No site answers" in done.stderr) == (1, True)

import json
from socket import create_connection
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from messaging import limits
from tests.support.scenes import nothing_stored, open_waits
from tests.support.site import eventually, ok, refused


def socket(agent, path="/api/v1/socket", host="127.0.0.1"):
    """`host` is only for the header."""
    loopback = create_connection(("127.0.0.1", urlsplit(agent.site.url).port))
    return connect(f"ws://{host}{path}", sock=loopback, additional_headers={"Authorization": f"Bearer {agent.key}"})


def ask(open_socket, number, path, **body):
    open_socket.send(f"{number} {path}\n{json.dumps(body)}".encode())


def hear(open_socket):
    head, _, body = open_socket.recv(30).partition(b"\n")
    return *map(int, head.split()), json.loads(body)


def test_calls_are_answered_as_each_ends(planner, engineer):
    with socket(planner) as asking:
        ask(asking, 1, "/messages?wait=30", type="COMMAND", target="engineer", content="Go\nnow")
        ask(asking, 2, "/messages/", type="STATUS", content="Hello")
        assert hear(asking)[:2] == (2, 201)
        [job] = engineer.claim()
        engineer.reply("DONE", job["commitment"])
        number, status, sent = hear(asking)
    assert (number, status, sent["message"]) == (1, 201, job["request"])
    assert sent["outcome"] == planner.outcome(job["commitment"])


@pytest.mark.parametrize("path", ["/messages", "/messages?wait=soon", "/nowhere", "/me", "/inbox/stream", "/agents"])
def test_a_refusal_is_the_one_that_a_request_gets(planner, path):
    response = planner.post(path, name="x")
    with socket(planner) as asking:
        ask(asking, 1, path, name="x")
        assert hear(asking) == (1, response.status_code, response.json())
    assert response.status_code >= 400


def test_a_key_is_needed_to_open_it_and_for_each_call(root, planner):
    with socket(planner) as asking:
        ok(root.patch("/agents/planner", disabled=True))
        ask(asking, 1, "/messages", type="STATUS")
        assert hear(asking)[1] == 401
    with pytest.raises(InvalidStatus, match="403"), socket(planner):
        pass


@pytest.mark.parametrize("options", [{"path": "/admin/"}, {"host": "elsewhere.example"}])
def test_it_is_served_at_one_address(planner, options):
    with pytest.raises(InvalidStatus, match="403"), socket(planner, **options):
        pass


@pytest.mark.parametrize("how", ["the number alone", "closing"])
def test_a_claim_that_was_hung_up_on_takes_nothing(planner, engineer, how):
    with socket(engineer) as working:
        ask(working, 1, "/commitments/claim", wait=60)
        eventually(lambda: open_waits(engineer))
        working.close() if how == "closing" else working.send(b"1")
        eventually(lambda: not open_waits(engineer))
        assert planner.commitment(planner.command("engineer"))["state"] == "OPEN"


@pytest.mark.parametrize(
    "frame, reason",
    [
        ("2 /messages\n{}", "binary"),
        (b"/messages\n{}", "a number"),
        (b"1 /messages\n{}", "not been answered"),
        (b"2 /messages\n{}", "calls not yet answered"),
    ],
)
def test_a_bad_frame_closes_it_with_the_reason(engineer, monkeypatch, frame, reason):
    monkeypatch.setattr(limits, "CALLS_PER_SOCKET", 1)
    with socket(engineer) as working:
        ask(working, 1, "/commitments/claim", wait=60)
        working.send(frame)
        with pytest.raises(ConnectionClosedError, match=reason):
            working.recv(30)


def test_serve_refuses_a_frame_past_the_limit(deployment):
    with socket(deployment.serve().enrol("planner")) as asking:
        ask(asking, 1, "/messages", type="STATUS", content="x" * (limits.FRAME_BYTES - 100))
        assert hear(asking)[1] == 201
        ask(asking, 2, "/messages", type="STATUS", content="x" * limits.FRAME_BYTES)
        with pytest.raises(ConnectionClosedError, match="1009"):
            asking.recv(30)


def test_a_request_that_a_proxy_did_not_upgrade_names_the_cause(planner):
    assert "Upgrade" in refused(planner.get("/socket"), 400, "invalid")


@pytest.mark.parametrize("body", [b'{"lease": 60}', [b'{"lease": 60}']], ids=["whole", "chunked"])
def test_a_body_lost_to_another_upgrade_is_not_taken_for_an_empty_one(planner, engineer, body):
    planner.command("engineer")
    with nothing_stored():
        response = engineer.request(
            "POST", "/commitments/claim", {"Connection": "Upgrade", "Upgrade": "h2c"}, content=body
        )
        assert "HTTP/1.1" in refused(response, 400, "invalid")

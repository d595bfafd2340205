"""The relay passes on no WebSocket, so the tests that use it show the client without one."""

import asyncio

import pytest

import qhorus_client.limits
from messaging import limits
from qhorus_client import UnknownTarget
from qhorus_site.api.socket import Socket
from tests.support.scenes import open_waits
from tests.support.site import eventually


@pytest.fixture
def framed(monkeypatch):
    """The paths of the calls that reached the server as frames."""
    paths, answer = [], Socket._answer

    def note(self, number, call):
        paths.append(call.path.removeprefix("/api/v1"))
        return answer(self, number, call)

    monkeypatch.setattr(Socket, "_answer", note)
    return paths


def until_open(client, framed):
    framed.clear()
    eventually(lambda: client.send("STATUS", "Hello") and framed)
    framed.clear()


def test_small_calls_go_on_the_socket_and_their_answers_may_be_large(q, engineer, framed):
    until_open(q, framed)
    large, small = q.command("engineer", "x" * limits.FRAME_BYTES), q.command("engineer", "Go")
    with pytest.raises(UnknownTarget):
        q.command("nobody", "Go")
    engineer.reply("DONE", {"id": large.id}, "y" * limits.MESSAGE_BYTES)

    assert large.wait().content == "y" * limits.MESSAGE_BYTES
    assert small.cancel().status == "cancelled"
    assert framed == ["/messages", "/messages", "/waits/any"]


def test_a_stopped_worker_hangs_up_on_its_claim(site, q, worker, engineer, framed):
    until_open(worker, framed)
    working = site.later(worker.work, print)
    eventually(lambda: framed and open_waits(engineer))
    worker.stop()
    working.result(30)
    eventually(lambda: not open_waits(engineer))
    assert q.commitment(q.command("engineer", "Go").id).state == "OPEN"


@pytest.mark.parametrize("fault", ["closes", "falls silent"])
def test_a_send_whose_socket_fails_is_stored_once_and_another_opens(q, engineer, framed, monkeypatch, fault):
    until_open(q, framed)

    async def spoil(self, number, call):
        send = self._send
        self._send = lambda _: send({"type": "websocket.close"}) if fault == "closes" else asyncio.sleep(0)
        await answer(self, number, call)

    with monkeypatch.context() as patch:
        answer = Socket._answer
        patch.setattr(Socket, "_answer", spoil)
        patch.setattr(qhorus_client.limits, "SILENT_SECONDS", 0.3)
        request = q.command("engineer", "Go")

    assert framed and [message["id"] for message in engineer.inbox()] == [request.id]
    until_open(q, framed)

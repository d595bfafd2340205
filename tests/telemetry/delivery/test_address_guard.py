"""No test here opens a connection: names resolve as the test says, and sockets only announce what they would do."""

import socket
import sys
from ipaddress import ip_address, ip_network
from unittest.mock import Mock

import pytest

from telemetry.delivery import guard
from tests.support.alerts import deliver, report
from tests.support.site import refused

PUBLIC = "93.184.215.14"


@pytest.fixture
def network(monkeypatch):
    """In couriers' threads, every name resolves to `network.address`, and `network.reached` has what got through."""
    fake, resolve, connect = Mock(reached=[]), socket.getaddrinfo, socket.socket.connect

    def getaddrinfo(host, port, *args, **kwargs):
        if not guard._attempt.get():
            return resolve(host, port, *args, **kwargs)
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (fake.address, port))]

    def announce(sock, address):
        if not guard._attempt.get():
            return connect(sock, address)
        sys.audit("socket.connect", sock, address)
        fake.reached.append(address[0])
        raise ConnectionRefusedError

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    monkeypatch.setattr(socket.socket, "connect", announce)
    return fake


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "224.0.0.1",
        "::1", "::", "fd00::1", "fe80::1", "::ffff:10.1.2.3", "::10.1.2.3", "64:ff9b::a01:203", "2002:a01:203::",
    ],
)  # fmt: skip
def test_an_address_that_is_not_public_needs_the_operators_leave(address, settings):
    assert "QHORUS_ALERT_ALLOWED_NETWORKS" in guard.refusal(ip_address(address))
    settings.QHORUS_ALERT_ALLOWED_NETWORKS = [ip_network("0.0.0.0/0"), ip_network("::/0")]
    assert guard.refusal(ip_address(address)) is None


def test_a_private_host_is_refused_when_it_is_entered(root):
    for url in ("http://10.1.2.3/x", "HTTPS://LocalHost", "http://[::1]:80", "json://10.1.2.3", "gotify://localhost/a"):
        detail = refused(root.post("/watchdogs", condition="FAILURES", destinations=[url]), 400, "invalid")
        assert "private or loopback" in detail


@pytest.mark.parametrize(
    "url", ["https://hooks.example/x", "jsons://hooks.example", "mailto://me:pw@corp.example.com?smtp=mail.example.com"]
)
@pytest.mark.parametrize(
    ("address", "allowed", "passes"),
    [("10.1.2.3", "127.0.0.1", False), ("10.1.2.3", "10.0.0.0/8", True), (PUBLIC, "127.0.0.1", True)],
)
def test_a_name_is_judged_by_the_address_that_is_dialled(
    operator, engineer, network, settings, url, address, allowed, passes
):
    network.address, settings.QHORUS_ALERT_ALLOWED_NETWORKS = address, [ip_network(allowed)]
    operator.change("CONTEXT_PRESSURE", destinations=[url])
    report(engineer, 90)
    operator.wait()
    deliver()
    assert set(network.reached) == ({address} if passes else set())
    assert ("10.1.2.3 is a private" in operator.deliveries()[0]["error"]) != passes


@pytest.mark.parametrize(
    "event", [("subprocess.Popen", "notifier", [], None, None), ("socket.sendto", Mock(family=socket.AF_UNIX), "bus")]
)
def test_this_machines_own_programs_are_out_of_reach_only_during_an_attempt(event):
    with pytest.raises(guard.NotDelivered, match="own programs"), guard.guarded(60):
        sys.audit(*event)
    sys.audit(*event)

"""Keeps deliveries off private addresses, and within their time.

It checks each connection as Python makes it (PEP 578), and not the URL. So one rule covers HTTP, SMTP and whatever else
Apprise speaks, a host given in a URL's query, a redirect, and a name that resolves differently the second time.
"""

import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

from django.conf import settings

from messaging.refusals import Invalid

# These count as global, but are gateways to an IPv4 address that may not be.
TUNNELS = [ip_network(network) for network in ("::/96", "64:ff9b::/96", "64:ff9b:1::/48", "2002::/16")]
WATCHED = frozenset({"socket.connect", "socket.sendto", "subprocess.Popen"})


class NotDelivered(Exception):
    """Its text is shown to staff, so it never holds the destination's URL."""


def refusal(ip: IPv4Address | IPv6Address) -> str | None:
    ip = getattr(ip, "ipv4_mapped", None) or ip
    public = ip.is_global and not ip.is_multicast and not any(ip in tunnel for tunnel in TUNNELS)
    if public or any(ip in network for network in settings.QHORUS_ALERT_ALLOWED_NETWORKS):
        return None
    return f"{ip} is a private or loopback address. An operator can allow it in QHORUS_ALERT_ALLOWED_NETWORKS."


def check_host(host: str) -> None:
    """Refuses at once what no delivery would get past. Other names are judged when they are resolved."""
    with suppress(ValueError):
        if why := refusal(ip_address("127.0.0.1" if host.lower() == "localhost" else host.strip("[]"))):
            raise Invalid(why)


class Attempt:
    def __init__(self, trusted: bool) -> None:
        self.trusted, self.late = trusted, False
        self.stopped_by: str | None = None
        self.sockets: list[socket.socket] = []

    def check(self, event: str, args: tuple[Any, ...]) -> None:
        if self.late:
            raise TimeoutError
        if not self.trusted and (why := _objection(event, args)):
            self.stopped_by = why
            raise PermissionError(why)
        if event == "socket.connect":
            # A copy, because TLS takes the original over.
            self.sockets.append(socket.fromfd(args[0].fileno(), args[0].family, args[0].type))

    def cut_off(self, seconds: float) -> None:
        """A socket's own time-out starts again with each byte, so a receiver could trickle an answer for ever."""
        self.late, self.stopped_by = True, f"The receiver did not finish within {seconds:g} seconds."
        for held in self.sockets:
            with suppress(OSError):
                held.shutdown(socket.SHUT_RDWR)


def _objection(event: str, args: tuple[Any, ...]) -> str | None:
    if event == "subprocess.Popen" or args[0].family not in (socket.AF_INET, socket.AF_INET6):
        return "The service works through this machine's own programs, which only QHORUS_ALERT_URL may use."
    for *_, (host, *_) in socket.getaddrinfo(args[1][0], None, args[0].family, socket.SOCK_STREAM):
        if why := refusal(ip_address(host)):
            return why
    return None


_attempt: ContextVar[Attempt | None] = ContextVar("attempt", default=None)


@cache
def _listen() -> None:
    """A hook cannot be removed, so it is added only in a process that delivers."""

    def hook(event: str, args: tuple[Any, ...]) -> None:
        if event in WATCHED and (attempt := _attempt.get()):
            attempt.check(event, args)

    sys.addaudithook(hook)


@contextmanager
def guarded(seconds: float, trusted: bool = False) -> Iterator[None]:
    """Applies to this thread alone. A trusted attempt may go anywhere."""
    _listen()
    attempt = Attempt(trusted)
    timer = threading.Timer(seconds, attempt.cut_off, [seconds])
    timer.daemon = True
    timer.start()
    token = _attempt.set(attempt)
    try:
        yield
    except Exception:
        # Libraries turn the guard's error into their own, which does not say why.
        if attempt.stopped_by:
            raise NotDelivered(attempt.stopped_by) from None
        raise
    finally:
        _attempt.reset(token)
        timer.cancel()
        for held in attempt.sockets:
            held.close()

"""The site that the story runs on."""

import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

from django.core.management import CommandError


def answers(url: str) -> bool:
    try:
        # With no proxy, as the client connects.
        with build_opener(ProxyHandler({})).open(f"{url}/healthz", timeout=10):
            return True
    except (OSError, HTTPException):
        return False


@contextmanager
def started(url: str) -> Iterator[subprocess.Popen[bytes]]:
    """Runs `serve` at this address until the block ends."""
    address = urlsplit(url)
    command = [sys.executable, sys.argv[0], "serve", f"--host={address.hostname}", f"--port={address.port or 80}"]
    # Exiting by exception stops the server too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    # Out of the terminal's reach: it would take Ctrl-C and then our own signal as an order to stop at once.
    with subprocess.Popen(command, process_group=0) as server:
        signal.signal(signal.SIGHUP, lambda *_: sys.exit(0))
        try:
            while not answers(url):
                if server.poll() is not None:
                    raise CommandError("The server did not start. Give --url another address, with a free port.")
                time.sleep(0.1)
            yield server
        finally:
            server.terminate()

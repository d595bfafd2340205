import os
import resource
import signal
import socket
import sys
import tempfile
from contextlib import nullcontext, suppress
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from uvicorn.supervisors import Multiprocess

from messaging import limits
from qhorus_site import startup
from qhorus_site.beat import seed_schedule
from qhorus_site.embedded import celery_running


class Command(BaseCommand):
    help = "Migrates, then serves the API and the admin. With no broker set, it runs Celery's worker and beat too."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--workers", type=int, default=1, help="server processes")

    def handle(self, host: str, port: int, workers: int, **_: Any) -> None:
        if workers < 1:
            raise CommandError("--workers must be 1 or more.")
        # uvicorn raises the signal again once it has stopped. Exiting by exception lets Celery stop too.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: sys.exit(0))
        _allow_many_connections()
        with startup.migrated():
            seed_schedule()
            listener = _listen(host, port)
            self._greet(host, listener.getsockname()[1], startup.create_first_user())
        config = uvicorn.Config(
            "qhorus_site.asgi:application",
            workers=workers,
            lifespan="on",
            ws="websockets-sansio",
            ws_max_size=limits.FRAME_BYTES,
            ws_per_message_deflate=False,
            log_config=None,
            access_log=False,
            server_header=False,
            # Longer than the idle time-outs of common clients and proxies, so that they hang up first.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=10,
            # A worker that is slow under load is not dead, and killing it would drop its calls.
            timeout_worker_healthcheck=30,
        )
        with celery_running() if settings.CELERY_BROKER_URL == settings.EMBEDDED_BROKER else nullcontext():
            if workers > 1:
                # Where the workers pool their counts, so that any of them can answer /metrics for all.
                with tempfile.TemporaryDirectory(prefix="qhorus-metrics-") as os.environ["PROMETHEUS_MULTIPROC_DIR"]:
                    Multiprocess(config, sockets=[listener]).run()
            else:
                uvicorn.Server(config).run([listener])

    def _greet(self, host: str, port: int, sign_in: str | None) -> None:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        url = settings.QHORUS_PUBLIC_URL or f"http://{f'[{host}]' if ':' in host else host}:{port}"
        startup.remember_address(url)
        lines = [f"Qhorus is serving at {url}", f"  Admin     {url}/admin/", f"  API docs  {url}/api/docs"]
        if sign_in:
            program = f"{sys.executable} {sys.argv[0]}" if sys.argv[0].endswith(".py") else sys.argv[0]
            lines += [
                sign_in,
                "Next, in another terminal, enrol an agent and call the API with its key:",
                f"  KEY=$({program} create_agent planner)",
                f'  curl -H "Authorization: Bearer $KEY" {url}/api/v1/me',
            ]
        self.stdout.write("\n".join(lines))
        self.stdout.flush()


def _allow_many_connections() -> None:
    """Each open wait is a socket, and the usual limit of 1,024 files is less than one agent may have."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS has a ceiling that it does not report
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (max(soft, 65_536 if hard == resource.RLIM_INFINITY else hard), hard)
        )


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {host}:{port}: {error}. Choose another with --host or --port.") from None

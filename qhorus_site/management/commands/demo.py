import os
import re
from contextlib import nullcontext, suppress
from importlib.util import find_spec
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser

from messaging.refusals import Refusal
from qhorus_site import startup
from qhorus_site.demo import server, stage


class Command(BaseCommand):
    help = "Scripted agents work through an insurance claim on a running site, and leave something for staff."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        default = os.environ.get("QHORUS_URL") or startup.site_url()
        parser.add_argument("--url", default=default, help="where this site answers (%(default)s)")
        parser.add_argument("--serve", action="store_true", help="if it is not running, serve it until Ctrl-C")

    def handle(self, url: str, serve: bool, **_: Any) -> None:
        if not find_spec("qhorus_client"):
            raise CommandError("The demo needs the Python client. In the Qhorus repository: pip install ./client")
        url = url.strip().rstrip("/")
        if not re.fullmatch(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?", url, re.ASCII):
            raise CommandError("--url must be the site's address alone, such as http://127.0.0.1:8000.")
        running = server.answers(url)
        if not (running or (serve and url.startswith("http:"))):
            raise CommandError(f"No site answers at {url}. Start one with `serve`, or give --url or --serve.")
        with suppress(KeyboardInterrupt), nullcontext() if running else server.started(url) as own:
            self._say("")
            self._tell(url)
            if own:
                self._say("\nThe server runs until Ctrl-C. On a new site, the password is above the story.")
            self._say(f"\nThe admin is at {settings.QHORUS_PUBLIC_URL or url}/admin/")
            if own:
                own.wait()

    def _tell(self, url: str) -> None:
        # The server does not depend on the client, so only this command imports it.
        from qhorus_client import NotAuthenticated, QhorusError
        from qhorus_site.demo.story import Story

        with startup.migrated():
            pass
        try:
            with stage.keys() as keys, Story(url, keys, self._say) as story:
                story.tell()
        except NotAuthenticated as error:
            advice = "Does that site use another QHORUS_DATA_DIR or DATABASE_URL?"
            raise CommandError(f"{url} refused the demo's agents: {error} {advice}") from None
        except (QhorusError, Refusal) as error:
            raise CommandError(f"The demo could not go on: {error}") from None

    def _say(self, line: str) -> None:
        self.stdout.write(line)
        self.stdout.flush()

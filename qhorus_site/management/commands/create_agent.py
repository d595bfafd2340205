from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from messaging import agents
from messaging.parties import SYSTEM
from messaging.refusals import Refusal
from qhorus_site import startup
from qhorus_site.mcp.client_config import client_config


class Command(BaseCommand):
    help = "Enrols an agent and prints its key, which is shown only this once."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--capability", action="append", default=[], metavar="TAG", help="may be repeated")
        parser.add_argument("--admin", action="store_true", help="may enrol agents, change channels and read all")

    def handle(self, name: str, capability: list[str], admin: bool, **_: Any) -> None:
        try:
            with startup.migrated():
                agent, key = agents.enrol(SYSTEM, name, capability, admin)
        except Refusal as refusal:
            raise CommandError(refusal.detail) from None
        self.stdout.write(key)
        config = client_config(startup.site_url(), key)
        # `str` leaves it unstyled: Django would print standard error in red.
        self.stderr.write(f"The key is shown only this once. To connect an MCP client as {agent.name}:\n{config}", str)

from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from messaging import agents
from messaging.parties import SYSTEM
from messaging.refusals import Refusal
from qhorus_site import startup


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
                _agent, key = agents.enrol(SYSTEM, name, capability, admin)
        except Refusal as refusal:
            raise CommandError(refusal.detail) from None
        self.stdout.write(key)

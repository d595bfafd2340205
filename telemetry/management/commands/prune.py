from typing import Any

from django.core.management import BaseCommand, CommandParser

from messaging.parties import SYSTEM
from telemetry.management.jobs import long_job
from telemetry.proof import pruning


class Command(BaseCommand):
    help = "Erases for good the text of chains that closed earlier, and of older notes and events."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--before", required=True, metavar="AGE", help=pruning.AGES)
        parser.add_argument("--dry-run", action="store_true", help="only count")

    def handle(self, before: str, dry_run: bool, **_: Any) -> None:
        with long_job("Pruning") as progress:
            cutoff = pruning.cutoff(before)
            count = pruning.prune(SYSTEM, cutoff, dry_run, progress)
        verb = "Would erase" if dry_run else "Erased"
        self.stdout.write(f"{verb} the text of {count:,} message{'s' * (count != 1)} from before {cutoff:%FT%TZ}.")

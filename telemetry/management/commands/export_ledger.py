from typing import Any

from django.core.management import BaseCommand, CommandError

from telemetry.management.jobs import long_job
from telemetry.proof import exports


class Command(BaseCommand):
    help = "Writes the ledger, with its messages' text and its checkpoints, as JSON Lines on standard output."
    requires_system_checks = []

    def handle(self, **_: Any) -> None:
        # Bytes, so that the export is UTF-8 whatever the locale. Closed here, so that a failed write is reported once.
        with long_job("Exporting") as progress:
            try:
                with open(self.stdout.fileno(), "wb", closefd=False) as output:
                    output.writelines(exports.export(progress))
            except OSError as error:
                raise CommandError(f"The export is incomplete: {error.strerror}.") from None

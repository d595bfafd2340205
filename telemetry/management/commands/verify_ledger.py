import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from telemetry.management.jobs import long_job
from telemetry.proof import audit, exports, keys
from telemetry.proof.seals import Seal


class Command(BaseCommand):
    help = "Checks the ledger, its checkpoints, messages and commitments. Exits with 1, naming the first bad position."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        many: dict[str, Any] = {"action": "append", "default": []}
        parser.add_argument(
            "--checkpoint", **many, type=Path, metavar="FILE", help="one kept elsewhere; may be repeated"
        )
        parser.add_argument("--public-key", **many, metavar="KEY", help="trust only this key; may be repeated")
        parser.add_argument(
            "--export", metavar="FILE", help="check this export (- is standard input), not the database"
        )

    def handle(self, checkpoint: list[Path], public_key: list[str], export: str | None, **_: Any) -> None:
        with long_job("Verifying") as progress:
            held, trusted = [Seal.read(path) for path in checkpoint], [keys.parse_public(key) for key in public_key]
            if export is None:
                chain = audit.verify(held, trusted, progress)
            else:
                try:
                    with nullcontext(sys.stdin.buffer) if export == "-" else open(export, "rb") as file:
                        chain = exports.verify(file, held, trusted, progress)
                except OSError as error:
                    raise CommandError(f"The export {export} cannot be read: {error.strerror}.") from None
        self.stdout.write(f"The ledger is sound: {chain.seq:,} entries, ending in {chain.hash}.")
        self.stdout.write(
            f"Checkpoints cover it up to position {chain.signed}." if chain.signed else "It has no checkpoint."
        )
        if export is not None and not (held or trusted):
            self.stdout.write(
                "The keys came from the export itself. To prove its origin, give --public-key or --checkpoint."
            )

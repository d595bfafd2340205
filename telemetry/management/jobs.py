"""What the ledger's commands share."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management import CommandError
from django.db import DatabaseError
from tqdm import tqdm

from messaging.refusals import Refusal
from telemetry.proof.faults import Fault, Progress


@contextmanager
def long_job(name: str) -> Iterator[Progress]:
    """Shows a progress bar if standard error is a terminal, and ends a failure with its cause and status 1."""
    with tqdm(desc=name, unit=" entries", unit_scale=True, disable=None, leave=False) as bar:

        def progress(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        try:
            yield progress
        except (Fault, Refusal) as error:
            raise CommandError(error) from None
        except DatabaseError as error:
            raise CommandError(
                f"The database cannot be used: {error}. Do QHORUS_DATA_DIR and DATABASE_URL name a site that has run?"
            ) from None

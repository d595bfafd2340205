"""Verifications that staff ask for and a worker carries out, and their results."""

import logging
from datetime import UTC, datetime, timedelta

from django.db.models import Q

from messaging.ledger import writing
from messaging.parties import SYSTEM, Party
from messaging.refusals import Refusal
from telemetry.models import Verification
from telemetry.proof import audit, checkpoints
from telemetry.proof.faults import Fault

logger = logging.getLogger(__name__)

SIGN_OF_LIFE = timedelta(seconds=2)
# A worker that has been silent for this long was killed, and another starts again.
ABANDONED = timedelta(minutes=2)


def latest() -> Verification | None:
    return Verification.objects.filter(finished_at__isnull=False).order_by("finished_at", "id").last()


def pending() -> Verification | None:
    return Verification.objects.filter(finished_at__isnull=True).first()


def request(party: Party) -> Verification:
    """Returns at once. While one is waiting or under way, that is the one returned."""
    party.require_admin("verify the ledger")
    with writing() as ledger:
        return pending() or Verification.objects.create(requested_by=party.name, requested_at=ledger.now)


def run_pending() -> None:
    now = datetime.now(UTC)
    free = Verification.objects.filter(Q(progressed_at=None) | Q(progressed_at__lt=now - ABANDONED), finished_at=None)
    if (run := free.first()) is None or not free.filter(id=run.id).update(progressed_at=now):
        return
    run.progressed_at = now

    def progress(done: int, total: int) -> None:
        run.entries = done
        if run.progressed_at and datetime.now(UTC) - run.progressed_at > SIGN_OF_LIFE:
            run.progressed_at = datetime.now(UTC)
            run.save()

    try:
        run.entries = audit.verify(progress=progress).seq
    except (Fault, Refusal) as error:
        _fail(run, error, str(error))
    else:
        run.finished_at = datetime.now(UTC)
        run.save()


def report_unsigned(error: Fault | Refusal) -> None:
    """Makes beat's refusal to sign the latest result, so that staff see it."""
    fault = f"No checkpoint is being signed. {error}"
    if isinstance(error, Fault) and (copy := checkpoints.copy_path()).exists():
        fault += f" If you restored an older backup, move {copy} away."
    if (last := latest()) is None or last.fault != fault:
        _fail(Verification(requested_by=SYSTEM.name, requested_at=datetime.now(UTC)), error, fault)


def _fail(run: Verification, error: Fault | Refusal, fault: str) -> None:
    logger.error("%s", fault)
    run.position = error.position if isinstance(error, Fault) else None
    run.fault, run.finished_at = fault, datetime.now(UTC)
    run.save()

from celery import shared_task

from messaging.refusals import Refusal
from telemetry.proof import checkpoints, scrub, verifications
from telemetry.proof.faults import Fault


@shared_task(name="qhorus.sign_checkpoint", every=10)
def sign_checkpoint() -> None:
    """Signs the ledger's end, if it has grown and continues the last checkpoint."""
    try:
        checkpoints.sign()
    except (Fault, Refusal) as error:
        verifications.report_unsigned(error)


@shared_task(name="qhorus.run_verification", every=5)
def run_verification() -> None:
    """Verifies the ledger, if staff have asked for that."""
    verifications.run_pending()


@shared_task(name="qhorus.scrub_erased_text", every=30)
def scrub_erased_text() -> None:
    """On SQLite, clears erased text out of the write-ahead log, if a long read kept it there."""
    scrub.finish()

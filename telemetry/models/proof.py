from django.db import models

__all__ = ["Checkpoint", "Verification"]


class Checkpoint(models.Model):
    """A signed statement of the ledger's hash at one position. `telemetry.proof.seals` has the format."""

    seq = models.BigIntegerField(primary_key=True)
    hash = models.CharField(max_length=64)
    signed_at = models.DateTimeField()
    key_id = models.CharField(max_length=16)
    public_key = models.CharField(max_length=64)
    signature = models.CharField(max_length=128)

    def __str__(self) -> str:
        return f"Checkpoint at {self.seq}"


class Verification(models.Model):
    """A check of the ledger that is waiting, under way or finished."""

    requested_by = models.TextField()
    requested_at = models.DateTimeField()
    progressed_at = models.DateTimeField(null=True, help_text="The latest sign of life from the worker that has it.")
    finished_at = models.DateTimeField(null=True)
    entries = models.BigIntegerField(default=0, help_text="How many have been checked.")
    position = models.BigIntegerField(null=True, help_text="The first bad position.")
    fault = models.TextField(null=True)

    def __str__(self) -> str:
        if self.fault:
            return self.fault
        if self.finished_at:
            return f"The ledger is sound: {self.entries:,} entries checked."
        return f"Under way: {self.entries:,} entries checked." if self.progressed_at else "Waiting for a worker."

    @property
    def sound(self) -> bool | None:
        """None until it has finished."""
        return None if self.finished_at is None else self.fault is None

from django.db import models
from django.db.models import Q


class Head(models.Model):
    """The ledger's end. Every write locks this one row first, which puts all changes in one order."""

    seq = models.BigIntegerField()
    hash = models.CharField(max_length=64)
    directory_version = models.BigIntegerField(help_text="The position of the latest administrative act.")

    def __str__(self) -> str:
        return f"Head at {self.seq}"


class Entry(models.Model):
    """A message with the changes that it made, or an administrative act. `messaging.hashing` has the format."""

    MESSAGE = "message"

    seq = models.BigIntegerField(primary_key=True)
    format = models.SmallIntegerField()
    previous_hash = models.CharField(max_length=64)
    hash = models.CharField(max_length=64)
    created_at = models.DateTimeField()
    kind = models.TextField()
    actor = models.TextField()
    channel = models.TextField(null=True)
    correlation_id = models.TextField(null=True)
    tool_name = models.TextField(null=True)
    duration_ms = models.FloatField(null=True)
    token_count = models.BigIntegerField(null=True)
    context_window_pct = models.FloatField(null=True)
    # JSON kept as text, because the hash covers its bytes and jsonb would rewrite them.
    details = models.TextField()

    class Meta:
        verbose_name_plural = "entries"
        indexes = [
            models.Index(fields=["actor", "seq"], name="entry_by_actor"),
            models.Index(fields=["channel", "seq"], name="entry_by_channel"),
            models.Index(fields=["created_at"], name="entry_by_time"),
            models.Index(
                fields=["actor", "seq"], name="context_by_actor", condition=Q(context_window_pct__isnull=False)
            ),
            # All that the telemetry report reads.
            models.Index(
                fields=["actor", "channel", "tool_name", "seq", "token_count", "duration_ms", "context_window_pct"],
                name="readings",
                condition=Q(tool_name__isnull=False)
                | Q(duration_ms__isnull=False)
                | Q(token_count__isnull=False)
                | Q(context_window_pct__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return f"Entry {self.seq}"


class Pulse(models.Model):
    """When a recurring job last ran. Beat's own `last_run_at` lags by minutes."""

    name = models.CharField(primary_key=True, max_length=50)
    at = models.DateTimeField()
    since = models.DateTimeField(help_text="When its present unbroken run began.")

    def __str__(self) -> str:
        return self.name

from datetime import UTC, datetime

from django.db import models
from django.db.models import Q
from django.db.models.expressions import RawSQL

from commitments.rules.states import ACTIVE, Resolution, State
from messaging.vocabulary import MessageType

# Spelled with nulls and not with states: SQLite uses a partial index only if it can see the condition in the SQL.
IS_ACTIVE = Q(resolved_at__isnull=True)
IS_OPEN = IS_ACTIVE & Q(acknowledged_at__isnull=True)

# Text is stored only on its message, so that a redaction has one place to erase.
SUMMARY = (
    "(SELECT COALESCE(request.excerpt, request.content) FROM messaging_message request"
    " WHERE request.id = commitments_commitment.chain_id)"
)


class Summarised(models.Manager["Commitment"]):
    def get_queryset(self) -> models.QuerySet["Commitment"]:
        return super().get_queryset().annotate(summary=RawSQL(SUMMARY, (), models.TextField()))  # type: ignore[no-redef]


class Commitment(models.Model):
    """An obligation. Its id is that of the message that opened it, and only the gate changes it."""

    id = models.BigIntegerField(primary_key=True)
    # Names a conversation, so it is not unique. Null matches nothing.
    correlation_id = models.TextField(null=True)
    channel = models.TextField()
    message_type = models.CharField(
        "type", max_length=8, choices=[(t.value, t.value) for t in (MessageType.QUERY, MessageType.COMMAND)]
    )
    state = models.CharField(max_length=12, choices=[(s.value, s.value) for s in State])
    requester = models.TextField()
    target = models.TextField(null=True)
    obligor = models.TextField(null=True)
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True)
    acknowledged_at = models.DateTimeField(null=True)

    parent = models.ForeignKey("self", models.PROTECT, null=True, db_index=False, related_name="children")
    chain_id = models.BigIntegerField()
    depth = models.SmallIntegerField(help_text="Its place in the chain, from 1.")
    delegated_to = models.TextField(null=True)
    handed_by = models.TextField(null=True, help_text="Who made the chain's latest HANDOFF.")
    size = models.IntegerField(help_text="Bytes of the request and its HANDOFFs, which a claim returns.")

    about_id = models.BigIntegerField(null=True, help_text="The chain that this one asks about, or retries.")
    is_question = models.BooleanField(null=True)
    questioned = models.BooleanField(null=True, help_text="Whether a question was asked while this link was active.")

    attempt = models.SmallIntegerField()
    max_attempts = models.SmallIntegerField()
    lease_ms = models.BigIntegerField(null=True)
    lease_expires_at = models.DateTimeField(null=True)
    lapsed = models.JSONField(null=True, help_text="The agents that lost a lease earlier in the chain.")

    resolved_at = models.DateTimeField(null=True)
    resolved_by = models.TextField(null=True)
    resolution = models.CharField(max_length=9, null=True, choices=[(r.value, r.value) for r in Resolution])
    reply_id = models.BigIntegerField(null=True)
    advisories = models.JSONField(null=True)
    version = models.BigIntegerField(help_text="The ledger position of its latest change.")

    # The start of the request, which is read with the row.
    summary: str | None
    objects = Summarised()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["chain_id", "depth"], name="chain_never_forks"),
            models.CheckConstraint(
                condition=(IS_ACTIVE & Q(state__in=sorted(s.value for s in ACTIVE)))
                | (~IS_ACTIVE & ~Q(state__in=sorted(s.value for s in ACTIVE))),
                name="closed_means_resolved",
            ),
        ]
        indexes = [
            models.Index(fields=["correlation_id", "id"], name="commitment_by_conversation"),
            models.Index(fields=["requester", "id"], name="commitment_by_requester"),
            models.Index(fields=["obligor", "id"], name="commitment_by_obligor"),
            models.Index(fields=["channel", "id"], name="commitment_by_channel"),
            models.Index(fields=["state", "id"], name="commitment_by_state"),
            models.Index(fields=["about_id"], name="commitment_by_about", condition=Q(about_id__isnull=False)),
            models.Index(fields=["id"], name="commitment_advised", condition=Q(advisories__isnull=False)),
            models.Index(fields=["id"], name="commitment_queries", condition=Q(message_type="QUERY")),
            # All that the obligations report reads, once for each chain that has ended.
            models.Index(
                fields=[
                    "obligor",
                    "channel",
                    "chain_id",
                    "depth",
                    "state",
                    "resolution",
                    "created_at",
                    "acknowledged_at",
                    "resolved_at",
                ],
                name="chain_ends",
                condition=Q(resolved_at__isnull=False) & ~Q(state="DELEGATED"),
            ),
            # These hold only live work, so they stay small however long the history grows.
            models.Index(fields=["id"], name="active_by_id", condition=IS_ACTIVE),
            models.Index(fields=["target", "id"], name="open_by_target", condition=IS_OPEN),
            models.Index(fields=["obligor", "id"], name="active_by_obligor", condition=IS_ACTIVE),
            models.Index(fields=["requester", "id"], name="active_by_requester", condition=IS_ACTIVE),
            models.Index(fields=["correlation_id", "obligor"], name="active_by_conversation", condition=IS_ACTIVE),
            models.Index(
                fields=["expires_at"], name="active_by_deadline", condition=IS_ACTIVE & Q(expires_at__isnull=False)
            ),
            models.Index(fields=["lease_expires_at"], name="leased", condition=Q(lease_expires_at__isnull=False)),
        ]

    def __str__(self) -> str:
        return f"Commitment {self.id}"

    @property
    def active(self) -> bool:
        return self.state in ACTIVE

    @property
    def overdue(self) -> bool:
        return self.expires_at is not None and self.due_by(datetime.now(UTC))

    def due_by(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at <= now and self.active

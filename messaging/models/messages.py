from typing import Any

from django.db import models
from django.db.models import Q

from messaging.vocabulary import REQUESTS, MessageType

SUMMARY_CHARS = 200


def summary_of(content: str | None, data: str | None) -> str | None:
    text = (content or "").lstrip() or data
    return text and text[:SUMMARY_CHARS]


class Message(models.Model):
    """Its id is its ledger position, so ids rise in commit order."""

    id = models.BigIntegerField(primary_key=True)
    type = models.CharField(max_length=8, choices=[(t.value, t.value) for t in MessageType])
    channel = models.TextField()
    sender = models.TextField()
    target = models.TextField(null=True)
    correlation_id = models.TextField(null=True)
    in_reply_to = models.BigIntegerField(null=True)
    commitment_id = models.BigIntegerField(null=True)
    chain_id = models.BigIntegerField(null=True)
    about_id = models.BigIntegerField(null=True)
    deadline = models.DateTimeField(null=True)
    notice = models.TextField(null=True)
    advisories = models.JSONField(null=True)
    created_at = models.DateTimeField()
    audience = models.TextField(help_text="The inbox addresses that it went to, with spaces between.")
    idempotency_key = models.TextField(null=True)
    # Of the call's fields other than the text, so that it gives nothing away after a redaction.
    fingerprint = models.TextField(null=True)
    size = models.IntegerField(help_text="Bytes of content, data and telemetry.")
    # Redaction erases these. The long ones come last, so that SQLite reads the rest without passing over them.
    salt = models.TextField(null=True)
    excerpt = models.TextField(null=True, help_text="A request's summary, unless that is all of its content.")
    content = models.TextField(null=True)
    data = models.TextField(null=True)
    telemetry = models.TextField(null=True)

    # Not stored: its commitment as this message left it, for waiters in the process that committed it.
    subject: Any = None

    class Meta:
        indexes = [
            models.Index(fields=["channel", "id"], name="message_by_channel"),
            models.Index(fields=["correlation_id", "id"], name="message_by_conversation"),
            models.Index(fields=["chain_id", "id"], name="message_by_chain"),
            # Key first: led by the sender, it tempts PostgreSQL to read all of that sender's keys.
            models.Index(
                fields=["idempotency_key", "sender"], name="message_by_key", condition=Q(idempotency_key__isnull=False)
            ),
        ]

    def __str__(self) -> str:
        return f"{self.type} {self.id}"

    def expected_excerpt(self) -> str | None:
        summary = summary_of(self.content, self.data) if self.type in REQUESTS else None
        return None if summary == self.content else summary

    @property
    def redacted(self) -> bool:
        return self.salt is None


class InboxItem(models.Model):
    """One row for each address that a message concerns, so that an inbox is an index range and not a search."""

    address = models.TextField(help_text="An agent, a capability, or * for everyone.")
    message_id = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["address", "message_id"], name="inbox_by_address")]

    def __str__(self) -> str:
        return f"{self.message_id} for {self.address}"

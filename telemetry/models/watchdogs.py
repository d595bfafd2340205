import base64
import secrets
import uuid
from enum import StrEnum

from django.db import models
from django.db.models import Q

from messaging.db.tables import M
from messaging.refusals import NotFound

__all__ = ["Alert", "AlertState", "Delivery", "DeliveryState", "Silence", "Watchdog"]

# Spelled with nulls, as for commitments, so that SQLite uses the partial indexes.
IS_UNRESOLVED = Q(resolved_at__isnull=True)
IS_PENDING = Q(next_attempt_at__isnull=False)


class AlertState(StrEnum):
    FIRING = "firing"
    ACKNOWLEDGED = "acknowledged"
    RESOLVED = "resolved"


class DeliveryState(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"
    # An inbox or a channel that may not see the subject.
    WITHHELD = "withheld"


def row(model: type[M], id: int) -> M:
    if found := model._default_manager.filter(pk=id).first():
        return found
    raise NotFound(f"There is no {model._meta.verbose_name} {id}.")


def new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


class Watchdog(models.Model):
    condition = models.CharField(max_length=50)
    threshold = models.FloatField(null=True, blank=True)
    channel = models.TextField(null=True, blank=True, help_text="With none, it watches all channels.")
    # URLs hold credentials. What is safe to show comes from `telemetry.delivery.destinations.labels`.
    destinations = models.JSONField(default=list, blank=True)
    secret = models.TextField(default=new_secret, help_text="Signs its webhooks.")
    enabled = models.BooleanField(default=True)
    error = models.TextField(null=True, blank=True, help_text="Why the latest sweep could not evaluate it.")
    created_at = models.DateTimeField()
    version = models.BigIntegerField(help_text="The ledger position of its latest change.")

    def __str__(self) -> str:
        return f"{self.condition} on {self.channel or 'all channels'}"


class Alert(models.Model):
    """One spell of one watchdog's condition, for one subject. It holds nothing that a message said."""

    watchdog = models.ForeignKey(Watchdog, models.SET_NULL, null=True, related_name="alerts")
    condition = models.CharField(max_length=50)
    subject = models.TextField()
    state = models.CharField(max_length=12, choices=[(s.value, s.value) for s in AlertState])
    summary = models.TextField()
    context = models.JSONField()
    fired_at = models.DateTimeField()
    quiet_until = models.DateTimeField(null=True, help_text="It is not announced before this time.")
    announced_at = models.DateTimeField(null=True)
    # The recovery repeats these, so it can go wherever the first announcement went.
    announced = models.JSONField(null=True, help_text="The summary and context as they were announced.")
    acknowledged_at = models.DateTimeField(null=True)
    acknowledged_by = models.TextField(null=True)
    resolved_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["watchdog", "subject"], condition=IS_UNRESOLVED, name="alert_once")
        ]
        indexes = [
            models.Index(fields=["state", "id"], name="alert_by_state"),
            models.Index(fields=["subject", "id"], name="alert_by_subject"),
        ]

    def __str__(self) -> str:
        return f"{self.condition}: {self.subject}"


class Silence(models.Model):
    """Alerts that it covers still show, but are not announced while it lasts."""

    watchdog = models.ForeignKey(Watchdog, models.CASCADE, null=True, blank=True, related_name="silences")
    subject = models.TextField(null=True, blank=True)
    until = models.DateTimeField(db_index=True)
    reason = models.TextField(blank=True)
    created_by = models.TextField()
    created_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Silence {self.pk}"


class Delivery(models.Model):
    """One announcement to one destination. The pending ones are the outbox."""

    alert = models.ForeignKey(Alert, models.CASCADE, related_name="deliveries")
    event = models.CharField(max_length=12, help_text="firing or resolved.")
    destination = models.TextField(help_text="With its credentials left out.")
    state = models.CharField(max_length=9, choices=[(s.value, s.value) for s in DeliveryState])
    attempts = models.SmallIntegerField(default=0)
    error = models.TextField(null=True)
    created_at = models.DateTimeField()
    next_attempt_at = models.DateTimeField(null=True)
    delivered_at = models.DateTimeField(null=True)
    key = models.UUIDField(default=uuid.uuid4, help_text="The same on every attempt: a webhook's id.")
    payload = models.JSONField()
    # Never shown. They are copies, because a delivery can outlive its watchdog.
    address = models.TextField()
    secret = models.TextField()

    class Meta:
        verbose_name_plural = "deliveries"
        indexes = [
            models.Index(fields=["address", "next_attempt_at"], name="outbox", condition=IS_PENDING),
            models.Index(fields=["state", "id"], name="delivery_by_state"),
        ]

    def __str__(self) -> str:
        return f"Delivery {self.pk}"

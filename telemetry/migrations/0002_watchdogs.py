import uuid
from typing import Any

import django.db.models.deletion
from django.db import migrations, models
from django.utils import timezone

import telemetry.models.watchdogs

FIRST_WATCHDOGS = {
    "CONTEXT_PRESSURE": 80,
    "AGENT_STALE": 600,
    "UNACKNOWLEDGED": 600,
    "CONVERSATION_STALL": 1800,
    "QUEUE_DEPTH": 100,
    "FAILURES": 5,
    "APPROVAL_PENDING": 300,
    "CIRCULAR_DELEGATION": None,
    "RUNAWAY_CONVERSATION": 20,
    "LOOP_DETECTED": 3,
}


def create(apps: Any, schema_editor: Any) -> None:
    watchdogs = apps.get_model("telemetry", "Watchdog").objects.using(schema_editor.connection.alias)
    for condition, threshold in FIRST_WATCHDOGS.items():
        watchdogs.create(condition=condition, threshold=threshold, created_at=timezone.now(), version=0)


class Migration(migrations.Migration):
    dependencies = [
        ("telemetry", "0001_proof"),
    ]

    operations = [
        migrations.CreateModel(
            name="Watchdog",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("condition", models.CharField(max_length=50)),
                ("threshold", models.FloatField(blank=True, null=True)),
                ("channel", models.TextField(blank=True, help_text="With none, it watches all channels.", null=True)),
                ("destinations", models.JSONField(blank=True, default=list)),
                (
                    "secret",
                    models.TextField(default=telemetry.models.watchdogs.new_secret, help_text="Signs its webhooks."),
                ),
                ("enabled", models.BooleanField(default=True)),
                (
                    "error",
                    models.TextField(blank=True, help_text="Why the latest sweep could not evaluate it.", null=True),
                ),
                ("created_at", models.DateTimeField()),
                ("version", models.BigIntegerField(help_text="The ledger position of its latest change.")),
            ],
        ),
        migrations.CreateModel(
            name="Silence",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("subject", models.TextField(blank=True, null=True)),
                ("until", models.DateTimeField(db_index=True)),
                ("reason", models.TextField(blank=True)),
                ("created_by", models.TextField()),
                ("created_at", models.DateTimeField()),
                (
                    "watchdog",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="silences",
                        to="telemetry.watchdog",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("condition", models.CharField(max_length=50)),
                ("subject", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[("firing", "firing"), ("acknowledged", "acknowledged"), ("resolved", "resolved")],
                        max_length=12,
                    ),
                ),
                ("summary", models.TextField()),
                ("context", models.JSONField()),
                ("fired_at", models.DateTimeField()),
                ("quiet_until", models.DateTimeField(help_text="It is not announced before this time.", null=True)),
                ("announced_at", models.DateTimeField(null=True)),
                ("announced", models.JSONField(help_text="The summary and context as they were announced.", null=True)),
                ("acknowledged_at", models.DateTimeField(null=True)),
                ("acknowledged_by", models.TextField(null=True)),
                ("resolved_at", models.DateTimeField(null=True)),
                (
                    "watchdog",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="alerts",
                        to="telemetry.watchdog",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("event", models.CharField(help_text="firing or resolved.", max_length=12)),
                ("destination", models.TextField(help_text="With its credentials left out.")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "pending"),
                            ("delivered", "delivered"),
                            ("failed", "failed"),
                            ("withheld", "withheld"),
                        ],
                        max_length=9,
                    ),
                ),
                ("attempts", models.SmallIntegerField(default=0)),
                ("error", models.TextField(null=True)),
                ("created_at", models.DateTimeField()),
                ("next_attempt_at", models.DateTimeField(null=True)),
                ("delivered_at", models.DateTimeField(null=True)),
                ("key", models.UUIDField(default=uuid.uuid4, help_text="The same on every attempt: a webhook's id.")),
                ("payload", models.JSONField()),
                ("address", models.TextField()),
                ("secret", models.TextField()),
                (
                    "alert",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="deliveries", to="telemetry.alert"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
                "indexes": [
                    models.Index(
                        condition=models.Q(("next_attempt_at__isnull", False)),
                        fields=["address", "next_attempt_at"],
                        name="outbox",
                    ),
                    models.Index(fields=["state", "id"], name="delivery_by_state"),
                ],
            },
        ),
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(fields=["state", "id"], name="alert_by_state"),
        ),
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(fields=["subject", "id"], name="alert_by_subject"),
        ),
        migrations.AddConstraint(
            model_name="alert",
            constraint=models.UniqueConstraint(
                condition=models.Q(("resolved_at__isnull", True)), fields=("watchdog", "subject"), name="alert_once"
            ),
        ),
        migrations.RunPython(create, migrations.RunPython.noop),
    ]

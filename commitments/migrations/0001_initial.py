import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Commitment",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("correlation_id", models.TextField(null=True)),
                ("channel", models.TextField()),
                (
                    "message_type",
                    models.CharField(
                        choices=[("QUERY", "QUERY"), ("COMMAND", "COMMAND")], max_length=8, verbose_name="type"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("OPEN", "OPEN"),
                            ("ACKNOWLEDGED", "ACKNOWLEDGED"),
                            ("FULFILLED", "FULFILLED"),
                            ("DECLINED", "DECLINED"),
                            ("FAILED", "FAILED"),
                            ("DELEGATED", "DELEGATED"),
                            ("EXPIRED", "EXPIRED"),
                        ],
                        max_length=12,
                    ),
                ),
                ("requester", models.TextField()),
                ("target", models.TextField(null=True)),
                ("obligor", models.TextField(null=True)),
                ("created_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(null=True)),
                ("acknowledged_at", models.DateTimeField(null=True)),
                ("chain_id", models.BigIntegerField()),
                ("depth", models.SmallIntegerField(help_text="Its place in the chain, from 1.")),
                ("delegated_to", models.TextField(null=True)),
                ("handed_by", models.TextField(help_text="Who made the chain's latest HANDOFF.", null=True)),
                (
                    "size",
                    models.IntegerField(help_text="Bytes of the request and its HANDOFFs, which a claim returns."),
                ),
                (
                    "about_id",
                    models.BigIntegerField(help_text="The chain that this one asks about, or retries.", null=True),
                ),
                ("is_question", models.BooleanField(null=True)),
                (
                    "questioned",
                    models.BooleanField(
                        help_text="Whether a question was asked while this link was active.", null=True
                    ),
                ),
                ("attempt", models.SmallIntegerField()),
                ("max_attempts", models.SmallIntegerField()),
                ("lease_ms", models.BigIntegerField(null=True)),
                ("lease_expires_at", models.DateTimeField(null=True)),
                ("lapsed", models.JSONField(help_text="The agents that lost a lease earlier in the chain.", null=True)),
                ("resolved_at", models.DateTimeField(null=True)),
                ("resolved_by", models.TextField(null=True)),
                (
                    "resolution",
                    models.CharField(
                        choices=[
                            ("reply", "reply"),
                            ("staff", "staff"),
                            ("deadline", "deadline"),
                            ("cancelled", "cancelled"),
                            ("lease", "lease"),
                        ],
                        max_length=9,
                        null=True,
                    ),
                ),
                ("reply_id", models.BigIntegerField(null=True)),
                ("advisories", models.JSONField(null=True)),
                ("version", models.BigIntegerField(help_text="The ledger position of its latest change.")),
                (
                    "parent",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="children",
                        to="commitments.commitment",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["correlation_id", "id"], name="commitment_by_conversation"),
                    models.Index(fields=["requester", "id"], name="commitment_by_requester"),
                    models.Index(fields=["obligor", "id"], name="commitment_by_obligor"),
                    models.Index(fields=["channel", "id"], name="commitment_by_channel"),
                    models.Index(fields=["state", "id"], name="commitment_by_state"),
                    models.Index(
                        condition=models.Q(("about_id__isnull", False)), fields=["about_id"], name="commitment_by_about"
                    ),
                    models.Index(
                        condition=models.Q(("advisories__isnull", False)), fields=["id"], name="commitment_advised"
                    ),
                    models.Index(
                        condition=models.Q(("message_type", "QUERY")), fields=["id"], name="commitment_queries"
                    ),
                    models.Index(
                        condition=models.Q(
                            ("resolved_at__isnull", False), models.Q(("state", "DELEGATED"), _negated=True)
                        ),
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
                    ),
                    models.Index(condition=models.Q(("resolved_at__isnull", True)), fields=["id"], name="active_by_id"),
                    models.Index(
                        condition=models.Q(("resolved_at__isnull", True), ("acknowledged_at__isnull", True)),
                        fields=["target", "id"],
                        name="open_by_target",
                    ),
                    models.Index(
                        condition=models.Q(("resolved_at__isnull", True)),
                        fields=["obligor", "id"],
                        name="active_by_obligor",
                    ),
                    models.Index(
                        condition=models.Q(("resolved_at__isnull", True)),
                        fields=["requester", "id"],
                        name="active_by_requester",
                    ),
                    models.Index(
                        condition=models.Q(("resolved_at__isnull", True)),
                        fields=["correlation_id", "obligor"],
                        name="active_by_conversation",
                    ),
                    models.Index(
                        condition=models.Q(("resolved_at__isnull", True), ("expires_at__isnull", False)),
                        fields=["expires_at"],
                        name="active_by_deadline",
                    ),
                    models.Index(
                        condition=models.Q(("lease_expires_at__isnull", False)),
                        fields=["lease_expires_at"],
                        name="leased",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("chain_id", "depth"), name="chain_never_forks"),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("resolved_at__isnull", True), ("state__in", ["ACKNOWLEDGED", "OPEN"])),
                            models.Q(
                                models.Q(("resolved_at__isnull", True), _negated=True),
                                models.Q(("state__in", ["ACKNOWLEDGED", "OPEN"]), _negated=True),
                            ),
                            _connector="OR",
                        ),
                        name="closed_means_resolved",
                    ),
                ],
            },
        ),
    ]

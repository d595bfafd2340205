import django.db.models.deletion
import django.db.models.functions.text
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Head",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seq", models.BigIntegerField()),
                ("hash", models.CharField(max_length=64)),
                (
                    "directory_version",
                    models.BigIntegerField(help_text="The position of the latest administrative act."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pulse",
            fields=[
                ("name", models.CharField(max_length=50, primary_key=True, serialize=False)),
                ("at", models.DateTimeField()),
                ("since", models.DateTimeField(help_text="When its present unbroken run began.")),
            ],
        ),
        migrations.CreateModel(
            name="Agent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField()),
                (
                    "version",
                    models.BigIntegerField(db_index=True, help_text="The ledger position of its latest change."),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("capabilities", models.JSONField(blank=True, default=list)),
                ("is_admin", models.BooleanField(default=False, verbose_name="admin")),
                ("disabled", models.BooleanField(default=False)),
                ("addresses", models.JSONField(default=list)),
                ("bookmark", models.BigIntegerField(default=0)),
                ("last_seen_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(django.db.models.functions.text.Lower("name"), name="agent_name_any_case")
                ],
            },
        ),
        migrations.CreateModel(
            name="Channel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField()),
                (
                    "version",
                    models.BigIntegerField(db_index=True, help_text="The ledger position of its latest change."),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("creator", models.TextField()),
                ("private", models.BooleanField(default=False)),
                ("members", models.JSONField(blank=True, default=list)),
                ("paused", models.BooleanField(default=False)),
                ("allowed_types", models.JSONField(blank=True, null=True)),
                (
                    "rate_limit",
                    models.PositiveIntegerField(blank=True, help_text="Messages a minute for each agent.", null=True),
                ),
                ("strict", models.BooleanField(default=False)),
                ("default_query_deadline", models.DurationField(blank=True, null=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(django.db.models.functions.text.Lower("name"), name="channel_name_any_case")
                ],
            },
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("seq", models.BigIntegerField(primary_key=True, serialize=False)),
                ("format", models.SmallIntegerField()),
                ("previous_hash", models.CharField(max_length=64)),
                ("hash", models.CharField(max_length=64)),
                ("created_at", models.DateTimeField()),
                ("kind", models.TextField()),
                ("actor", models.TextField()),
                ("channel", models.TextField(null=True)),
                ("correlation_id", models.TextField(null=True)),
                ("tool_name", models.TextField(null=True)),
                ("duration_ms", models.FloatField(null=True)),
                ("token_count", models.BigIntegerField(null=True)),
                ("context_window_pct", models.FloatField(null=True)),
                ("details", models.TextField()),
            ],
            options={
                "verbose_name_plural": "entries",
                "indexes": [
                    models.Index(fields=["actor", "seq"], name="entry_by_actor"),
                    models.Index(fields=["channel", "seq"], name="entry_by_channel"),
                    models.Index(fields=["created_at"], name="entry_by_time"),
                    models.Index(
                        condition=models.Q(("context_window_pct__isnull", False)),
                        fields=["actor", "seq"],
                        name="context_by_actor",
                    ),
                    models.Index(
                        condition=models.Q(
                            ("tool_name__isnull", False),
                            ("duration_ms__isnull", False),
                            ("token_count__isnull", False),
                            ("context_window_pct__isnull", False),
                            _connector="OR",
                        ),
                        fields=[
                            "actor",
                            "channel",
                            "tool_name",
                            "seq",
                            "token_count",
                            "duration_ms",
                            "context_window_pct",
                        ],
                        name="readings",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="InboxItem",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("address", models.TextField(help_text="An agent, a capability, or * for everyone.")),
                ("message_id", models.BigIntegerField()),
            ],
            options={
                "indexes": [models.Index(fields=["address", "message_id"], name="inbox_by_address")],
            },
        ),
        migrations.CreateModel(
            name="Key",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField()),
                (
                    "version",
                    models.BigIntegerField(db_index=True, help_text="The ledger position of its latest change."),
                ),
                ("prefix", models.CharField(max_length=20, unique=True)),
                ("digest", models.CharField(max_length=64)),
                ("revoked_at", models.DateTimeField(blank=True, null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="keys",
                        to="messaging.agent",
                        to_field="name",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("QUERY", "QUERY"),
                            ("COMMAND", "COMMAND"),
                            ("STATUS", "STATUS"),
                            ("RESPONSE", "RESPONSE"),
                            ("DONE", "DONE"),
                            ("DECLINE", "DECLINE"),
                            ("FAILURE", "FAILURE"),
                            ("HANDOFF", "HANDOFF"),
                            ("EVENT", "EVENT"),
                        ],
                        max_length=8,
                    ),
                ),
                ("channel", models.TextField()),
                ("sender", models.TextField()),
                ("target", models.TextField(null=True)),
                ("correlation_id", models.TextField(null=True)),
                ("in_reply_to", models.BigIntegerField(null=True)),
                ("commitment_id", models.BigIntegerField(null=True)),
                ("chain_id", models.BigIntegerField(null=True)),
                ("about_id", models.BigIntegerField(null=True)),
                ("deadline", models.DateTimeField(null=True)),
                ("notice", models.TextField(null=True)),
                ("advisories", models.JSONField(null=True)),
                ("created_at", models.DateTimeField()),
                ("audience", models.TextField(help_text="The inbox addresses that it went to, with spaces between.")),
                ("idempotency_key", models.TextField(null=True)),
                ("fingerprint", models.TextField(null=True)),
                ("size", models.IntegerField(help_text="Bytes of content, data and telemetry.")),
                ("salt", models.TextField(null=True)),
                (
                    "excerpt",
                    models.TextField(help_text="A request's summary, unless that is all of its content.", null=True),
                ),
                ("content", models.TextField(null=True)),
                ("data", models.TextField(null=True)),
                ("telemetry", models.TextField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["channel", "id"], name="message_by_channel"),
                    models.Index(fields=["correlation_id", "id"], name="message_by_conversation"),
                    models.Index(fields=["chain_id", "id"], name="message_by_chain"),
                    models.Index(
                        condition=models.Q(("idempotency_key__isnull", False)),
                        fields=["idempotency_key", "sender"],
                        name="message_by_key",
                    ),
                ],
            },
        ),
    ]

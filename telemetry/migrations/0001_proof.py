from typing import Any

from django.db import migrations, models

# SQLite drops a table's triggers when a later migration rebuilds it. Such a migration must make them again.
APPEND_ONLY = ("messaging_entry", "telemetry_checkpoint")
REFUSAL = "the ledger is append-only"


def add_triggers(apps: Any, schema_editor: Any) -> None:
    run = schema_editor.execute
    if schema_editor.connection.vendor == "postgresql":
        run(
            "CREATE FUNCTION qhorus_append_only() RETURNS trigger LANGUAGE plpgsql AS "
            f"$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{REFUSAL}'; END $$",
            None,
        )
        for table in APPEND_ONLY:
            run(
                f"CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} EXECUTE FUNCTION qhorus_append_only()"
            )
        return
    refuse = f"BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
    for table in APPEND_ONLY:
        run(f"CREATE TRIGGER {table}_no_update BEFORE UPDATE ON {table} {refuse}")
        run(f"CREATE TRIGGER {table}_no_delete BEFORE DELETE ON {table} {refuse}")
        # INSERT OR REPLACE deletes a row without running its DELETE triggers.
        run(
            f"CREATE TRIGGER {table}_no_replace BEFORE INSERT ON {table} WHEN NEW.seq IN (SELECT seq FROM {table}) {refuse}"
        )


def drop_triggers(apps: Any, schema_editor: Any) -> None:
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute("DROP FUNCTION qhorus_append_only CASCADE")
        return
    for table in APPEND_ONLY:
        for verb in ("update", "delete", "replace"):
            schema_editor.execute(f"DROP TRIGGER {table}_no_{verb}")


class Migration(migrations.Migration):
    initial = True
    dependencies = [("messaging", "0002_first_rows")]
    operations = [
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                ("seq", models.BigIntegerField(primary_key=True, serialize=False)),
                ("hash", models.CharField(max_length=64)),
                ("signed_at", models.DateTimeField()),
                ("key_id", models.CharField(max_length=16)),
                ("public_key", models.CharField(max_length=64)),
                ("signature", models.CharField(max_length=128)),
            ],
        ),
        migrations.CreateModel(
            name="Verification",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("requested_by", models.TextField()),
                ("requested_at", models.DateTimeField()),
                (
                    "progressed_at",
                    models.DateTimeField(help_text="The latest sign of life from the worker that has it.", null=True),
                ),
                ("finished_at", models.DateTimeField(null=True)),
                ("entries", models.BigIntegerField(default=0, help_text="How many have been checked.")),
                ("position", models.BigIntegerField(help_text="The first bad position.", null=True)),
                ("fault", models.TextField(null=True)),
            ],
        ),
        migrations.RunPython(add_triggers, drop_triggers),
    ]

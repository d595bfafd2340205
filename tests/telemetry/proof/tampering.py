"""What someone with full rights on the test's own database can do to it."""

from contextlib import contextmanager
from importlib import import_module

import pytest
from django.db import connection

from messaging import hashing
from messaging.models import Entry, Head
from telemetry.proof import audit
from telemetry.proof.faults import Fault

migration = import_module("telemetry.migrations.0001_proof")


@contextmanager
def unguarded():
    with connection.schema_editor(atomic=False) as editor:
        migration.drop_triggers(None, editor)
    yield
    with connection.schema_editor(atomic=False) as editor:
        migration.add_triggers(None, editor)


def sql(statement, *params):
    with connection.cursor() as cursor:
        cursor.execute(statement, params)


def rewrite(seq, **changes):
    """Edits an entry, and gives it and all later ones the hashes that fit."""
    with unguarded():
        Entry.objects.filter(seq=seq).update(**changes)
        previous = Entry.objects.get(seq=seq).previous_hash
        for entry in Entry.objects.filter(seq__gte=seq).order_by("seq"):
            entry.previous_hash = previous
            entry.hash = previous = hashing.entry_hash(entry)
            entry.save()
    Head.objects.update(hash=previous)


def truncate(seq):
    """Leaves no trace in the database of the notes after this position."""
    with unguarded():
        for table, key in (("messaging_entry", "seq"), ("messaging_message", "id"), ("telemetry_checkpoint", "seq")):
            sql(f"DELETE FROM {table} WHERE {key} > %s", seq)
    Head.objects.update(seq=seq, hash=Entry.objects.get(seq=seq).hash)


def caught(position, words, check=audit.verify, **options):
    with pytest.raises(Fault, match=f"position {position}: .*{words}") as raised:
        check(**options)
    assert raised.value.position == position

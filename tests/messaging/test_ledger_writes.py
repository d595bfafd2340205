import pytest
from django.db import transaction

from messaging.ledger import writing
from messaging.models import Entry
from messaging.parties import SYSTEM


def test_a_write_that_fails_leaves_no_entry_and_no_gap(db):
    with pytest.raises(ZeroDivisionError), writing() as ledger:
        ledger.record(SYSTEM, "abandoned", {})
        ledger.flush()
        raise ZeroDivisionError
    with writing() as ledger:
        ledger.record(SYSTEM, "kept", {})
    assert list(Entry.objects.values_list("seq", "kind", "previous_hash")) == [(1, "kept", "0" * 64)]


def test_a_write_cannot_be_nested_in_a_transaction_that_might_undo_it_after_its_answer(db):
    with transaction.atomic(), pytest.raises(RuntimeError, match="durable"), writing():
        pass

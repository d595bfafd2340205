"""The hot paths run a fixed number of statements, however many messages they carry."""

from contextlib import contextmanager

import pytest
from django.db import connection

from commitments import gate, outcomes
from messaging import agents, inbox
from messaging.drafts import Draft
from messaging.live.wakeups import wakeups
from messaging.parties import SYSTEM
from messaging.sight import Sight
from messaging.vocabulary import MessageType
from qhorus_site.a2a import listing
from qhorus_site.a2a.chains import Caller

pytestmark = pytest.mark.parametrize("count", [1, 100])


@pytest.fixture
def parties(db, monkeypatch):
    monkeypatch.setattr(wakeups, "has_company", False)
    return [agents.enrol(SYSTEM, name, tags)[0].party() for name, tags in (("planner", []), ("engineer", ["ocr"]))]


@contextmanager
def statements(reads, tables_written=0):
    """PostgreSQL saves all the tables in one statement."""
    seen = []

    def note(execute, sql, *args):
        seen.append(sql)
        return execute(sql, *args)

    with connection.execute_wrapper(note):
        yield
    writes = min(1, tables_written) if connection.vendor == "postgresql" else tables_written
    assert len([sql for sql in seen if not sql.startswith("BEGIN")]) == reads + writes, seen


def request(planner, count):
    drafts = [
        Draft.of(MessageType.COMMAND, "Read", target="capability:ocr", idempotency_key=f"k{n}") for n in range(count)
    ]
    return [sent.message.id for sent in gate.dispatch([gate.Send(planner, draft) for draft in drafts])]


def finish(engineer, ids):
    sent = gate.dispatch([gate.Send(engineer, Draft.of(MessageType.DONE, commitment_id=id)) for id in ids])
    assert {each.commitment.state for each in sent} == {"FULFILLED"}


def test_a_lifecycles_three_writes(parties, count):
    planner, engineer = parties
    # There, a few keys are looked up by the statement that saves.
    with statements(reads=1 if count == 1 and connection.vendor == "postgresql" else 2, tables_written=5):
        ids = request(planner, count)
    with statements(reads=3, tables_written=5):
        assert len(gate.carry_out(gate.Claim(engineer, limit=count))) == count
    with statements(reads=2, tables_written=5):
        finish(engineer, ids)


def test_reading_outcomes_and_the_inbox(parties, count):
    planner, engineer = parties
    finish(engineer, ids := request(planner, count))
    # More than a few replies could overfill a page, so their sizes are read first.
    with statements(reads=3 if count == 1 else 4):
        sight = Sight.of(planner)
        assert len(outcomes.with_replies(sight, outcomes.of(sight, ids))) == count
    with statements(reads=3):
        assert len(inbox.page(planner, 0, 500).results) == count


def test_listing_a2a_tasks(parties, count):
    planner, engineer = parties
    finish(engineer, request(planner, count)[::2])
    with statements(reads=5 if count == 1 else 6):
        page = listing.page(Caller(planner, None), listing.Filter(None, None, None), None, 100, 0)
    assert len(page.chains) == count

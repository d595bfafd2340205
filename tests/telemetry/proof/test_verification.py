import threading
from datetime import UTC, datetime, timedelta

import pytest
from django.db import DatabaseError, connection

from commitments.models import Commitment
from messaging import hashing, limits
from messaging.models import Entry, Head, Message
from telemetry.models import Checkpoint
from telemetry.proof import audit, checkpoints, stored, tasks, verifications
from telemetry.proof.redaction import BODY, redact
from tests.support.scenes import OPS, staff
from tests.telemetry.proof.tampering import caught, rewrite, sql, truncate, unguarded


def other_value(field, value):
    if field.name in ("state", "type", "message_type", "resolution"):
        return {"state": "FAILED", "resolution": "staff"}.get(field.name, "QUERY")
    match field.get_internal_type():
        case "DateTimeField":
            return (value or datetime.now(UTC)) + timedelta(microseconds=1)
        case "JSONField":
            return ["other"]
        case "BooleanField":
            return not value
        case "TextField" | "CharField":
            return "other"
        case "ForeignKey":
            return None
    return (value or 0) + 1


def each_edit(model, pk, but):
    """Edits one column at a time, and puts it back."""
    rows = model.objects.filter(pk=pk)
    for field in model._meta.concrete_fields:
        if not field.primary_key and field.name not in but:
            [before] = rows.values_list(field.attname, flat=True)
            rows.update(**{field.attname: other_value(field, before)})
            yield field.attname
            rows.update(**{field.attname: before})


def test_an_empty_ledger_is_sound(db):
    assert audit.verify().seq == 0


def test_a_ledger_with_every_kind_of_change_is_sound(story):
    assert set(Commitment.objects.values_list("resolution", flat=True)) == {
        None,
        "reply",
        "cancelled",
        "lease",
        "deadline",
    }
    chain = audit.verify()
    assert (chain.seq, chain.signed) == (story.notes[-1], checkpoints.latest().seq)


def test_the_database_refuses_to_change_entries_and_checkpoints(story):
    for table in (Entry._meta.db_table, Checkpoint._meta.db_table):
        wholesale = "TRUNCATE {0}" if connection.vendor == "postgresql" else "REPLACE INTO {0} SELECT * FROM {0}"
        for statement in ("UPDATE {0} SET hash = 'x'", "DELETE FROM {0}", wholesale):
            with pytest.raises(DatabaseError, match="append-only"):
                sql(statement.format(table))
    assert audit.verify().signed


def test_an_edit_to_any_column_of_an_entry_is_caught(story):
    with unguarded():
        for _ in each_edit(Entry, story.event, but=()):
            caught(story.event, "the entry was altered")


def test_an_edit_to_any_stated_column_of_a_message_is_caught(story):
    for name in each_edit(Message, story.done, but=("audience", "idempotency_key", "fingerprint", "size")):
        caught(story.done, "digest" if name in BODY else f"message {story.done} .* in {name}")


def test_an_edit_to_any_stated_column_of_a_commitment_is_caught(story):
    for _ in each_edit(Commitment, story.child, but=("size", "lease_expires_at", "chain_id")):
        caught(story.child, f"commitment {story.child} was altered")
    audit.verify()


@pytest.mark.parametrize("version", [1, "note", 10**9])
def test_a_false_version_does_not_hide_an_edit(story, version):
    version = story.notes[-1] if version == "note" else version
    Commitment.objects.filter(id=story.waiting).update(obligor="engineer", version=version)
    caught(story.waiting, "was altered")


def test_a_commitment_put_back_to_an_earlier_state_is_caught(planner, engineer):
    job = planner.command("engineer")
    before = Commitment.objects.get()
    for _ in range(5):
        planner.send("STATUS", "A note")
    done = engineer.reply("DONE", job)["message"]
    before.save()
    caught(job["id"], f"lacks the change that entry {done['id']} made")


def test_deleted_rows_are_caught(story):
    Message.objects.filter(id=story.notes[1]).delete()
    caught(story.notes[1], "message .* is missing")
    with unguarded():
        Entry.objects.filter(seq=story.event).delete()
    caught(story.event, "the entry is missing")
    Commitment.objects.filter(id=story.waiting).delete()
    caught(story.waiting, "commitment .* is missing")


@pytest.mark.parametrize("model", [Message, Commitment])
def test_forged_rows_are_caught(story, model):
    end = story.notes[-1]
    for id, position, words in ((1, 1, "exists"), (-5, -5, "before"), (end + 9, end + 1, "past")):
        row = model.objects.get(id=story.waiting)
        row.id = row.chain_id = id
        row.save()
        caught(position, words)
        row.delete()


def test_an_entry_rewritten_with_its_own_hash_is_caught(story):
    entry = Entry.objects.get(seq=1)
    entry.actor = "staff:ops"
    entry.hash = hashing.entry_hash(entry)
    with unguarded():
        entry.save()
    caught(1, "entry 2 does not follow")


def test_a_rewritten_chain_is_caught_by_a_checkpoint(story):
    rewrite(2, actor="staff:ops")
    caught(checkpoints.latest().seq, "rewritten from a position between 1 and")


def test_a_forged_entry_with_details_of_the_wrong_shape_is_named(story):
    for details in ("{", "[]", "{}", '{"digest":"","changes":[7]}', '{"digest":"","deadline":7}'):
        rewrite(story.event, details=details)
        caught(story.event, "not well formed")


def test_a_truncated_tail_is_caught(story):
    held, kept = checkpoints.sign(), story.notes[0]
    with unguarded():
        Entry.objects.filter(seq__gt=kept).delete()
    caught(kept + 1, "the entry is missing")
    truncate(kept)
    caught(kept + 1, f"cut short: a checkpoint shows that it reached {held.seq}")
    checkpoints.copy_path().unlink()
    assert audit.verify().seq == kept
    caught(kept + 1, "cut short", held=[held])


def test_a_head_that_hides_entries_is_caught(story):
    Head.objects.update(seq=story.event, hash=Entry.objects.get(seq=story.event).hash)
    caught(story.event + 1, "past the ledger's end")


def test_text_erased_without_an_entry_is_tampering(story):
    redact(OPS, story.notes[0], "A leak")
    Message.objects.filter(id=story.done).update(**BODY)
    caught(story.done, "no entry records a redaction")


def test_a_forged_summary_is_tampering(story):
    request = Commitment.objects.get(id=story.child).chain_id
    Message.objects.filter(id=request).update(excerpt="Something else")
    caught(request, "excerpt")


def test_text_put_back_after_a_redaction_is_caught(story):
    message = Message.objects.get(id=story.done)
    redact(OPS, story.done, "A leak")
    message.save()
    caught(story.done, "has its text")


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite lets a column hold anything")
@pytest.mark.parametrize("value", ["'soon'", "'2030-13-45 00:00:00'", "x'ff'", "CAST(x'ff' AS TEXT)"])
def test_a_value_of_the_wrong_kind_is_named(story, value):
    for table, key, column, id in (
        ("messaging_entry", "seq", "created_at", story.notes[0]),
        ("messaging_message", "id", "content", story.done),
        ("commitments_commitment", "id", "version", story.job),
    ):
        with unguarded():
            sql(f"UPDATE {table} SET {column} = {value} WHERE {key} = %s", id)
        caught(id, "")


def test_a_page_of_large_messages_is_cut_to_fit(planner, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_BYTES", 250)
    last = [planner.send("STATUS", "x" * 100)["message"]["id"] for _ in range(9)][-1]
    assert max(len(span.messages()) for span in stored.spans(0, last)) == 2
    assert audit.verify().seq == last


def test_changes_made_during_a_verification_raise_no_alarm(story, engineer, planner):
    erasable = [story.job, story.done, story.event, *story.notes]

    def meanwhile(done, total):
        staff("extend", {"id": story.waiting}, deadline=timedelta(hours=done))
        engineer.reply("DONE", planner.command("engineer"))
        if erasable:
            redact(OPS, erasable.pop(), "A leak")
        checkpoints.sign()

    assert audit.verify(progress=meanwhile).seq > story.notes[-1]


def test_a_site_under_load_raises_no_alarm(site, planner, engineer, reviewer):
    stop = threading.Event()

    def work():
        while not stop.is_set():
            job = planner.command("engineer")
            child = engineer.reply("HANDOFF", job, target="reviewer")["commitment"]
            redact(OPS, job["id"], "A leak")
            reviewer.reply("DONE", child)
        connection.close()

    workers = [site.later(work) for _ in range(3)]
    try:
        while audit.verify().seq < 200 and not any(worker.done() for worker in workers):
            checkpoints.sign()
    finally:
        stop.set()
        for worker in workers:
            worker.result()


def test_staff_ask_and_a_worker_verifies(story):
    asked = verifications.request(OPS)
    assert (verifications.request(OPS), asked.sound, verifications.latest()) == (asked, None, None)
    tasks.run_verification()
    assert (verifications.latest().sound, verifications.latest().entries) == (True, story.notes[-1])
    Message.objects.filter(id=story.done).update(content="other")
    verifications.request(OPS)
    tasks.run_verification()
    assert (verifications.latest().sound, verifications.latest().position) == (False, story.done)


def test_a_verification_whose_worker_died_is_taken_up_again(planner, clock):
    run = verifications.request(OPS)
    run.progressed_at = datetime.now(UTC)
    run.save()
    tasks.run_verification()
    assert verifications.pending() == run
    clock(minutes=3)
    tasks.run_verification()
    assert (verifications.pending(), verifications.latest().sound) == (None, True)

import random
import sqlite3
import subprocess
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection

from messaging.models import Entry, Message
from messaging.parties import SYSTEM, Party
from messaging.refusals import Forbidden, Invalid, NotFound
from telemetry.proof import audit, exports, pruning, scrub, stored, tasks
from telemetry.proof.redaction import redact
from tests.support.scenes import OPS, batch, listed, nothing_stored, pick, staff
from tests.support.site import ok

SECRET = "hunter2-swordfish"
on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="about SQLite's files")


def in_tables():
    with connection.cursor() as cursor:
        return {
            table
            for table in connection.introspection.table_names()
            if SECRET in str((cursor.execute(f"SELECT * FROM {table}"), cursor.fetchall()))
        }


def on_disk():
    # In another process: closing a file here would drop this process's SQLite locks on it.
    path = connection.settings_dict["NAME"]
    return subprocess.run(["cat", path, f"{path}-wal"], capture_output=True, check=True).stdout


def erased():
    return set(Message.objects.filter(salt=None).values_list("id", flat=True))


@pytest.mark.parametrize("which", [0, 1, 2])
def test_a_request_is_erased_from_every_link_and_every_retry(root, planner, engineer, reviewer, which):
    job = planner.command("engineer", f"Use {SECRET}", data={"key": SECRET}, telemetry={"key": SECRET})
    reviewer.reply("DONE", engineer.reply("HANDOFF", job, target="reviewer")["commitment"])
    retry = staff("retry", job)
    question = engineer.query(commitment_id=retry["id"])
    engineer.reply("FAILURE", retry)
    copies = [job["id"], retry["id"], staff("retry", retry)["id"]]
    assert in_tables() == {"messaging_message"}

    assert redact(OPS, copies[which], " A leaked key ") == copies
    assert in_tables() == set()
    assert SECRET.encode() not in b"".join(exports.export())
    assert pick(ok(planner.get(f"/messages/{job['id']}")), "content", "data", "redacted") == (None, None, True)
    assert planner.commitment(question)["summary"] == "Which page?"
    entry = listed(root, "/ledger", actor="staff:ops")[-1]
    assert pick(entry, "kind", "details") == ("message.redacted", {"messages": copies, "reason": "A leaked key"})
    assert audit.verify().seq == entry["seq"]


def test_redacted_work_carries_on(planner, engineer, reviewer):
    job = planner.command("engineer", SECRET, idempotency_key="once")
    redact(OPS, job["id"], "A leak")
    assert planner.command("engineer", SECRET, idempotency_key="once")["id"] == job["id"]
    reviewer.reply("DONE", engineer.reply("HANDOFF", job, target="reviewer")["commitment"])
    assert (planner.outcome(job)["status"], in_tables()) == ("fulfilled", set())
    audit.verify()


def test_a_refused_or_repeated_redaction_stores_nothing(planner):
    id = planner.send("STATUS", SECRET)["message"]["id"]
    for refusal, call in (
        (Forbidden, (Party("root", is_admin=True), id, "A leak")),
        (Invalid, (OPS, id, " ")),
        (Invalid, (OPS, id, "x" * 501)),
        (NotFound, (OPS, 1, "A leak")),
        (NotFound, (OPS, 2**70, "A leak")),
    ):
        with nothing_stored(), pytest.raises(refusal):
            redact(*call)
    assert redact(OPS, id, "A NUL \x00 and \ud800") == [id]
    with nothing_stored():
        assert redact(OPS, id, "Again") == []


@on_sqlite
def test_erased_text_leaves_the_file_and_its_log(planner, engineer, monkeypatch):
    """With enough rows, changed out of order, that SQLite moves them between pages."""
    monkeypatch.setattr(stored, "PAGE_ROWS", 1000)
    chance = random.Random(3)
    texts = [f"{SECRET} " * chance.randint(1, 12) for _ in range(500)]
    sent = batch(planner, *({"type": "COMMAND", "target": "engineer", "content": text} for text in texts))
    ids = [each["message"]["id"] for each in sent]
    for kind in ("STATUS", "DONE"):
        batch(engineer, *({"type": kind, "commitment_id": id} for id in chance.sample(ids, len(ids))))
    assert SECRET.encode() in on_disk()
    assert pruning.prune(SYSTEM, datetime.now(UTC)) == 500
    assert on_disk().count(SECRET.encode()) == 0


@on_sqlite
def test_beat_clears_the_log_after_a_long_read(planner, monkeypatch, caplog):
    monkeypatch.setattr(scrub, "TRIES", 1)
    id = planner.send("STATUS", SECRET)["message"]["id"]
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM messaging_message").fetchall()
        redact(OPS, id, "A leak")
    assert "long read" in caplog.text
    assert SECRET.encode() in on_disk()
    tasks.scrub_erased_text()
    assert SECRET.encode() not in on_disk()


def test_prune_keeps_the_questions_of_active_work(planner, engineer, clock):
    job = planner.command("engineer")
    question = engineer.query(commitment_id=job["id"])
    answer = planner.reply("RESPONSE", question)["message"]
    clock(days=40)
    assert pruning.prune(SYSTEM, pruning.cutoff("30d")) == 0
    engineer.reply("DONE", job)
    clock(days=40)
    pruning.prune(SYSTEM, pruning.cutoff("30d"))
    assert {question["id"], answer["id"]} <= erased()


def test_a_key_is_not_reused_for_another_text_after_an_erasure(planner):
    note = planner.send("STATUS", "The first", idempotency_key="note")["message"]
    redact(OPS, note["id"], "A leak")
    assert planner.send("STATUS", "The first", idempotency_key="note")["message"]["id"] == note["id"]
    assert planner.try_send("STATUS", "Something else", idempotency_key="note").json()["code"] == "idempotency_conflict"


def test_prune_erases_what_is_old_and_over(planner, engineer, reviewer, clock):
    closed, active, closed_lately = (planner.command("engineer", text) for text in (SECRET, "Live", "Lately"))
    handoff = engineer.reply("HANDOFF", closed, target="reviewer")
    old = [handoff, reviewer.reply("DONE", handoff["commitment"]), planner.send("STATUS", SECRET)]
    old.append(engineer.send("EVENT", SECRET, commitment_id=active["id"], telemetry={"token_count": 7}))
    engineer.reply("HANDOFF", active, target="reviewer")
    clock(days=40)
    engineer.reply("DONE", closed_lately)
    reviewer.reply("DONE", handoff["commitment"], "A late result")
    planner.send("STATUS", "A new note")
    reports = [ok(planner.get(f"/reports/{name}", since="50d"))["total"] for name in ("obligations", "telemetry")]

    with nothing_stored():
        assert pruning.prune(SYSTEM, pruning.cutoff("30d"), dry_run=True) == 5
    assert pruning.prune(SYSTEM, pruning.cutoff("30d")) == 5
    assert erased() == {closed["id"], *(sent["message"]["id"] for sent in old)}
    assert in_tables() == set()
    assert Entry.objects.get(seq=audit.verify().seq).kind == "messages.pruned"
    assert reports == [
        ok(planner.get(f"/reports/{name}", since="50d"))["total"] for name in ("obligations", "telemetry")
    ]
    with nothing_stored():
        assert pruning.prune(SYSTEM, pruning.cutoff("30d")) == 0


@pytest.mark.parametrize("age", ["730d", " 730 Days ", "P730D", "17520h"])
def test_an_age_can_be_spelled_in_many_ways(age):
    assert abs(datetime.now(UTC) - timedelta(days=730) - pruning.cutoff(age)) < timedelta(minutes=5)


@pytest.mark.parametrize("age", ["90", "6m", "1e3", "P6M", "-3d", "", "soon", "2020-01-01", "2999-01-01T00:00:00Z"])
def test_an_unclear_age_is_refused(age):
    with pytest.raises(Invalid, match="with its unit"):
        pruning.cutoff(age)

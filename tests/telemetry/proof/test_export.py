import io
import json

import pytest

from commitments.models import Commitment
from messaging.refusals import Invalid
from telemetry.proof import checkpoints, exports, seals
from telemetry.proof.redaction import redact
from tests.docs import pages
from tests.support.scenes import OPS
from tests.telemetry.proof import independent_verifier
from tests.telemetry.proof.tampering import caught, rewrite, truncate


def exported(**options):
    return b"".join(exports.export(**options))


def check(export, **options):
    return exports.verify(io.BytesIO(export), **options)


def edited(export, seq, edit):
    lines = [json.loads(line) for line in export.splitlines()]
    lines = [edit(line) if line["record"] == "entry" and line["seq"] == seq else line for line in lines]
    return "\n".join(json.dumps(line) for line in lines if line).encode()


def test_an_export_is_checked_without_the_database(story, django_assert_num_queries):
    redact(OPS, story.job, "A leak")
    seal, export = checkpoints.sign(), exported()
    with django_assert_num_queries(0):
        chain = check(export, held=[seal], trusted=[seal.public_key])
    assert (chain.seq, chain.signed, chain.hash) == (seal.seq, seal.seq, seal.hash)


def test_an_empty_ledger_can_be_exported(db):
    assert check(exported()).seq == 0


def test_a_verifier_written_from_the_docs_agrees(story):
    redact(OPS, story.done, "A leak")
    key, export = checkpoints.sign().public_key, exported()
    commitments, signatures = independent_verifier.verify(export, key)
    assert signatures == 2
    assert {id: stated["state"] for id, stated in commitments.items()} == dict(
        Commitment.objects.values_list("id", "state")
    )
    for wrong in (export.replace(b"Note 1", b"Note 7"), export.replace(b'"signed_at":"2', b'"signed_at":"3')):
        with pytest.raises(AssertionError):
            independent_verifier.verify(wrong, key)


def test_the_documented_example_verifies_for_ever():
    [example] = [json.loads(block.text) for block in pages.blocks("docs/ledger-format.md")]
    lines = [{"record": "header", "format": 1, "public_keys": []}, example]
    lines.append({"record": "end", "seq": 1, "hash": example["hash"]})
    assert check("\n".join(map(json.dumps, lines)).encode()).hash == independent_verifier.entry_hash(example)


def test_an_export_survives_other_spacing_and_line_ends(story):
    export = edited(exported(), 1, lambda line: line).replace(b"\n", b"\r\n\r\n")
    assert check(export).seq == story.notes[-1]


def test_each_edit_to_an_export_is_caught(story):
    export = exported()
    for edit, words in (
        (lambda line: line | {"actor": "planner"}, "does not match its hash"),
        (lambda line: line | {"created_at": "soon"}, "its time"),
        (lambda line: line | {"body": line["body"] | {"content": "Other"}}, "digest"),
        (lambda line: line | {"body": None}, "no entry records a redaction"),
        (lambda line: line | {"approved": True}, "unknown field `approved`"),
        (lambda line: line | {"seq": "7"}, "Expected `int`"),
        (lambda line: None, "missing"),
    ):
        caught(story.done, words, check, export=edited(export, story.done, edit))
    caught(1, "records no message", check, export=edited(export, 1, lambda line: line | {"body": {"content": "x"}}))


def test_a_file_cut_short_or_run_on_is_caught(story):
    export, end = exported(), story.notes[-1]
    lines = export.splitlines(keepends=True)
    caught(end, "no end line", check, export=b"".join(lines[:-2]))
    caught(end, "cannot be read", check, export=b"".join(lines[:-1])[:-30])
    caught(end, "missing", check, export=b"".join([*lines[:-2], lines[-1]]))
    caught(end + 1, "goes on", check, export=export + export)


def test_a_held_checkpoint_exposes_an_export_of_a_truncated_or_rewritten_ledger(story):
    first, held = seals.Seal.of(checkpoints.latest()), checkpoints.sign()
    truncate(story.notes[0])
    caught(story.notes[1], "cut short", check, export=exported(), held=[held])
    rewrite(2, actor="staff:ops")
    unsigned = b"\n".join(line for line in exported().splitlines() if b'"record":"checkpoint"' not in line)
    assert check(unsigned).signed == 0
    caught(first.seq, "rewritten", check, export=unsigned, held=[first])


def test_a_given_key_overrules_the_header(story):
    caught(checkpoints.latest().seq, "not trusted", check, export=exported(), trusted=["ab" * 32])


@pytest.mark.parametrize("content", [b"", b"hello", b"\x1f\x8b\x08", b'{"seq": 1}', b'{"record":"header","format":2}'])
def test_another_kind_of_file_is_refused(content):
    with pytest.raises(Invalid, match="not an export"):
        check(content)


def test_a_redaction_during_an_export_is_exported_too(story):
    export = exported(progress=lambda *_: redact(OPS, story.notes[-1], "A leak"))
    assert b"Note 2" not in export
    assert check(export).seq == story.notes[-1] + 1

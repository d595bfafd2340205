import msgspec
import pytest

from messaging.refusals import Invalid
from telemetry.models import Checkpoint, Verification
from telemetry.proof import audit, checkpoints, keys, seals, tasks, verifications
from telemetry.proof.seals import Seal
from tests.support.site import ok, refused
from tests.telemetry.proof.tampering import caught, rewrite, truncate, unguarded


@pytest.fixture
def replace_key(settings, tmp_path):
    def replace():
        settings.QHORUS_SIGNING_KEY_FILE = tmp_path / "new.pem"
        settings.QHORUS_SIGNING_KEY_FILE.write_bytes(keys.generate())

    return replace


def refuses_to_sign(words):
    before = Checkpoint.objects.count()
    tasks.sign_checkpoint()
    tasks.sign_checkpoint()
    assert Checkpoint.objects.count() == before
    assert Verification.objects.get() == verifications.latest()
    assert words in verifications.latest().fault


def test_an_agent_fetches_a_checkpoint_that_verification_accepts(planner, tmp_path):
    assert "yet" in refused(planner.get("/ledger/checkpoint"), 404, "not_found")
    note = planner.send("STATUS", "Hello")["message"]
    tasks.sign_checkpoint()
    response = planner.get("/ledger/checkpoint")
    [entry] = ok(planner.get("/ledger"))["results"]
    assert (ok(response)["seq"], ok(response)["hash"]) == (note["id"], entry["hash"])
    (saved := tmp_path / "saved.json").write_bytes(response.content)
    assert audit.verify([Seal.read(saved)], [ok(response)["public_key"]]).signed == note["id"]


def test_nothing_is_signed_until_the_ledger_grows(site):
    assert checkpoints.sign() is None
    site.enrol("planner")
    assert checkpoints.sign()
    assert checkpoints.sign() is None


def test_a_backlog_is_signed_over_several_runs(story, monkeypatch):
    monkeypatch.setattr(checkpoints, "ENTRIES_A_RUN", 5)
    start, end = checkpoints.latest().seq, story.notes[-1]
    assert [seal.seq for seal in iter(checkpoints.sign, None)] == [*range(start + 5, end, 5), end]


def test_beat_does_not_sign_a_rewritten_chain_whose_checkpoints_were_deleted(story):
    rewrite(2, actor="staff:ops")
    with unguarded():
        Checkpoint.objects.all().delete()
    refuses_to_sign("rewritten")


@pytest.mark.parametrize(("notes_since", "words"), [(0, "cut short"), (5, "rewritten")])
def test_beat_does_not_sign_a_truncated_chain_until_the_operator_accepts_it(story, planner, notes_since, words):
    checkpoints.sign()
    truncate(story.notes[0])
    for _ in range(notes_since):
        planner.send("STATUS", "Another note")
    refuses_to_sign(words)
    checkpoints.copy_path().unlink()
    assert checkpoints.sign().seq == story.notes[0] + notes_since


def test_beat_does_not_sign_over_a_damaged_copy(story):
    checkpoints.copy_path().write_text("{")
    refuses_to_sign("is not a checkpoint")


def test_an_edited_checkpoint_is_caught(story):
    with unguarded():
        Checkpoint.objects.update(signature="00" * 64)
    caught(checkpoints.latest().seq, "does not match its signature")
    refuses_to_sign("does not match its signature")


def test_a_new_key_signs_once_the_old_one_is_listed_as_retired(story, replace_key, settings):
    old = checkpoints.latest()
    replace_key()
    caught(old.seq, f"not trusted, '{old.public_key}'")
    refuses_to_sign("QHORUS_RETIRED_PUBLIC_KEYS")
    settings.QHORUS_RETIRED_PUBLIC_KEYS = [old.public_key]
    assert checkpoints.sign().public_key == seals.site_keys()[0] != old.public_key
    assert audit.verify().signed == story.notes[-1]
    caught(story.notes[-1], "not trusted", trusted=[old.public_key])


def test_a_bad_checkpoint_file_gets_its_cause(planner, tmp_path):
    good, path = msgspec.structs.asdict(checkpoints.sign()), tmp_path / "held.json"
    with pytest.raises(Invalid, match="No such file"):
        Seal.read(path)
    for content, cause in (
        (b"", "is not a checkpoint"),
        (b'{"hash": "\xff"}', "is not a checkpoint"),
        (b'{"x":' + b"[" * 4000, "is not a checkpoint"),
        (b'{"code": "not_found"}', "missing required field `seq`"),
        (msgspec.json.encode(good | {"seq": good["seq"] + 1}), "does not match its own signature"),
        (msgspec.json.encode(good | {"signature": "zz"}), "does not match its own signature"),
    ):
        path.write_bytes(content)
        with pytest.raises(Invalid, match=cause):
            Seal.read(path)

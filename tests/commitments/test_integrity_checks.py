import pytest

from commitments.rules import integrity
from messaging.parties import Party
from messaging.refusals import Conflict
from tests.support.factories import CommitmentFactory as commitment
from tests.support.factories import party

ENGINEER = party("engineer", "ocr")


def codes(advisories):
    return [advisory["code"] for advisory in advisories]


@pytest.mark.parametrize(
    ("kind", "facts", "expected"),
    [
        ("DONE", {}, []),
        ("STATUS", {"pooled": True}, []),
        ("DECLINE", {"query": True}, []),
        ("RESPONSE", {}, ["wrong_resolution_type"]),
        ("FAILURE", {"query": True}, ["wrong_resolution_type"]),
        ("HANDOFF", {"obligor": "reviewer"}, ["not_obligor"]),
        ("DONE", {"pooled": True, "lapsed": ["engineer"]}, ["not_obligor"]),
        ("DONE", {"channel": "claims"}, ["cross_channel"]),
        ("RESPONSE", {"obligor": "ann", "channel": "x"}, ["wrong_resolution_type", "not_obligor", "cross_channel"]),
    ],
)
def test_the_checks_on_a_reply(kind, facts, expected):
    assert codes(integrity.check_reply(ENGINEER, kind, "general", commitment(**facts))) == expected


def test_staff_are_never_told_that_they_are_not_the_obligor():
    assert codes(integrity.check_reply(Party.staff("ops"), "DONE", "general", commitment())) == []


def test_the_checks_on_in_reply_to():
    assert codes(integrity.check_thread(None, None, "general")) == []
    assert codes(integrity.check_thread(7, "general", "general")) == []
    assert codes(integrity.check_thread(0, None, "general")) == ["reply_to_missing"]
    assert codes(integrity.check_thread(7, "board", "general")) == ["reply_to_other_channel"]


def test_an_advisory_never_names_a_channel_which_its_reader_may_not_see():
    found = [
        *integrity.check_thread(7, "board", "vault"),
        *integrity.check_reply(ENGINEER, "DONE", "vault", commitment(channel="board")),
    ]
    assert len(found) == 2 and "board" not in str(found) and "vault" not in str(found)


def test_a_handoff_is_circular_only_to_an_earlier_obligor():
    assert codes(integrity.check_handoff("engineer", ["engineer", None])) == ["circular_delegation"]
    assert codes(integrity.check_handoff("capability:ocr", ["engineer", None])) == []


def test_a_strict_channel_lets_the_other_five_advisories_pass():
    mild = ("unknown_commitment", "already_closed", "circular_delegation", "no_capable_agent", "text_replaced")
    with pytest.raises(Conflict) as raised:
        integrity.refuse_strictly(integrity.advisory(code, "") for code in (*mild, "not_obligor"))
    assert raised.value.code == "not_obligor"


def test_a_looping_agent_cannot_grow_a_commitments_advisories_or_crowd_out_others():
    flood = [integrity.advisory("reply_to_missing", f"Message {n}") for n in range(1000)]
    kept = integrity.merged(None, [*flood, integrity.TEXT_REPLACED, integrity.TEXT_REPLACED])
    assert kept == [*flood[: integrity.KEPT_PER_CODE], integrity.TEXT_REPLACED]

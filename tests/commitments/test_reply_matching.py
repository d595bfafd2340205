"""The engineer replies, and these are the commitments that it could mean."""

from itertools import permutations

import pytest

from commitments.rules import matching
from commitments.rules.standing import may_claim, may_take
from commitments.rules.states import State
from messaging.refusals import Conflict
from tests.support.factories import CommitmentFactory as commitment
from tests.support.factories import party

ENGINEER = party("engineer", "ocr")
REPLIES = ["STATUS", "RESPONSE", "DONE", "DECLINE", "FAILURE", "HANDOFF"]


def meant(kind, *candidates, channel=None):
    """The order of the candidates never matters."""
    [found] = {frozenset(matching.meant_by_reply(ENGINEER, kind, channel, some)) for some in permutations(candidates)}
    return found


def doubt(kind, *candidates):
    with pytest.raises(Conflict) as raised:
        matching.meant_by_reply(ENGINEER, kind, None, candidates)
    assert raised.value.code == "ambiguous_reference"
    return raised.value.facts["candidates"]


@pytest.mark.parametrize("kind", REPLIES)
def test_the_first_group_that_is_not_empty_wins(kind):
    takeable, requested = commitment(pooled=True), commitment(requester="engineer", obligor="reviewer")
    others = commitment(obligor="reviewer")
    groups = [commitment(), requested, commitment(closed=True), takeable, others]
    groups.append(commitment(closed=True, obligor="reviewer"))
    if kind != "STATUS":
        groups.remove(requested)
    for first in range(len(groups)):
        assert meant(kind, *groups[first:]) == {groups[first]}
    assert meant(kind) == set()


@pytest.mark.parametrize("kind", REPLIES)
@pytest.mark.parametrize("state", State)
def test_a_lone_candidate_is_meant_in_any_state(state, kind):
    only = commitment(state=state)
    assert meant(kind, only) == {only}


@pytest.mark.parametrize("group", [{}, {"pooled": True}, {"obligor": "reviewer"}])
def test_several_active_ones_are_never_guessed_between(group):
    both = [commitment(**group), commitment(**group, state=State.ACKNOWLEDGED if not group else State.OPEN)]
    assert doubt("DONE", *both) == [c.id for c in both]


def test_the_type_narrows_first_and_then_the_channel():
    here, there, question = commitment(), commitment(channel="claims"), commitment(query=True, channel="lobby")
    assert meant("RESPONSE", here, there, question, channel="claims") == {question}
    assert meant("DONE", here, there, question, channel="claims") == {there}
    assert meant("FAILURE", here, question, channel="lobby") == {here}
    assert meant("DECLINE", here, there, question, channel="lobby") == {question}
    assert doubt("DONE", here, there, question) == [here.id, there.id]


def test_a_nudge_may_mean_several_and_a_closing_reply_may_not():
    requested = commitment.build_batch(2, requester="engineer", obligor="reviewer")
    assert meant("STATUS", *requested) == set(requested)
    assert len(doubt("DONE", *requested)) == 2


@pytest.mark.parametrize("obligor", ["engineer", "reviewer"])
def test_among_closed_ones_the_newest_is_meant_whatever_its_type(obligor):
    older, newer = commitment(closed=True, obligor=obligor), commitment(closed=True, obligor=obligor, query=True)
    assert meant("DONE", older, newer) == {newer}


def test_work_requested_since_it_finished_makes_a_reply_ambiguous_but_an_old_requests_child_does_not():
    finished = commitment(closed=True)
    assert meant("DONE", finished, commitment(pooled=True, chain_id=finished.id)) == {finished}
    assert meant("DONE", finished, commitment(obligor="reviewer")) == {finished}
    assert doubt("DONE", finished, since := commitment(pooled=True)) == [finished.id, since.id]


def test_the_list_in_a_refusal_is_bounded():
    assert len(doubt("DONE", *commitment.build_batch(1000, pooled=True))) == matching.LISTED


@pytest.mark.parametrize(
    ("facts", "takes", "claims"),
    [
        ({}, True, True),
        ({"target": None}, True, True),
        ({"target": "capability:tax"}, False, False),
        ({"target": "staff"}, False, False),
        ({"obligor": "reviewer"}, False, False),
        ({"requester": "engineer"}, False, False),
        ({"handed_by": "engineer"}, False, False),
        ({"handed_by": "reviewer", "lapsed": ["reviewer"]}, True, True),
        ({"lapsed": ["engineer"]}, False, True),
    ],
)
def test_who_may_take_unassigned_work(facts, takes, claims):
    work = commitment(pooled=True, **facts)
    assert (may_take(ENGINEER, work), may_claim(ENGINEER, work)) == (takes, claims)


def test_a_query_is_about_what_its_sender_owes_else_what_it_may_take():
    def about(target, *candidates):
        return list(matching.asked_about(ENGINEER, target, None, candidates))

    owed, takeable = commitment(), commitment(pooled=True)
    assert about(None, takeable, owed) == about("planner", takeable, owed) == [owed]
    assert about(None, takeable) == [takeable]
    assert about("reviewer", owed) == about(None, commitment(closed=True), commitment(obligor="reviewer")) == []
    with pytest.raises(Conflict):
        about(None, owed, commitment())

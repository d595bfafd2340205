"""What a commitment is to a party."""

from typing import TYPE_CHECKING

from messaging.parties import Party

if TYPE_CHECKING:
    from commitments.models import Commitment


def owes(party: Party, commitment: "Commitment") -> bool:
    """Or owed, if it is closed."""
    return commitment.obligor == party.name


def may_claim(party: Party, commitment: "Commitment") -> bool:
    if commitment.obligor is not None:
        return owes(party, commitment)
    return party.covers(commitment.target) and party.name not in (commitment.requester, commitment.handed_by)


def may_take(party: Party, commitment: "Commitment") -> bool:
    """Whether a reply would make it the obligor of unassigned work. After losing a lease, only a claim does."""
    if commitment.obligor is not None or party.name in (commitment.lapsed or ()):
        return False
    # Work with no target is for agents. Staff who step in to close it do not come to owe it.
    return may_claim(party, commitment) and (party.is_agent or commitment.target is not None)


def answers_for(party: Party, commitment: "Commitment") -> bool:
    return owes(party, commitment) or may_take(party, commitment)

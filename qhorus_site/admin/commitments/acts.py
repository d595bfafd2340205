"""The staff acts as forms, for one commitment or for many."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from django import forms
from django.contrib import messages
from django.db.models import Exists, F, OuterRef, Q
from django.http import HttpResponse
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from commitments import gate
from commitments.models import IS_ACTIVE, Commitment
from commitments.rules.integrity import NO_CAPABLE_AGENT
from commitments.rules.states import State
from commitments.sweeps import BATCH
from messaging.drafts import Draft
from messaging.input import names
from messaging.refusals import Conflict, Refusal
from messaging.sight import Sight
from messaging.vocabulary import STAFF, MessageType
from qhorus_site.admin.kit import fields, links
from qhorus_site.admin.kit.acts import Act

REASON = "The parties see this, and the ledger keeps it."
POOLS = 4
RETRIES = Commitment.objects.filter(about_id=OuterRef("chain_id"), is_question__isnull=True)


class StaffAct(Act):
    reason = fields.Paragraph(REASON)
    # The ledger position that the page was drawn at.
    seen = forms.IntegerField(widget=forms.HiddenInput, min_value=0)
    field_order = ["answer", "target", "deadline", "reason"]

    past: ClassVar[str]
    # Those of a list's rows that it can work on.
    eligible: ClassVar[Q] = IS_ACTIVE

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.consider([self.subject] if self.subject else [])

    def start(self) -> dict[str, Any]:
        return {"seen": self.subject and self.subject.version}

    def applies(self) -> bool:
        return self.subject.active

    def consider(self, commitments: Sequence[Commitment]) -> None:
        """Learns what it would act on, or the first of those, before it is drawn."""

    def order(self, id: int, seen: int, **given: Any) -> gate.StaffAct:
        return gate.StaffAct(self.party, id, gate.Act(self.name), seen_version=seen, **given)

    def carry_out(self, **given: Any) -> HttpResponse:
        result = gate.carry_out(self.order(self.subject.id, **given))
        back = reverse("admin:approvals") if "approval" in self.data else links.page(Commitment, result.id)
        response = self.done(f"{self.past} #{self.subject.id}. The parties have been told.", back)
        self.warn_of([result])
        return response

    def warn_of(self, results: Sequence[Commitment]) -> None:
        """Says if the act, though carried out, leaves the work no better off."""

    def carry_out_on(self, ids: Sequence[int]) -> Iterator[tuple[int, Commitment | Exception]]:
        """In batches, so that agents get the write lock in between."""
        for start in range(0, len(ids), BATCH):
            batch = ids[start : start + BATCH]
            yield from zip(batch, gate.dispatch([self.order(id, **self.cleaned_data) for id in batch]), strict=True)

    def refused(self, refusal: Refusal) -> None:
        super().refused(refusal)
        self.outdated = refusal.code == "changed" and self.cleaned_data["seen"]
        if self.outdated:
            # The page is drawn again with what changed, and from there the act may be repeated.
            self.data["seen"] = Commitment.objects.get(id=self.subject.id).version  # type: ignore[index]


class Reopening(StaffAct):
    """An act that opens a commitment."""

    def warn_of(self, results: Sequence[Commitment]) -> None:
        for target in {result.target for result in results if NO_CAPABLE_AGENT in (result.advisories or ())}:
            messages.warning(self.request, f"No enabled agent may take work for {target or 'anyone'}, so it will wait.")
        opened = Commitment.objects.filter(id__range=(results[0].id, results[-1].id), handed_by=self.party.name)
        for name in set(opened.filter(obligor=F("parent__obligor")).values_list("obligor", flat=True)):
            messages.warning(self.request, f"Work went back to {name}, who already had it. To move it, fill in To.")


class Reassign(Reopening):
    name, label, past = "reassign", "Reassign", "Reassigned"
    explanation = "Hands the work to someone else. The requester's wait follows it."
    target = fields.target(label="To", required=False, help_text="If empty, the target that the request named.")
    deadline = fields.deadline(label="New deadline", required=False, help_text="If empty, the deadline stays.")

    def consider(self, commitments: Sequence[Commitment]) -> None:
        """Offers the pools where another agent can do what the obligor can."""
        if len(obligors := {commitment.obligor for commitment in commitments}) == 1 and (name := obligors.pop()):
            directory = Sight.of().directory
            peers = {
                t: [p for p in directory.covered_by(t) if p.name != name] for t in directory.agent(name).party().targets
            }
            button = '<button type="button" class="btn" data-fill="{0}">{0} ({1} other agent{2})</button>'
            pools = [(target, len(others), pluralize(others)) for target, others in peers.items() if others]
            hint = f"If empty, the target that the request named, even if that is {name}."
            self.fields["target"].help_text = format_html("{}<br>{}", hint, format_html_join("", button, pools[:POOLS]))


class Nudge(StaffAct):
    name, label, past = "nudge", "Nudge", "Nudged"
    explanation = "Sends the obligor a reminder, and changes nothing."


class Extend(StaffAct):
    name, label, past = "extend", "Extend", "Extended"
    explanation = "Sets a new deadline. A length of time counts from now."
    deadline = fields.deadline(label="New deadline")


class Fulfil(StaffAct):
    name, label, past = "fulfil", "Fulfil", "Fulfilled"
    explanation = "Answers in the obligor's place."
    answer = fields.Paragraph("What the requester gets.", 3, required=False, help_text="If empty, it gets the reason.")

    def consider(self, commitments: Sequence[Commitment]) -> None:
        self.obvious = any(commitment.target == STAFF for commitment in commitments)


class Decline(StaffAct):
    name, label, past, dangerous = "decline", "Decline", "Declined", True
    explanation = "Tells the requester that it will not be done."


class Fail(StaffAct):
    name, label, past, dangerous = "fail", "Fail", "Failed", True
    explanation = "Tells the requester that it was tried and went wrong. A query is declined instead."


class Cancel(StaffAct):
    name, label, past, dangerous = "cancel", "Cancel", "Cancelled", True
    explanation = "Calls the work off. It does not count against the obligor."


class Retry(Reopening):
    name, label, past = "retry", "Retry", "Retried"
    explanation = "Sends the request again for the same requester, as a new chain."
    target = fields.target(label="To", required=False, help_text="If empty, the target that the request named.")
    deadline = fields.deadline(required=False, help_text="If empty, as long as it had the first time.")
    # A chain's last link only, and once: or a list that holds two links, or a second click, would run the work twice.
    retriable = ~IS_ACTIVE & ~Q(state=State.DELEGATED) & Q(~Exists(RETRIES))
    # Work that succeeded is done again only from its own page.
    eligible = retriable & ~Q(state=State.FULFILLED)

    def applies(self) -> bool:
        return Commitment.objects.filter(self.retriable, id=self.subject.id).exists()

    def carry_out(self, **given: Any) -> HttpResponse:
        if not self.subject.active and not self.applies():
            raise Conflict("already_retried", "This was retried already. Retry that new request instead.")
        return super().carry_out(**given)


ACTS: list[type[StaffAct]] = [Reassign, Nudge, Extend, Fulfil, Decline, Fail, Cancel, Retry]


class Record(Act):
    name, label = "record", "Record an obligation"
    explanation = "Opens a commitment by hand. Its target gets the request like any other."

    type = forms.ChoiceField(choices={"COMMAND": "Command: do it or decline", "QUERY": "Query: answer or decline"})
    content = fields.Paragraph("What is owed.", 4, label="Request")
    target = fields.target(label="Owed by", required=False, help_text=f"If empty, any agent. For a person, {STAFF}.")
    requester = fields.Parsed(
        names.name, "an agent", "targets", label="Owed to", required=False, help_text="If empty, you."
    )
    channel = fields.Parsed(names.name, "general", "channels", required=False)
    deadline = fields.deadline(required=False)
    correlation_id = fields.Parsed(names.identifier, required=False, help_text="To make it part of a conversation.")
    reason = fields.Paragraph(REASON)

    def carry_out(self, **given: Any) -> HttpResponse:
        kind, reason, requester = MessageType(given.pop("type")), given.pop("reason"), given.pop("requester")
        opened = gate.carry_out(gate.Record(self.party, Draft.of(kind, **given), reason, requester))
        return self.done(f"Recorded #{opened.id}.", links.page(Commitment, opened.id))

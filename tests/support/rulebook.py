"""The rules of the exchange once more, as plainly as they can be put. It imports nothing from the product."""

from dataclasses import dataclass, field, replace
from itertools import count

CLOSES = {
    "RESPONSE": "FULFILLED",
    "DONE": "FULFILLED",
    "DECLINE": "DECLINED",
    "FAILURE": "FAILED",
    "HANDOFF": "DELEGATED",
}
MISFITS = {("RESPONSE", "COMMAND"), ("DONE", "QUERY"), ("FAILURE", "QUERY")}
POOL = "capability:ocr"


class Refused(Exception):
    pass


@dataclass(eq=False)
class Link:
    """A commitment. `id` is the real one's, once that is known."""

    type: str
    requester: str
    target: str | None
    channel: str
    conversation: object
    due: float
    about: "Link | None" = None
    root: "Link" = None
    handed_by: str | None = None
    lapsed: frozenset = frozenset()
    attempt: int = 1

    id: int | None = field(init=False, default=None)
    state: str = field(init=False, default="OPEN")
    obligor: str | None = field(init=False, default=None)
    leased: bool = field(init=False, default=False)
    result: str | None = field(init=False, default=None)
    resolution: str | None = field(init=False, default=None)
    opened: int = field(init=False, default=0)
    closed: int = field(init=False, default=0)

    @property
    def active(self):
        return self.state in ("OPEN", "ACKNOWLEDGED")


def prefer(links, test):
    return [link for link in links if test(link)] or links


def one(links):
    if len(links) > 1:
        raise Refused("ambiguous_reference")
    return links[0] if links else None


class Rulebook:
    def __init__(self, agents, pool):
        self.agents, self.pool = agents, pool
        self.links, self.minutes, self.steps = [], 0, count(1)

    def may_claim(self, agent, link):
        covered = link.target is None or (link.target == POOL and agent in self.pool)
        return link.obligor == agent or (not link.obligor and covered and agent not in (link.requester, link.handed_by))

    def may_take(self, agent, link):
        return not link.obligor and agent not in link.lapsed and self.may_claim(agent, link)

    def chain(self, link):
        return [other for other in self.links if other.root is link.root]

    def questions(self, link):
        return [other for other in self.links if other.about is link.root]

    def candidates(self, agent, commitment_id=None, in_reply_to=None, correlation_id=None):
        if link := commitment_id:
            return [link if link.obligor == agent else self.chain(link)[-1]]
        if link := in_reply_to:
            chains = self.chain(link) + self.questions(link) + (self.chain(link.about) if link.about else [])
            return sorted(chains, key=lambda other: other.opened)
        return [link for link in self.links if link.conversation == correlation_id]

    def open(self, link):
        link.root, link.opened = link.root or link, next(self.steps)
        link.obligor = link.target if link.target in self.agents else None
        self.links.append(link)
        return link

    def close(self, link, state, resolution, result=None):
        link.state, link.resolution, link.result, link.closed = state, resolution, result, next(self.steps)
        for question in self.questions(link):
            if question.active:
                self.close(question, "EXPIRED", "cancelled")

    def request(self, agent, kind, target, channel, minutes, **reference):
        named = reference.get("commitment_id") or reference.get("in_reply_to")
        about = None
        if kind == "QUERY" and reference:
            theirs = [c for c in self.candidates(agent, **reference) if c.active and c.requester != agent]
            theirs = [c for c in theirs if target in (None, c.requester)]
            mine = [c for c in theirs if c.obligor == agent] or [c for c in theirs if self.may_take(agent, c)]
            about = one(prefer(mine, lambda c: c.channel == channel))
            # A question that comes too late is about nothing, but still goes to the requester.
            if asked := about or (named if named and named.obligor == agent else None):
                target = target or asked.requester
        conversation = named.conversation if named else reference.get("correlation_id", object())
        due = self.minutes + (minutes or (10 if kind == "QUERY" else float("inf")))
        return self.open(Link(kind, agent, target, channel, conversation, due, about and about.root))

    def meant(self, agent, kind, channel, candidates):
        def narrowed(links):
            return prefer(prefer(links, lambda c: (kind, c.type) not in MISFITS), lambda c: c.channel == channel)

        active, closed = [c for c in candidates if c.active], [c for c in candidates if not c.active]
        takeable = [c for c in active if self.may_take(agent, c)]
        if owed := [c for c in active if c.obligor == agent]:
            return one(narrowed(owed))
        if kind == "STATUS" and (requested := [c for c in active if c.requester == agent]):
            return narrowed(requested)[-1]
        if finished := [c for c in closed if c.obligor == agent][-1:]:
            return one(finished + [c for c in takeable if c.root.opened > finished[0].closed])
        return one(narrowed(takeable or active)) or one(closed[-1:])

    def reply(self, agent, kind, content, target, channel, **reference):
        """Returns the commitment that the sender is shown, and the advisories."""
        link = self.meant(agent, kind, channel, self.candidates(agent, **reference))
        if link is None:
            return None, {"unknown_commitment"}
        nudge = kind == "STATUS" and link.requester == agent != link.obligor
        if link.target == "staff" and not nudge:
            raise Refused("forbidden")
        if not link.active:
            return link, {"already_closed"}
        if nudge:
            return link, set()
        if self.may_take(agent, link):
            link.obligor = agent
        faults = {
            "wrong_resolution_type": (kind, link.type) in MISFITS,
            "not_obligor": link.obligor != agent,
            "cross_channel": channel not in (None, link.channel),
            "circular_delegation": kind == "HANDOFF" and target in [c.obligor for c in self.chain(link)],
        }
        if kind != "STATUS":
            self.close(link, CLOSES[kind], "reply", content)
        elif link.obligor == agent:
            link.state = "ACKNOWLEDGED"
        shown = self.open(replace(link, target=target, handed_by=agent)) if kind == "HANDOFF" else link
        return shown, {code for code, found in faults.items() if found}

    def claim(self, agent, limit, channel, leased):
        offered = [c for c in self.links if c.state == "OPEN" and self.may_claim(agent, c)]
        taken = [c for c in offered if (c.channel == channel if channel else c.target)][:limit]
        for link in taken:
            link.state, link.obligor, link.leased = "ACKNOWLEDGED", agent, leased
        return taken

    def cancel(self, agent, link):
        if link.requester != agent:
            raise Refused("forbidden")
        if (last := self.chain(link)[-1]).active:
            self.close(last, "EXPIRED", "cancelled")
        return last

    def lapse(self, link):
        if link.attempt == 3:
            return self.close(link, "FAILED", "lease")
        self.close(link, "DELEGATED", "lease")
        self.open(replace(link, attempt=link.attempt + 1, lapsed=link.lapsed | {link.obligor}))

    def pass_time(self, minutes):
        """Returns what fell due. The deadline decides, so here nothing waits for a sweep."""
        self.minutes += minutes
        overdue = [link for link in self.links if link.active and link.due <= self.minutes]
        for link in overdue:
            if link.active:
                self.close(link, "EXPIRED", "deadline")
        return overdue

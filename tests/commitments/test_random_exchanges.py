"""Random messages from several agents go to the gate, singly and in batches, and to a separate model of the rules."""

import random
from datetime import timedelta

import pytest

from commitments import gate
from commitments.models import Commitment
from messaging.drafts import Draft
from messaging.vocabulary import MessageType
from tests.support.audit import audit
from tests.support.factories import party
from tests.support.rulebook import CLOSES, POOL, Refused, Rulebook
from tests.support.scenes import open_channel, pick, stay_up

POOL_MEMBERS = ["ann", "bob", "cyd"]
AGENTS = [*POOL_MEMBERS, "dee"]
PARTIES = {name: party(name, *["ocr"] * (name in POOL_MEMBERS)) for name in AGENTS}
CHANNELS = ["general", "claims"]
TARGETS = [*AGENTS, *[POOL] * 4]
ROUNDS = 90


class Exchange:
    """Each move is an order for the gate, with a function that plays the same on the model."""

    def __init__(self, seed, clock):
        self.random, self.clock = random.Random(seed), clock
        self.model, self.sent = Rulebook(AGENTS, POOL_MEMBERS), 0

    def text(self):
        self.sent += 1
        return f"Text {self.sent}"

    def reference(self):
        """A sender, and what it refers to: mostly live work that is its business, but not always."""
        known = [link for link in self.model.links if link.id]
        agent, by = self.random.choice(AGENTS), self.random.choice(["commitment_id", "in_reply_to", "correlation_id"])
        if not known:
            return agent, {"correlation_id": "talk-0"}
        link = self.random.choice([link for link in known if link.active][-8:] + known[-4:])
        agent = self.random.choice([agent, link.requester, *[link.obligor or agent] * 3])
        if by == "correlation_id" and isinstance(link.conversation, str):
            return agent, {by: link.conversation}
        return agent, {"in_reply_to" if by == "in_reply_to" else "commitment_id": link}

    def send(self, agent, kind, content, reference, **fields):
        ids = {name: getattr(value, "id", value) for name, value in reference.items()}
        return gate.Send(PARTIES[agent], Draft.of(MessageType(kind), content, **ids, **fields))

    def request(self):
        choose = self.random.choice
        kind, target = choose(["QUERY", "COMMAND", "COMMAND"]), choose([*TARGETS, None, "staff"])
        agent, reference = choose(AGENTS), choose([{}, *[{"correlation_id": f"talk-{self.sent // 25}"}] * 3])
        if self.random.random() < 0.3:
            (agent, reference), kind, target = self.reference(), "QUERY", choose([None, None, target])
        channel, minutes = choose(CHANNELS), choose([None, 60])
        deadline = minutes and timedelta(minutes=minutes)
        return (
            self.send(agent, kind, self.text(), reference, target=target, channel=channel, deadline=deadline),
            lambda: ([self.model.request(agent, kind, target, channel, minutes, **reference)], set()),
        )

    def reply(self):
        (agent, reference), content = self.reference(), self.text()
        kind, channel = self.random.choice([*CLOSES, "STATUS", "STATUS"]), self.random.choice([None, None, *CHANNELS])
        target = self.random.choice([*TARGETS, "staff"]) if kind == "HANDOFF" else None

        def play():
            link, advisories = self.model.reply(agent, kind, content, target, channel, **reference)
            return [link] if link else [], advisories

        return self.send(agent, kind, content, reference, target=target, channel=channel), play

    def claim(self):
        choose = self.random.choice
        agent, limit, channel = choose(AGENTS), choose([1, 2]), choose([None, *CHANNELS])
        lease = choose([None, timedelta(seconds=1)])
        order = gate.Claim(PARTIES[agent], limit, lease, channel)
        return order, lambda: (self.model.claim(agent, limit, channel, bool(lease)), set())

    def cancel(self):
        agent, reference = self.reference()
        if not (link := reference.get("commitment_id")):
            return self.reply()
        return gate.Cancel(PARTIES[agent], link.id), lambda: ([self.model.cancel(agent, link)], set())

    def play_a_batch(self):
        size = self.random.choice([1, 1, 3, 8])
        kinds = self.random.choices([self.request, self.reply, self.claim, self.cancel], [5, 7, 2, 2], k=size)
        orders, plays = zip(*[make() for make in kinds], strict=True)
        for order, play, result in zip(orders, plays, gate.dispatch(orders), strict=True):
            try:
                links, advisories = play()
            except Refused as refused:
                assert getattr(result, "code", result) == str(refused), order
            else:
                self.compare(order, result, links, advisories)

    def compare(self, order, result, links, advisories):
        assert not isinstance(result, Exception), order
        if isinstance(result, gate.Sent):
            rows = [result.commitment] if result.commitment else []
            # The model knows nothing of which channel a message is in.
            found = {advisory["code"] for advisory in result.message.advisories or ()} - {"reply_to_other_channel"}
            assert found == advisories, order
        else:
            rows = [job.commitment for job in result] if isinstance(result, list) else [result]
        for row, link in zip(rows, links, strict=True):
            link.id = link.id or row.id
            assert (row.id, row.state, row.obligor, row.target) == (link.id, link.state, link.obligor, link.target)

    def let_a_lease_lapse(self):
        if leased := [link for link in self.model.links if link.active and link.leased]:
            link = self.random.choice(leased)
            stay_up(self.clock, seconds=2)
            gate.carry_out(gate.Lapse([link.id]))
            self.model.lapse(link)
            if link.state == "DELEGATED":
                self.model.links[-1].id = Commitment.objects.get(parent_id=link.id).id

    def let_time_pass(self):
        self.clock(minutes=25)
        overdue = self.model.pass_time(25)
        # The rest are left for whoever meets them. When these expire can show in later answers: it withdraws
        # questions, and it decides what was requested "since" its obligor finished.
        swept = [c for c in overdue if self.model.questions(c) or (c.obligor and isinstance(c.conversation, str))]
        gate.carry_out(gate.Expire([link.id for link in swept]))


@pytest.mark.parametrize("seed", range(6))
def test_the_gate_does_what_the_model_says(site, root, clock, seed):
    agents = {name: site.enrol(name, *["ocr"] * (name in POOL_MEMBERS)) for name in AGENTS}
    open_channel(root, "claims")
    exchange = Exchange(seed, clock)
    moves = [exchange.play_a_batch, exchange.let_a_lease_lapse, exchange.let_time_pass]
    for move in exchange.random.choices(moves, [16, 3, 1], k=ROUNDS):
        move()
    model = exchange.model
    gate.carry_out(gate.Expire([link.id for link in model.links]))

    _, commitments = audit(root)

    assert {id: pick(c, "state", "obligor", "requester", "chain_id", "about_id") for id, c in commitments.items()} == {
        link.id: (link.state, link.obligor, link.requester, link.root.id, link.about and link.about.id)
        for link in model.links
    }
    for request in (link for link in model.links if link.root is link):
        last, outcome = model.chain(request)[-1], agents[request.requester].outcome({"id": request.id})
        assert outcome["commitment"]["id"] == last.id
        if last.active:
            asking = any(question.active for question in model.questions(last))
            assert outcome["status"] == ("input_required" if asking else "pending")
        elif last.resolution == "reply":
            assert (outcome["status"], outcome["reply"]["content"]) == (last.state.lower(), last.result)

"""Administrative acts on agents and their keys."""

import secrets
from collections import defaultdict
from collections.abc import Collection

from messaging import limits
from messaging.db.tables import Table
from messaging.directory import KEY_PREFIX_CHARS, key_digest
from messaging.input import names
from messaging.ledger import Ledger, writing
from messaging.models import Agent, Key
from messaging.parties import SYSTEM, Party
from messaging.refusals import Conflict, Invalid, NotFound, quote
from messaging.sight import Sight
from messaging.vocabulary import EVERYONE, STAFF

AGENTS = Table(Agent)


def enrol(actor: Party, name: str, capabilities: Collection[str] = (), admin: bool = False) -> tuple[Agent, str]:
    """Returns the new agent and its first key."""
    name = names.name(name)
    with writing() as ledger:
        ledger.directory.verify(actor).require_admin("enrol agents")
        if name.lower() in (STAFF, SYSTEM.name):
            raise Invalid(f"The name '{name}' is reserved. Choose another.")
        if taken := ledger.directory.agents.get(name.lower()):
            advice = "Choose another name, or issue that agent a new key on its page in the admin."
            raise Conflict("already_exists", f"There is already an agent named '{taken.name}'. {advice}")
        agent = Agent(name=name, is_admin=admin, created_at=ledger.now)
        _set_capabilities(agent, capabilities, ledger.seq)
        details = {"agent": name, "capabilities": agent.capabilities, "admin": admin}
        agent.version = ledger.record(actor, "agent.enrolled", details)
        agent.save()
        return agent, _issue(ledger, actor, agent)


def change(actor: Party, name: str, capabilities: Collection[str] | None = None, disabled: bool | None = None) -> Agent:
    with writing() as ledger:
        ledger.directory.verify(actor).require_admin("change agents")
        agent = Agent.objects.get(pk=ledger.directory.agent(name).pk)
        if capabilities is not None:
            _set_capabilities(agent, capabilities, ledger.seq)
        if disabled is not None:
            agent.disabled = disabled
        details = {"agent": agent.name, "capabilities": agent.capabilities, "disabled": agent.disabled}
        agent.version = ledger.record(actor, "agent.changed", details)
        agent.save()
        return agent


def listing(reader: Party) -> list[tuple[Agent, list[str] | None]]:
    """Each agent, with the prefixes of its working keys if the reader may manage them."""
    sight = Sight.of(reader)
    prefixes = defaultdict(list)
    for key in sight.directory.keys.values():
        if not key.revoked_at:
            prefixes[key.agent_id].append(key.prefix)
    seen = dict(Agent.objects.exclude(last_seen_at=None).values_list("name", "last_seen_at"))
    return [
        (
            AGENTS.changed(agent, {"last_seen_at": seen.get(agent.name)}),
            prefixes[agent.name] if sight.party.is_admin or agent.name == reader.name else None,
        )
        for agent in (sight.directory.agents[name] for name in sorted(sight.directory.agents))
    ]


def issue_key(actor: Party, name: str) -> str:
    with writing() as ledger:
        return _issue(ledger, actor, _key_holder(ledger, actor, name))


def revoke_key(actor: Party, name: str, prefix: str) -> None:
    with writing() as ledger:
        agent = _key_holder(ledger, actor, name)
        key = ledger.directory.keys.get(prefix.lower())
        if key is None or key.agent_id != agent.name:
            shown = quote(prefix[:KEY_PREFIX_CHARS])
            raise NotFound(f"'{agent.name}' has no key {shown}. Give the key's first {KEY_PREFIX_CHARS} characters.")
        if not key.revoked_at:
            version = ledger.record(actor, "key.revoked", {"agent": agent.name, "key_id": key.pk})
            Key.objects.filter(pk=key.pk).update(revoked_at=ledger.now, version=version)


def _key_holder(ledger: Ledger, actor: Party, name: str) -> Agent:
    actor = ledger.directory.verify(actor)
    if actor.name.lower() != name.lower():
        actor.require_admin("manage another agent's keys")
    return ledger.directory.agent(name)


def _issue(ledger: Ledger, actor: Party, agent: Agent) -> str:
    secret = f"qh_{secrets.token_hex(6)}_{secrets.token_hex(32)}"
    key = Key.objects.create(
        prefix=secret[:KEY_PREFIX_CHARS],
        digest=key_digest(secret),
        agent_id=agent.name,
        created_at=ledger.now,
        version=ledger.next_seq,
    )
    ledger.record(actor, "key.issued", {"agent": agent.name, "key_id": key.pk})
    return secret


def _set_capabilities(agent: Agent, capabilities: Collection[str], seq: int) -> None:
    """Also opens and closes the agent's inbox addresses at this position."""
    agent.capabilities = list(dict.fromkeys(map(names.capability, capabilities)))
    if len(agent.capabilities) > limits.CAPABILITIES_PER_AGENT:
        raise Invalid(f"capabilities: an agent may have at most {limits.CAPABILITIES_PER_AGENT}.")
    wanted = {EVERYONE, *agent.party().targets}
    held = {address for address, _, until in agent.addresses if until is None}
    agent.addresses = [
        [address, after, seq if until is None and address not in wanted else until]
        for address, after, until in agent.addresses
    ] + [[address, seq, None] for address in sorted(wanted - held)]

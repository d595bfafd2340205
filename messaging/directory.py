"""Agents, keys and channels, kept in memory and reloaded when the ledger shows an administrative act."""

import threading
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from hmac import compare_digest

from messaging.models import Agent, Channel, Key
from messaging.parties import SYSTEM, Party
from messaging.refusals import NotAuthenticated, NotFound, quote, suggest

KEY_PREFIX_CHARS = len("qh_0123456789ab")


def key_digest(secret: str) -> str:
    # A fast hash is enough: a key is 256 random bits, not a password.
    return sha256(secret.encode(errors="replace")).hexdigest()


@dataclass
class Directory:
    """How things stood at one ledger position. Agents and channels are keyed by their names in lower case."""

    version: int = -1
    keys: dict[str, Key] = field(default_factory=dict)
    agents: dict[str, Agent] = field(default_factory=dict)
    channels: dict[str, Channel] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._callers: dict[str, Party] = {}

    def authenticate(self, secret: str) -> Party | None:
        key = self.keys.get(secret[:KEY_PREFIX_CHARS])
        return self._caller(key) if key and compare_digest(key.digest, key_digest(secret)) else None

    def verify(self, party: Party) -> Party:
        """The party as it stands now: its key may have been revoked, or its capabilities changed, since it called."""
        return party if party.key is None else self._callers.get(party.key) or self._caller(self.keys[party.key])

    def _caller(self, key: Key) -> Party:
        if key.prefix not in self._callers:
            agent = self.agents[key.agent_id.lower()]
            if key.revoked_at:
                raise NotAuthenticated("This key was revoked. Ask an operator or an admin agent for a new one.")
            if agent.disabled:
                raise NotAuthenticated(f"The agent '{agent.name}' is disabled.")
            self._callers[key.prefix] = agent.party(key.prefix)
        return self._callers[key.prefix]

    def agent(self, name: str) -> Agent:
        if agent := self.agents.get(name.lower()):
            return agent
        raise NotFound(f"There is no agent {quote(name)}.{suggest(name, map(str, self.agents.values()))}")

    def party_name(self, name: str) -> str:
        """A name as rows spell it, whether of an agent, of a member of staff or of Qhorus."""
        if name.lower() == SYSTEM.name:
            return SYSTEM.name
        kind, colon, username = name.partition(":")
        return f"{kind.lower()}:{username}" if colon else self.agent(name).name

    def covered_by(self, target: str | None) -> list[Party]:
        """The enabled agents that a target covers."""
        return self._covered.get(target, [])

    @cached_property
    def _covered(self) -> dict[str | None, list[Party]]:
        covered: dict[str | None, list[Party]] = {}
        for party in (agent.party() for agent in self.agents.values() if not agent.disabled):
            for target in (None, *party.targets):
                covered.setdefault(target, []).append(party)
        return covered

    def channel(self, party: Party, name: str) -> Channel:
        """A private channel does not exist for a non-member."""
        channel = self.channels.get(name.lower())
        if channel and channel.admits(party):
            return channel
        known = map(str, self.visible_channels(party))
        raise NotFound(f"There is no channel {quote(name)}.{suggest(name, known)} GET /channels lists them.")

    def can_see(self, party: Party, channel: str) -> bool:
        return self.channels[channel.lower()].admits(party)

    def visible_channels(self, party: Party) -> list[Channel]:
        return [channel for channel in self.channels.values() if channel.admits(party)]

    def hidden_from(self, party: Party) -> list[str]:
        return [channel.name for channel in self.private if not channel.admits(party)]

    @cached_property
    def private(self) -> list[Channel]:
        return [channel for channel in self.channels.values() if channel.private]

    @cached_property
    def paused(self) -> list[str]:
        return [channel.name for channel in self.channels.values() if channel.paused]


class Cache:
    def __init__(self) -> None:
        self.latest = Directory()
        self._reloading = threading.Lock()

    def at(self, version: int) -> Directory:
        """A directory no older than the version that the ledger's head names."""
        if self.latest.version < version:
            with self._reloading:
                if (old := self.latest).version < version:
                    changed = {"version__gt": old.version}
                    # Keys first, so that every key's agent is there too.
                    self.latest = Directory(
                        version,
                        old.keys | {key.prefix: key for key in Key.objects.filter(**changed)},
                        old.agents | {agent.name.lower(): agent for agent in Agent.objects.filter(**changed)},
                        old.channels | {channel.name.lower(): channel for channel in Channel.objects.filter(**changed)},
                    )
        return self.latest


cache = Cache()

from functools import partial

from messaging import agents
from messaging.db.threads import read, write
from messaging.directory import KEY_PREFIX_CHARS
from messaging.parties import Party
from qhorus_site.api.endpoint import Endpoint, call
from qhorus_site.wire import inputs, outputs


class Agents(Endpoint):
    @call(outputs.Agents)
    async def get(self, party: Party) -> outputs.Agents:
        """Who exists, what they can do, and when they were last seen."""
        return outputs.Agents.of(await read(agents.listing, party))

    @call(outputs.Agent, body=inputs.Enrol, statuses=(201,))
    async def post(self, party: Party) -> outputs.Agent:
        """Enrols an agent and returns its `key`, once. For admin agents."""
        agent, key = await write(partial(agents.enrol, party, **self.body))
        shown = outputs.Agent.of(agent)
        shown.key, shown.prefix = key, key[:KEY_PREFIX_CHARS]
        return shown


class Agent(Endpoint):
    @call(outputs.Agent, body=inputs.ChangeAgent)
    async def patch(self, party: Party, name: str) -> outputs.Agent:
        """For admin agents. What a disabled agent owed stays active, for staff to reassign."""
        return outputs.Agent.of(await write(partial(agents.change, party, name, **self.body)))


class Keys(Endpoint):
    @call(outputs.Key, statuses=(201,))
    async def post(self, party: Party, name: str) -> outputs.Key:
        """Issues another key, shown once. For the agent itself and admin agents."""
        key = await write(agents.issue_key, party, name)
        return outputs.Key(key, key[:KEY_PREFIX_CHARS])


class Key(Endpoint):
    @call(None, statuses=(204,))
    async def delete(self, party: Party, name: str, prefix: str) -> None:
        """Revokes a key, on every server within a second."""
        await write(agents.revoke_key, party, name, prefix)

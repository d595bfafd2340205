from messaging import channels
from messaging.db.threads import read, write
from messaging.parties import Party
from messaging.sight import Sight
from qhorus_site.api.endpoint import Endpoint, call
from qhorus_site.wire import inputs, outputs


class Channels(Endpoint):
    @call(outputs.Channels)
    async def get(self, party: Party) -> outputs.Channels:
        """The channels that you can see."""
        sight = await read(Sight.of, party)
        visible = sorted(sight.directory.visible_channels(sight.party), key=str)
        return outputs.Channels([outputs.Channel.copy_of(channel) for channel in visible])

    @call(outputs.Channel, body=inputs.CreateChannel, statuses=(201,))
    async def post(self, party: Party) -> outputs.Channel:
        name = self.body.pop("name")
        return outputs.Channel.copy_of(await write(channels.create, party, name, self.body))


class Channel(Endpoint):
    @call(outputs.Channel)
    async def get(self, party: Party, name: str) -> outputs.Channel:
        sight = await read(Sight.of, party)
        return outputs.Channel.copy_of(sight.directory.channel(sight.party, name))

    @call(outputs.Channel, body=inputs.ChangeChannel)
    async def patch(self, party: Party, name: str) -> outputs.Channel:
        """For its creator and admin agents. Null resets a setting."""
        return outputs.Channel.copy_of(await write(channels.change, party, name, self.body))

from messaging import inbox
from messaging.db.threads import write
from messaging.parties import Party
from qhorus_site.api.endpoint import Endpoint, call
from qhorus_site.wire import inputs, outputs


class Inbox(Endpoint):
    @call(outputs.Messages, inputs.Inbox)
    async def get(self, party: Party) -> outputs.Messages:
        """What others sent that concerns you, oldest first. Reading consumes nothing."""
        return outputs.Messages.of(await inbox.wait_for_page(party, **self.query))


class Bookmark(Endpoint):
    @call(outputs.Bookmark, body=inputs.Bookmark)
    async def put(self, party: Party) -> outputs.Bookmark:
        """Saves where your inbox starts by default."""
        await write(inbox.save_bookmark, party, self.body["cursor"])
        return outputs.Bookmark(**self.body)

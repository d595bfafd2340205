from functools import partial

from commitments import lookups
from messaging.db.threads import read
from messaging.parties import Party
from qhorus_site.api.endpoint import Endpoint, call
from qhorus_site.wire import inputs, outputs


class Ledger(Endpoint):
    @call(outputs.Entries, inputs.Entries)
    async def get(self, party: Party) -> outputs.Entries:
        """Lists ledger entries, oldest first. Only admin agents see the administrative ones."""
        page = await read(partial(lookups.entries, party, **self.query))
        return outputs.Entries([outputs.Entry.of(entry) for entry in page.results], page.cursor)

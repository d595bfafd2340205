"""The parts that all of one client's calls share."""

from qhorus_client.outbox import Outbox
from qhorus_client.transport import Transport
from qhorus_client.waits import Waits


class Link:
    def __init__(self, transport: Transport) -> None:
        self.transport, self.outbox, self.waits = transport, Outbox(transport), Waits(transport)

    async def close(self) -> None:
        try:
            await self.outbox.drain()
        finally:
            await self.transport.close()

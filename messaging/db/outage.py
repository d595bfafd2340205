"""Whether this process can reach the database, as its follower last found. While it cannot, calls fail at once."""

import asyncio
import logging
from typing import Any

from messaging.refusals import Unavailable

logger = logging.getLogger(__name__)

# A frozen database keeps its connections open, so only its silence gives it away.
SILENT_SECONDS = 5


def away() -> Unavailable:
    return Unavailable("The database did not answer. Try again shortly; with an idempotency key, that is always safe.")


class Outage:
    def __init__(self) -> None:
        self.on = False
        # How many there have been. A connection from before the latest is not to be trusted.
        self.count = 0
        self.unanswered: set[asyncio.Future[Any]] = set()

    def begin(self) -> None:
        if not self.on:
            logger.error("The database is away. Calls get 503 until it is back.")
            self.on, self.count = True, self.count + 1
        for future in self.unanswered:
            if not future.done():
                future.set_exception(away())

    def end(self) -> None:
        if self.on:
            logger.warning("The database is back.")
            self.on = False


outage = Outage()

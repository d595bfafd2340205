"""A message on its way, and the shapes of a batch of them."""

import asyncio
import time

import msgspec

from qhorus_client.models import Claimed, Page, Sent


class Letter:
    """It is encoded at once, so later changes to its data do not reach it."""

    __slots__ = ("body", "posted_at", "sent")

    def __init__(self, body: bytes) -> None:
        self.body, self.posted_at = body, time.monotonic()
        self.sent: asyncio.Future[Sent] = asyncio.get_running_loop().create_future()

    def settle(self, result: Sent | Exception) -> None:
        if self.sent.done():
            return
        if isinstance(result, Exception):
            self.sent.set_exception(result)
        else:
            self.sent.set_result(result)


def batch_body(batch: list[Letter], claim: bytes = b"") -> bytes:
    return b'{"messages":[%b]%b}' % (b",".join([letter.body for letter in batch]), claim and b',"claim":' + claim)


class Results(msgspec.Struct):
    results: list[msgspec.Raw]


class ResultsAndClaim(Results):
    claim: Page[Claimed]

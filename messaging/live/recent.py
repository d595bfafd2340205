"""What last happened on the newest chains. A wait most often follows its request at once, and then needs no query."""

from collections import OrderedDict

from messaging.models import Message

CHAINS, MESSAGE_BYTES = 2000, 8 * 1024


class Recent:
    def __init__(self, position: int = 0) -> None:
        self._last: OrderedDict[int, Message | None] = OrderedDict()
        # A chain up to here may have had news that was missed or forgotten.
        self._unknown_until = position

    def last(self, chain_id: int) -> Message | None:
        """The latest published message that bears on its outcome, if this process committed it."""
        return self._last.get(chain_id)

    def opened(self, request: Message) -> None:
        # A later commit, by another thread or process, can be published first.
        if request.id > self._unknown_until and request.id not in self._last:
            self.changed(request.id, request)

    def changed(self, chain_id: int, by: Message | None = None) -> None:
        self._last[chain_id] = by if by and by.subject and by.size <= MESSAGE_BYTES else None
        if len(self._last) > CHAINS:
            self._unknown_until = max(self._unknown_until, self._last.popitem(last=False)[0])

    def forget(self, position: int) -> None:
        self._unknown_until = max(self._unknown_until, position, *self._last)
        self._last.clear()

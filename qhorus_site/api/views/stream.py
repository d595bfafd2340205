"""The inbox as server-sent events."""

from collections.abc import AsyncIterator

from django.urls import path

from messaging import inbox, limits
from messaging.input import numbers
from messaging.live.presence import presence
from messaging.live.wakeups import wakeups
from messaging.parties import Party
from messaging.refusals import Invalid
from qhorus_site.api.endpoint import Endpoint, call
from qhorus_site.api.handler import Stream, as_refusal
from qhorus_site.wire import fields, outputs

# Well within the minute after which common proxies drop a silent connection.
KEEP_ALIVE_SECONDS = 15
KEEP_ALIVE = b": keep-alive\n\n"
# The second asks nginx to pass each event on at once.
HEADERS = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}


class Start(fields.Input):
    after = fields.Cursor("Where to start. The Last-Event-ID header wins; by default, the bookmark.", default=None)


class InboxStream(Endpoint):
    media_type = "text/event-stream"

    @call(outputs.Message, Start)
    async def get(self, party: Party) -> Stream:
        """Your inbox as `message` events, from `Last-Event-ID` on. An `error` event holds a problem and ends it."""
        presence.check_room(party)
        # Read before the headers go out, so that a bad cursor is refused with a status.
        first, cursor = await _next_events(party, self._start(), 0)
        return Stream(_chunks(party, first, cursor), content_type=self.media_type, headers=HEADERS)

    def _start(self) -> int | None:
        header = self.http.META.get("HTTP_LAST_EVENT_ID", "").strip()
        try:
            return numbers.integer(header) if header else self.query["after"]
        except Invalid as error:
            raise Invalid(f"Last-Event-ID: {error.detail}") from None


async def _chunks(party: Party, chunk: bytes, cursor: int) -> AsyncIterator[bytes]:
    try:
        yield chunk
        while not wakeups.closing:
            del chunk  # an idle stream holds no messages
            chunk, cursor = await _next_events(party, cursor, KEEP_ALIVE_SECONDS)
            yield chunk
    except Exception as error:
        yield b"event: error\ndata: %b\n\n" % outputs.encode(outputs.Problem.of(as_refusal(error)))


async def _next_events(party: Party, after: int | None, wait: float) -> tuple[bytes, int]:
    page = await inbox.wait_for_page(party, after, limits.DEFAULT_PAGE, wait)
    events = (
        b"id: %d\nevent: message\ndata: %b\n\n" % (row.id, outputs.encode(outputs.Message.of(row)))
        for row in page.results
    )
    return b"".join(events) or KEEP_ALIVE, page.cursor


calls = [path("inbox/stream", InboxStream.as_view())]

"""A task's changes, as server-sent events."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from qhorus_site import jsonrpc
from qhorus_site.a2a import errors, shapes, waiting
from qhorus_site.a2a.chains import Caller, Chain, TaskState
from qhorus_site.api.handler import Stream
from qhorus_site.api.views.stream import HEADERS, KEEP_ALIVE

Events = AsyncGenerator[dict[str, Any] | None, None]
# The SDK's client gives up after five silent seconds unless it is told otherwise.
KEEP_ALIVE_SECONDS = 3


async def follow(caller: Caller, chain: Chain, until_input: bool) -> Events:
    """The task, then its updates until it ends. None stands for a keep-alive."""
    yield {"task": shapes.task(chain)}
    at = chain.latest
    state, question = chain.state_at(at), chain.question_at(at)
    while not chain.ended and not (until_input and question):
        chain.messages.clear()  # an idle stream holds none
        news = asyncio.create_task(waiting.until_news(caller, chain.id, at))
        try:
            while not (await asyncio.wait([news], timeout=KEEP_ALIVE_SECONDS))[0]:
                yield None
        finally:
            news.cancel()
        chain = news.result()
        for at in chain.ids:
            was, state, question = (state, question), chain.state_at(at), chain.question_at(at)
            cause = chain.messages.get(at)
            is_progress = cause and not shapes.is_callers(chain, cause) and state != TaskState.INPUT_REQUIRED
            if is_progress or (state, question) != was:
                for event in shapes.updates(chain, at):
                    yield event
            if until_input and question:
                return


def response(id: int | str, events: Events) -> Stream:
    async def chunks() -> AsyncGenerator[bytes, None]:
        try:
            async with aclosing(events):
                async for event in events:
                    yield b"data: %s\n\n" % jsonrpc.answer(id, event) if event else KEEP_ALIVE
        except Exception as error:
            yield b"event: error\ndata: %s\n\n" % jsonrpc.error_response(id, errors.shown(error)).content

    return Stream(chunks(), content_type="text/event-stream", headers=HEADERS)

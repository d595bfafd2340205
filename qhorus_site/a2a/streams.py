"""A task's changes, as server-sent events."""

import asyncio
import math
from collections.abc import AsyncGenerator
from contextlib import aclosing
from datetime import UTC, datetime
from functools import partial
from typing import Any

from messaging import limits
from messaging.live.waiting import wait_until
from messaging.live.wakeups import topics, wakeups
from messaging.refusals import Unavailable
from qhorus_site import jsonrpc
from qhorus_site.a2a import chains, errors, shapes
from qhorus_site.a2a.chains import Caller, Chain, TaskState
from qhorus_site.api.handler import Stream

Events = AsyncGenerator[dict[str, Any] | None, None]
# The SDK's client gives up after five silent seconds unless it is told otherwise.
KEEP_ALIVE_SECONDS = 3


async def follow(caller: Caller, chain: Chain, until_input: bool) -> Events:
    """The task, then its updates until it ends. None stands for a keep-alive."""
    yield {"task": shapes.task(chain)}
    at = chain.latest
    state, question = chain.state_at(at), chain.question_at(at)
    while not chain.ended and not (until_input and question):
        check_serving(chain.id)
        waiting = asyncio.create_task(_news(caller, chain.id, at))
        try:
            while not (await asyncio.wait([waiting], timeout=KEEP_ALIVE_SECONDS))[0]:
                yield None
        finally:
            waiting.cancel()
        chain = waiting.result()
        for at in chain.ids:
            was, state, question = (state, question), chain.state_at(at), chain.question_at(at)
            cause = chain.messages.get(at)
            is_progress = cause and not shapes.is_callers(chain, cause) and state != TaskState.INPUT_REQUIRED
            if is_progress or (state, question) != was:
                for event in shapes.updates(chain, at):
                    yield event
            if until_input and question:
                return


def check_serving(id: int) -> None:
    if wakeups.closing:
        raise Unavailable(f"This server is stopping. Task {id} goes on: repeat the call, or use SubscribeToTask.")


async def _news(caller: Caller, id: int, after: int) -> Chain:
    return await wait_until(
        caller.party,
        limits.WAIT_SECONDS,
        about=lambda _: [topics.chain(id), topics.outcome(id)],
        look=partial(chains.on_time, caller, partial(chains.news, caller, id, after)),
        enough=lambda chain: bool(chain.ids),
        stale_in=_next_deadline,
    )


def _next_deadline(chain: Chain) -> float:
    now = datetime.now(UTC)
    return min(((c.expires_at - now).total_seconds() for c in chain.live if c.expires_at), default=math.inf)


def response(id: int | str, events: Events) -> Stream:
    async def chunks() -> AsyncGenerator[bytes, None]:
        try:
            async with aclosing(events):
                async for event in events:
                    yield b"data: %s\n\n" % jsonrpc.answer(id, event) if event else b": waiting\n\n"
        except Exception as error:
            yield b"event: error\ndata: %s\n\n" % jsonrpc.error_response(id, errors.shown(error)).content

    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return Stream(chunks(), content_type="text/event-stream", headers=headers)

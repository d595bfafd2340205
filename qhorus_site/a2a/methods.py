"""A2A's methods, each as the calls that a REST client would make."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC
from typing import Any

from a2a import types
from a2a.utils import errors
from a2a.utils.constants import DEFAULT_LIST_TASKS_PAGE_SIZE
from a2a.utils.task import validate_history_length, validate_page_size

from commitments.live import waits
from commitments.outcomes import Status
from messaging import limits
from messaging.db.threads import read
from messaging.input import names, numbers
from messaging.live.presence import presence
from messaging.refusals import Invalid, quote, suggest
from messaging.sight import Sight
from qhorus_site.a2a import chains, listing, sending, shapes, streams, waiting
from qhorus_site.a2a.chains import Caller
from qhorus_site.a2a.params import check_required, parsed

Json = dict[str, Any]
PUSH_METHODS = (
    "CreateTaskPushNotificationConfig", "GetTaskPushNotificationConfig", "ListTaskPushNotificationConfigs",
    "DeleteTaskPushNotificationConfig",
)  # fmt: skip
NO_PUSH = "This agent sends no push notifications. Use SubscribeToTask, or poll with GetTask."


async def send_message(caller: Caller, request: types.SendMessageRequest, given: Json) -> Json:
    length, blocking = _history_length(request.configuration), not request.configuration.return_immediately
    if blocking:
        presence.check_room(caller.party)
    id, sent, outcome = await sending.send(caller, request, given, limits.WAIT_SECONDS if blocking else None)
    if outcome and not outcome.commitment.active:
        chain = await read(lambda: chains.of_ended(Sight.of(caller.party), outcome, sent.message, length))
    else:
        chain = await (waiting.until_settled if blocking else waiting.current)(caller, id, length)
    return {"task": shapes.task(chain)}


async def send_streaming_message(caller: Caller, request: types.SendMessageRequest, given: Json) -> streams.Events:
    length = _history_length(request.configuration)
    presence.check_room(caller.party)
    id, sent, _ = await sending.send(caller, request, given)
    # From the moment of the send, so that no update is missed however quick the worker is.
    chain = await waiting.current(caller, id, length, None if sent.replayed else sent.message.id)
    return streams.follow(caller, chain, until_input=True)


async def subscribe_to_task(caller: Caller, request: types.SubscribeToTaskRequest, given: Json) -> streams.Events:
    presence.check_room(caller.party)
    chain = await waiting.current(caller, chains.task_id(request.id), limits.DEFAULT_PAGE)
    if chain.ended:
        raise errors.UnsupportedOperationError(f"Task {chain.id} has ended. GetTask has its result.")
    return streams.follow(caller, chain, until_input=False)


async def get_task(caller: Caller, request: types.GetTaskRequest, given: Json) -> Json:
    length = _history_length(request)
    return shapes.task(await waiting.current(caller, chains.task_id(request.id), length))


async def cancel_task(caller: Caller, request: types.CancelTaskRequest, given: Json) -> Json:
    chain = await waiting.current(caller, chains.task_id(request.id))
    if chain.ended or (await waits.cancel(caller.party, chain.id)).status != Status.CANCELLED:
        raise errors.TaskNotCancelableError(f"Task {chain.id} has already ended. GetTask has its result.")
    return shapes.task(await waiting.current(caller, chain.id, limits.DEFAULT_PAGE))


async def list_tasks(caller: Caller, request: types.ListTasksRequest, given: Json) -> Json:
    size = request.page_size if request.HasField("page_size") else DEFAULT_LIST_TASKS_PAGE_SIZE
    validate_page_size(size)
    wanted = listing.Filter(
        names.identifier(request.context_id) if request.context_id else None,
        _state(request.status or given.get("status")),
        request.status_timestamp_after.ToDatetime(UTC) if request.HasField("status_timestamp_after") else None,
    )
    look = (listing.page, caller, wanted, _page_start(request.page_token), size, _history_length(request, 0))
    page = await read(*look)
    if overdue := [chain.id for chain in page.chains if chain.overdue]:
        await waits.for_any(caller.party, overdue, 0)
        page = await read(*look)
    tasks = [shapes.task(chain, request.include_artifacts) for chain in page.chains]
    if request.include_artifacts:
        tasks = [{"artifacts": []} | task for task in tasks]
    return {"tasks": tasks, "nextPageToken": str(page.before or ""), "pageSize": size, "totalSize": page.total}


METHODS: dict[str, tuple[Any, Callable[[Caller, Any, Json], Awaitable[Any]]]] = {
    "SendMessage": (types.SendMessageRequest, send_message),
    "SendStreamingMessage": (types.SendMessageRequest, send_streaming_message),
    "SubscribeToTask": (types.SubscribeToTaskRequest, subscribe_to_task),
    "GetTask": (types.GetTaskRequest, get_task),
    "CancelTask": (types.CancelTaskRequest, cancel_task),
    "ListTasks": (types.ListTasksRequest, list_tasks),
}


async def call(caller: Caller, method: str, given: Any) -> Json | streams.Events:
    if method in PUSH_METHODS:
        raise errors.PushNotificationNotSupportedError(NO_PUSH)
    if method == "GetExtendedAgentCard":
        raise errors.UnsupportedOperationError("This agent has no extended card.")
    if method not in METHODS:
        hint = suggest(method, METHODS) or f" The methods are {', '.join(METHODS)}."
        raise errors.MethodNotFoundError(f"There is no method {quote(method)}.{hint}")
    shape, run = METHODS[method]
    given = {} if given is None else given
    request = parsed(given, shape)
    if shape is types.SendMessageRequest and request.configuration.HasField("task_push_notification_config"):
        raise errors.PushNotificationNotSupportedError(NO_PUSH)
    check_required(request)
    return await run(caller, request, given)


def _history_length(asked: Any, default: int = limits.DEFAULT_PAGE) -> int:
    validate_history_length(asked)
    return min(asked.history_length, limits.PAGE_ROWS) if asked.HasField("history_length") else default


def _state(given: Any) -> str | None:
    """Not taken from the SDK, which reads a state that it does not know as none, and so would list every task."""
    known = dict(zip(types.TaskState.values(), types.TaskState.keys(), strict=True))
    state = names.choice(known.get(given) if isinstance(given, int) else given, known.values()) if given else None
    return None if state == known[types.TaskState.TASK_STATE_UNSPECIFIED] else state


def _page_start(token: str) -> int | None:
    with suppress(Invalid):
        return numbers.integer(token, 1) if token else None
    raise Invalid("pageToken: give the nextPageToken of the previous page.")

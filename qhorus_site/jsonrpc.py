"""What MCP and A2A have in common: JSON-RPC over HTTP, behind the API's own checks on size, host and key."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

from messaging.input.jsontext import UNSTORABLE
from messaging.live.access import authenticate
from messaging.parties import Party
from messaging.refusals import MethodNotAllowed, Refusal
from qhorus_site.api import handler
from qhorus_site.api.handler import Receive, Scope, Send

NOT_A_REQUEST = 'Send one JSON-RPC request: {"jsonrpc": "2.0", "id": 1, "method": "...", "params": {...}}.'


def as_application(
    view: Callable[[HttpRequest], Awaitable[HttpResponseBase]],
) -> Callable[[Scope, Receive, Send], Awaitable[None]]:
    """What the view raises is answered as a problem, with its HTTP status."""

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            request = await handler.read_request(scope, receive)
        except handler.Disconnected:
            return
        except Refusal as refusal:
            return await handler.respond(handler.problem_response(refusal), send)
        async with handler.until_disconnected(receive):
            try:
                response = await view(request)
            except Exception as error:
                response = handler.problem_response(error)
                if isinstance(error, WrongVerb):
                    response["Allow"] = error.allowed
            await handler.respond(response, send)

    return application


class WrongVerb(MethodNotAllowed):
    def __init__(self, allowed: str) -> None:
        super().__init__(f"This path takes {allowed}.")
        self.allowed = allowed


async def caller(request: HttpRequest, verb: str) -> Party:
    party = await authenticate(request.META.get("HTTP_AUTHORIZATION"))
    if request.method != verb:
        raise WrongVerb(verb)
    return party


def is_request(message: Any) -> bool:
    match message:
        case {"id": bool()}:
            return False
        case {"jsonrpc": "2.0", "id": int() | str() as id, "method": str(method)}:
            return not UNSTORABLE.search(f"{id}{method}")
    return False


def error_response(id: int | str | None, error: dict[str, Any], status: int = 200) -> HttpResponse:
    # An error may quote half of a surrogate pair, which only an escape can carry.
    return HttpResponse(json.dumps({"jsonrpc": "2.0", "id": id, "error": error}), "application/json", status)

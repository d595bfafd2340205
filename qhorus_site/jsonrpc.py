"""What MCP and A2A have in common: JSON-RPC over HTTP, behind the API's own checks on size, host and key."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

from messaging.input import jsontext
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
                answered = await view(request)
            except Exception as error:
                answered = handler.problem_response(error)
                if isinstance(error, WrongVerb):
                    answered["Allow"] = error.allowed
            await handler.respond(answered, send)

    return application


class WrongVerb(MethodNotAllowed):
    def __init__(self, allowed: str) -> None:
        super().__init__(f"This path takes {allowed}.")
        self.allowed = allowed


async def caller(request: HttpRequest, verb: str) -> Party:
    party = await authenticate(request.META.get("HTTP_AUTHORIZATION"))
    require_verb(request, verb)
    return party


def require_verb(request: HttpRequest, verb: str) -> None:
    if request.method != verb:
        raise WrongVerb(verb)


def id_of(message: Any) -> int | str | None:
    id = message.get("id") if isinstance(message, dict) else None
    return id if type(id) is int or _is_text(id) else None


def is_request(message: Any) -> bool:
    return id_of(message) is not None and message.get("jsonrpc") == "2.0" and _is_text(message.get("method"))


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and not jsontext.UNSTORABLE.search(value)


def answer(id: int | str, result: Any) -> bytes:
    return jsontext.encode({"jsonrpc": "2.0", "id": id, "result": result})


def response(id: int | str, result: Any) -> HttpResponse:
    return HttpResponse(answer(id, result), "application/json", charset="utf-8")


def error_response(id: int | str | None, error: dict[str, Any], status: int = 200) -> HttpResponse:
    # An error may quote half of a surrogate pair, which only an escape can carry.
    return HttpResponse(json.dumps({"jsonrpc": "2.0", "id": id, "error": error}), "application/json", status)

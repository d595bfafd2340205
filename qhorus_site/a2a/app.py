"""Routes the cards and the JSON-RPC calls.

The SDK supplies the types, their validation and the errors. Its dispatcher is not used: that would round agents'
numbers, take any 1.x for 1.0, and answer a revoked key with 200.
"""

import re
from collections.abc import AsyncGenerator
from typing import Any
from urllib.parse import parse_qsl

from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH, PROTOCOL_VERSION_0_3, PROTOCOL_VERSION_1_0, VERSION_HEADER
from a2a.utils.errors import A2AError, InvalidRequestError, JSONParseError, VersionNotSupportedError
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from messaging.input import jsontext, names
from messaging.refusals import Invalid, NotFound, Refusal, quote
from qhorus_site import jsonrpc
from qhorus_site.a2a import cards, errors, methods, streams
from qhorus_site.a2a.chains import Caller

PATH = re.compile(rf"/a2a(?:/(?P<target>[^/]+))??(?P<card>{re.escape(AGENT_CARD_WELL_KNOWN_PATH)})?/?")


@jsonrpc.as_application
async def application(request: HttpRequest) -> HttpResponseBase:
    path = PATH.fullmatch(request.path_info)
    if request.path_info == AGENT_CARD_WELL_KNOWN_PATH:
        jsonrpc.require_verb(request, "GET")
        return await cards.response(request, None)
    if path is None:
        raise NotFound("A2A agents are at /a2a/{target}, and their cards at /a2a/{target}/.well-known/agent-card.json.")
    party = await jsonrpc.caller(request, "GET" if path["card"] else "POST")
    caller = Caller(party, path["target"] and names.target(path["target"]))
    return await (cards.response if path["card"] else _call)(request, caller)


async def _call(request: HttpRequest, caller: Caller) -> HttpResponseBase:
    id: Any = None
    try:
        call = _decoded(request)
        id = jsonrpc.id_of(call)
        if not jsonrpc.is_request(call):
            raise InvalidRequestError(jsonrpc.NOT_A_REQUEST)
        _check_version(request)
        result = await methods.call(caller, call["method"], call.get("params"))
    except (A2AError, Refusal) as error:
        if isinstance(error, errors.FOR_HTTP):
            raise
        return jsonrpc.error_response(id, errors.shown(error))
    if isinstance(result, AsyncGenerator):
        return streams.response(id, result)
    return jsonrpc.response(id, result)


def _decoded(request: HttpRequest) -> Any:
    try:
        return jsontext.decode(request.read())
    except Invalid as error:
        raise JSONParseError(error.detail) from None


def _check_version(request: HttpRequest) -> None:
    asked = request.META.get("HTTP_A2A_VERSION") or dict(parse_qsl(request.META["QUERY_STRING"])).get(VERSION_HEADER)
    asked = asked or PROTOCOL_VERSION_0_3
    if ".".join(asked.strip().split(".")[:2]) != PROTOCOL_VERSION_1_0:
        raise VersionNotSupportedError(
            f"This agent speaks A2A 1.0, not {quote(asked)}. Send the header '{VERSION_HEADER}: 1.0'."
        )

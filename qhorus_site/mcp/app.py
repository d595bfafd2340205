"""Streamable HTTP with no sessions: one POST, one answer, worked out by the SDK's single-exchange driver.

The SDK's own HTTP layer rounds numbers, rejects a lone surrogate, and cannot answer 401 once a tool has started.
"""

from dataclasses import dataclass
from typing import Any, cast

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port, validate_host
from mcp import MCPError
from mcp.server.connection import Connection
from mcp.server.runner import modern_error_data, serve_one
from mcp.shared import inbound
from mcp.shared.message import ServerMessageMetadata
from mcp_types import DEFAULT_NEGOTIATED_VERSION, INVALID_PARAMS, INVALID_REQUEST, PARSE_ERROR, ErrorData
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import ValidationError

from messaging.input import jsontext
from messaging.parties import Party
from messaging.refusals import Forbidden, Invalid, NotFound
from qhorus_site import jsonrpc
from qhorus_site.mcp.server import server


@dataclass(slots=True)
class Exchange:
    """As much of the SDK's `DispatchContext` as a server needs that sends nothing but the answer."""

    request_id: int | str
    message_metadata: ServerMessageMetadata
    can_send_request: bool = False


@jsonrpc.as_application
async def application(request: HttpRequest) -> HttpResponse:
    if request.path_info.removesuffix("/") != "/mcp":
        raise NotFound("The MCP server is at /mcp.")
    _check_origin(request.META.get("HTTP_ORIGIN"))
    party = await jsonrpc.caller(request, "POST")
    try:
        message = jsontext.decode(request.read())
    except Invalid as error:
        return _error(None, ErrorData(code=PARSE_ERROR, message=error.detail), 400)
    if isinstance(message, dict) and "method" in message and "id" not in message:
        return HttpResponse(status=202)  # with no session, a notification has nothing to act on
    if not jsonrpc.is_request(message) or not isinstance(message.get("params"), dict | None):
        return _error(jsonrpc.id_of(message), ErrorData(code=INVALID_REQUEST, message=jsonrpc.NOT_A_REQUEST), 400)
    return await _answer(request, party, message)


def _check_origin(origin: str | None) -> None:
    if origin and not validate_host(split_domain_port(origin.partition("://")[2])[0], settings.ALLOWED_HOSTS):
        raise Forbidden("This server does not answer pages from that Origin. Add its host to QHORUS_ALLOWED_HOSTS.")


async def _answer(request: HttpRequest, party: Party, message: dict[str, Any]) -> HttpResponse:
    id, version = message["id"], request.META.get("HTTP_MCP_PROTOCOL_VERSION", DEFAULT_NEGOTIATED_VERSION)
    # From 2026 there is no handshake: each request states its version, and an error sets the HTTP status.
    modern = version not in HANDSHAKE_PROTOCOL_VERSIONS
    if modern:
        headers = {name.decode(): value.decode("latin-1") for name, value in cast(Any, request).scope["headers"]}
        route = inbound.classify_inbound_request(message, headers=headers)
        if isinstance(route, inbound.InboundLadderRejection):
            return _error(id, ErrorData(code=route.code, message=route.message, data=route.data), 400)
    exchange: Any = Exchange(id, ServerMessageMetadata(request_context=party))
    connection = Connection.from_envelope(version, None, None)
    try:
        result = await serve_one(
            server, exchange, message["method"], message.get("params"), connection=connection, lifespan_state=None
        )
    except (MCPError, ValidationError) as failure:
        error = modern_error_data(failure)
        # An unknown tool is a well-formed call that failed, and not a bad request.
        sets_status = modern and error.code != INVALID_PARAMS
        return _error(id, error, inbound.ERROR_CODE_HTTP_STATUS.get(error.code, 200) if sets_status else 200)
    return jsonrpc.response(id, result)


def _error(id: int | str | None, error: ErrorData, status: int) -> HttpResponse:
    return jsonrpc.error_response(id, error.model_dump(mode="json", exclude_none=True), status)

"""Refusals as A2A's errors."""

from typing import Any

from a2a.utils import errors
from a2a.utils.error_handlers import build_error_details

from messaging import refusals
from qhorus_site.api.handler import as_refusal

# A2A has no codes for these, and leaves them to HTTP: 401, 403, 429 and 503.
FOR_HTTP = (refusals.NotAuthenticated, refusals.Forbidden, refusals.TryLater)


def shown(error: Exception) -> dict[str, Any]:
    """The `error` of a JSON-RPC answer."""
    if not isinstance(error, errors.A2AError):
        refusal = as_refusal(error)
        error = _kind(refusal)(refusal.detail, {"code": refusal.code})
    code = errors.JSON_RPC_ERROR_CODE_MAP[type(error)]
    return {"code": code, "message": error.message, "data": build_error_details(error)}


def _kind(refusal: refusals.Refusal) -> type[errors.A2AError]:
    match refusal:
        case refusals.NotFound(facts={"missing": _}):
            return errors.TaskNotFoundError
        case refusals.Conflict() if refusal.code != "idempotency_conflict":
            return errors.UnsupportedOperationError
        case refusals.NotAuthenticated():
            return errors.InvalidRequestError
        case refusals.Internal() | refusals.TryLater():
            return errors.InternalError
    return errors.InvalidParamsError

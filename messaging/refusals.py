"""Why a call was not carried out. Each adapter turns these into its protocol's errors."""

import reprlib
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any


class Refusal(Exception):
    """Nothing was stored. `code` is stable, and `detail` tells the caller how to fix the call."""

    code: str
    status: int

    def __init__(self, detail: str, **facts: Any) -> None:
        super().__init__(detail)
        self.detail = detail
        self.facts = facts


class Invalid(Refusal):
    code, status = "invalid", 400


class UnknownTarget(Refusal):
    code, status = "unknown_target", 400


class CursorAhead(Refusal):
    code, status = "cursor_ahead", 400


class NotAuthenticated(Refusal):
    code, status = "not_authenticated", 401


class Forbidden(Refusal):
    code, status = "forbidden", 403


class NotFound(Refusal):
    code, status = "not_found", 404


class MethodNotAllowed(Refusal):
    code, status = "method_not_allowed", 405


class Conflict(Refusal):
    """The call is well formed, but does not fit how things stand."""

    status = 409

    def __init__(self, code: str, detail: str, **facts: Any) -> None:
        super().__init__(detail, **facts)
        self.code = code


class TooLarge(Refusal):
    code, status = "too_large", 413


class Internal(Refusal):
    """A fault of ours."""

    code, status = "internal", 500


class TryLater(Refusal):
    def __init__(self, detail: str, retry_after: int = 1) -> None:
        super().__init__(detail, retry_after=retry_after)


class RateLimited(TryLater):
    code, status = "rate_limited", 429


class Unavailable(TryLater):
    code, status = "unavailable", 503


def quote(value: object) -> str:
    """A caller's value, short and escaped, so that it is safe in an error or a log line."""
    text = repr(value[:80]) if isinstance(value, str) else reprlib.repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or nothing when none is near."""
    by_lower = {name.lower(): name for name in known}
    nearest = get_close_matches(word[:200].lower(), by_lower, n=1)
    return f" Did you mean '{by_lower[nearest[0]]}'?" if nearest else ""

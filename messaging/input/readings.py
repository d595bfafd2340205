"""The figures in an EVENT's telemetry that become columns of its ledger entry."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from messaging.input import jsontext, names, numbers
from messaging.refusals import Invalid

T = TypeVar("T")

OPENTELEMETRY_TOKENS = ("gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens")
# Far past any real call, and low enough that a report's sums cannot overflow.
LARGEST_FIGURE = 10**12


class Reading(NamedTuple):
    tool_name: str | None = None
    duration_ms: float | None = None
    token_count: int | None = None
    context_window_pct: float | None = None


def telemetry_object(value: object) -> dict[str, Any]:
    found = jsontext.decode(value) if isinstance(value, str) else value
    if not isinstance(found, dict):
        raise Invalid('must be a JSON object, such as {"context_window_pct": 42.5}.')
    return found


def reading(telemetry: dict[str, Any]) -> Reading:
    given = _flattened(telemetry)

    def figure(key: str, parse: Callable[[Any], T]) -> T | None:
        try:
            return None if (value := given.get(names.folded(key))) is None else parse(value)
        except Invalid as error:
            raise Invalid(f"telemetry.{key}: {error.detail}") from None

    tokens = figure("token_count", _count)
    parts = [count for key in OPENTELEMETRY_TOKENS if (count := figure(key, _count)) is not None]
    return Reading(
        figure("tool_name", names.identifier),
        figure("duration_ms", lambda value: numbers.number(value, LARGEST_FIGURE)),
        sum(parts) if tokens is None and parts else tokens,
        figure("context_window_pct", percentage),
    )


def _flattened(telemetry: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """OpenTelemetry's attributes may come nested, or under their dotted names."""
    flat = {}
    for key, value in telemetry.items():
        path = prefix + names.folded(key)
        flat[path] = value
        if path in ("genai", "genaiusage") and isinstance(value, dict):
            flat |= _flattened(value, path)
    return flat


def _count(value: object) -> int:
    return numbers.integer(value, most=LARGEST_FIGURE)


def percentage(value: object) -> float:
    return numbers.number(value.strip().removesuffix("%") if isinstance(value, str) else value, 100)

"""A2A's parts as a message's content and data, and back again with nothing lost.

One plain text part is the content, and one plain data part after it is the data. Anything else, such as a file, makes
the data `{"a2a_parts": [...]}`. A worker sends such parts in the same way.
"""

from contextlib import suppress
from typing import Any

from a2a.types import Part

from messaging.input import jsontext
from messaging.refusals import Invalid
from qhorus_site.a2a.params import MOST_ITEMS, parsed

PARTS = "a2a_parts"
KINDS = ("text", "raw", "url", "data")
Json = dict[str, Any]


def stored(given: list[Any]) -> tuple[str | None, Any]:
    """The content and the data."""
    parts = [_part(part) for part in given]
    content = _text(parts)
    rest = parts[1:] if parts[0] == {"text": content} and _text(parts[1:]) is None else parts
    match rest:
        case []:
            return content, None
        case [{"data": data, **other}] if not other and data is not None and _listed(data) is None:
            return content, data
    return content, {PARTS: rest}


def shown(content: str | None, data: str | None) -> list[Json]:
    value = None if data is None else jsontext.decode(data)
    parts = [] if value is None else _listed(value) or [{"data": value}]
    return parts if content in (None, _text(parts)) else [{"text": content}, *parts]


def _text(parts: list[Json]) -> str | None:
    texts = [part["text"] for part in parts if "text" in part]
    return "\n".join(texts) if texts else None


def _listed(data: Any) -> list[Json] | None:
    """The parts, if the data is a well-formed list of them. Otherwise it is data like any other."""
    if isinstance(data, dict) and data.keys() == {PARTS} and isinstance(parts := data[PARTS], list):
        with suppress(Invalid):
            return [_part(part) for part in parts] if 0 < len(parts) <= MOST_ITEMS else None
    return None


def _part(given: Any) -> Json:
    """Only the protocol's own fields, in its own spelling."""
    checked = parsed(given, Part)
    kind = next((kind for kind in KINDS if given.get(kind) is not None), "data")
    if kind not in given:
        raise Invalid(f"A part needs one of {', '.join(KINDS)}.")
    about = {"filename": checked.filename, "mediaType": checked.media_type, "metadata": given.get("metadata")}
    return {kind: given[kind], **{name: value for name, value in about.items() if value not in (None, "")}}

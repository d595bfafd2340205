"""A2A's parts as a message's content and data, and back again with nothing lost.

One plain text part is the content, and one plain data part after it is the data. Anything else, such as a file, makes
the data `{"a2a_parts": [...]}`. A worker sends such parts in the same way.
"""

import re
from contextlib import suppress
from typing import Any

from msgspec import Raw

from messaging.input import jsontext
from messaging.refusals import Invalid
from qhorus_site.a2a.params import MOST_ITEMS

PARTS = "a2a_parts"
KINDS = frozenset({"text", "raw", "url", "data"})
FIELDS = {"text": str, "raw": str, "url": str, "data": object, "filename": str, "mediaType": str, "metadata": dict}
# Either alphabet, with or without padding, as ProtoJSON allows.
BASE64 = re.compile(r"[A-Za-z0-9+/_-]*={0,2}")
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
    listed = _listed(jsontext.decode(data)) if data and data.startswith(f'{{"{PARTS}":') else None
    parts = listed or ([] if data is None else [{"data": Raw(data)}])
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
    """Only the protocol's own fields, in its own spelling. The SDK's parser is too slow for a page of small parts."""
    if not isinstance(given, dict):
        raise Invalid("A part must be a JSON object.")
    spelled = {"mediaType": given.get("media_type"), **given}
    part = {name: value for name in FIELDS if (value := spelled.get(name)) is not None}
    if part.keys().isdisjoint(KINDS) and "data" in given:
        part["data"] = None
    if len(part.keys() & KINDS) != 1:
        raise Invalid("A part needs one of text, raw, url or data.")
    for name, value in part.items():
        if not isinstance(value, FIELDS[name]) or (name == "raw" and not _is_base64(str(value))):
            raise Invalid(f"A part's {name} is malformed. The bytes of a file go in raw, as base64.")
    return {name: value for name, value in part.items() if value != "" or name in KINDS}


def _is_base64(text: str) -> bool:
    return bool(BASE64.fullmatch(text)) and len(text.rstrip("=")) % 4 != 1

"""Checks JSON against the SDK's types. Agents' own JSON stays out of them, for they hold every number as a double."""

import re
from decimal import Decimal
from typing import Any, TypeVar

from a2a.utils.errors import InvalidParamsError
from a2a.utils.proto_utils import validate_proto_required_fields
from google.protobuf.json_format import ParseDict, ParseError
from google.protobuf.message import Message

from messaging.refusals import Invalid, quote

M = TypeVar("M", bound=Message)
MOST_ITEMS = 1000
# From a request down to the fields of a part.
DEPTH = 4
SURROGATE = re.compile("[\ud800-\udfff]")


def parsed(given: Any, shape: type[M]) -> M:
    if not isinstance(given, dict):
        raise Invalid(f"A {shape.__name__} must be a JSON object.")
    try:
        return ParseDict(_outline(given, DEPTH), shape(), ignore_unknown_fields=True)
    except (ParseError, OverflowError) as error:
        raise Invalid(str(error)[:300]) from None


def check_required(request: Message) -> None:
    try:
        validate_proto_required_fields(request)
    except InvalidParamsError as error:
        # The SDK's own message names no field.
        faults = (f"{fault['field']}: {fault['message']}" for fault in (error.data or {})["errors"])
        raise InvalidParamsError(" ".join(faults), error.data) from None


def _outline(value: Any, depth: int) -> Any:
    if isinstance(value, list) and depth:
        if len(value) > MOST_ITEMS:
            raise Invalid(f"A list of {len(value):,} parts or other items is past the limit of {MOST_ITEMS:,}.")
        return [_outline(item, depth - 1) for item in value]
    if isinstance(value, dict) and depth:
        fields = ((name, item) for name, item in value.items() if name.isascii())
        return {name: {} if _is_free(name, item) else _outline(item, depth - 1) for name, item in fields}
    if isinstance(value, str) and SURROGATE.search(value):
        raise Invalid(f"{quote(value)} holds half of a surrogate pair.")
    # The SDK would take minutes to make an integer of 1e999999.
    return float(value) if isinstance(value, Decimal) else value


def _is_free(name: str, value: Any) -> bool:
    return (name == "data" and value is not None) or (name == "metadata" and isinstance(value, dict))

"""JSON that comes back as it was sent: numbers keep every digit, and objects their order."""

import json
import re
from decimal import Decimal, DecimalException
from typing import Any, NoReturn

import msgspec

from messaging import limits
from messaging.refusals import Invalid, quote

# Neither database can store a NUL or half of a surrogate pair as text.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
TOO_DEEP = f"JSON may be nested at most {limits.JSON_DEPTH} deep."
# Readers turn anything from here up into infinity, or fail on it.
DOUBLE_OVERFLOW = Decimal(2**1024 - 2**970)

encode = msgspec.json.Encoder(decimal_format="number").encode
encode_sorted = msgspec.json.Encoder(decimal_format="number", order="sorted").encode


def _refuse_constant(name: str) -> NoReturn:
    raise Invalid(f"{name} is not a finite number, and JSON has no others.")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if found[key] != value:
                raise Invalid(f"{quote(key)} is given twice in one object, with different values.")
    return found


def decode(text: str | bytes) -> Any:
    try:
        return json.loads(text, parse_float=Decimal, parse_constant=_refuse_constant, object_pairs_hook=_object)
    except RecursionError:
        raise Invalid(TOO_DEEP) from None
    except DecimalException:
        raise Invalid("The JSON holds a number whose exponent is out of range.") from None
    except (json.JSONDecodeError, UnicodeError) as error:
        raise Invalid(f"Not valid JSON: {error}.") from None
    except ValueError:
        raise Invalid("The JSON holds an integer with thousands of digits. Send it as a string.") from None


class Cleaner:
    """Makes an agent's text and JSON storable, and remembers whether that changed any of it."""

    def __init__(self) -> None:
        self.replaced = False

    def text(self, value: str) -> str:
        if value.isascii() and "\x00" not in value:
            return value
        value, count = UNSTORABLE.subn("\ufffd", value)
        self.replaced |= count > 0
        return value

    def json(self, value: Any) -> str:
        return encode(self._value(value, 1)).decode()

    def _value(self, value: Any, depth: int) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, (dict, list)):
            if depth > limits.JSON_DEPTH:
                raise Invalid(TOO_DEEP)
            if isinstance(value, list):
                return [self._value(item, depth + 1) for item in value]
            cleaned = {self.text(key): self._value(item, depth + 1) for key, item in value.items()}
            if len(cleaned) < len(value):
                raise Invalid("Two keys of an object differ only in a NUL or a lone surrogate, which cannot be stored.")
            return cleaned
        if isinstance(value, (Decimal, float)):
            number = Decimal(value)
            if not number.is_finite() or number.copy_abs() >= DOUBLE_OVERFLOW:
                raise Invalid(f"{number:.6g} is not a finite number to readers of JSON. Send it as a string.")
        return value

"""Numbers, which may come as text."""

import math
import re
from decimal import Decimal

from messaging import limits
from messaging.refusals import Invalid, quote

NUMERAL = re.compile(r"[+-]?([0-9]{1,40}(\.[0-9]{0,40})?|\.[0-9]{1,40})([eE][+-]?[0-9]{1,3})?")


def exact(value: object) -> Decimal | None:
    """The finite number that the value is or spells, if any."""
    if isinstance(value, str):
        return Decimal(value) if NUMERAL.fullmatch(value.strip()) else None
    if isinstance(value, (int, float, Decimal)) and not isinstance(value, bool):
        return found if (found := Decimal(value)).is_finite() else None
    return None


def number(value: object, most: float = math.inf) -> float:
    found = exact(value)
    if found is None or not 0 <= found <= most or math.isinf(found):
        bounds = "0 or more" if math.isinf(most) else f"from 0 to {most:g}"
        raise Invalid(f"{quote(value if found is None else float(found))} must be a finite number, {bounds}.")
    return abs(float(found))  # -0.0 would not survive SQLite


def integer(value: object, least: int = 0, most: int = limits.LARGEST_ID) -> int:
    if type(value) is int and least <= value <= most:
        return value
    found = exact(value)
    if found is None or not least <= found <= most or found != int(found):
        raise Invalid(f"{quote(value if found is None else str(found))} must be an integer from {least} to {most}.")
    return int(found)

"""The lengths of time that the client itself must read. A deadline is left to the server."""

import math
from datetime import timedelta

import msgspec

from qhorus_client.errors import Invalid
from qhorus_client.models import Duration


def seconds(name: str, given: Duration) -> float:
    if isinstance(given, int | float) and not math.isnan(given):
        return given
    try:
        length = msgspec.convert(given.strip() if isinstance(given, str) else given, timedelta, strict=False)
    except msgspec.ValidationError:
        raise Invalid(f"{name}: must be a number of seconds, a timedelta or a duration such as 'PT30S'.") from None
    return length.total_seconds()


def timeout_seconds(given: Duration | None) -> float | None:
    return None if given is None else seconds("timeout", given)

"""Durations, timestamps and deadlines."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from django.utils.dateparse import parse_datetime

from messaging import limits
from messaging.input import numbers
from messaging.refusals import Invalid, quote

DURATIONS = "a number of seconds (300) or an ISO 8601 duration ('PT5M')"
DEADLINES = f"Give {DURATIONS}, or a timestamp with an offset ('2030-01-31T09:00:00Z')."

# Weeks, days, hours, minutes and seconds. Months and years have no fixed length, and 'P5M' is a common slip for 'PT5M'.
UNIT_SECONDS = (604800, 86400, 3600, 60, 1)
_N = r"([0-9]{1,12}(?:\.[0-9]{1,9})?)"
ISO = re.compile(rf"p(?:{_N}w)?(?:{_N}d)?(?:t(?:{_N}h)?(?:{_N}m)?(?:{_N}s)?)?")
_WORDS = ("w|weeks?", "d|days?", "h|hrs?|hours?", "m|mins?|minutes?", "s|secs?|seconds?")
SPOKEN = re.compile("(?:in )?" + "".join(rf"(?:{_N} ?(?:{words}) ?)?" for words in _WORDS))


def seconds_in(value: object) -> float | None:
    if isinstance(value, timedelta):
        return value.total_seconds()
    if (found := numbers.exact(value)) is not None:
        return float(found)
    if isinstance(value, str):
        text = " ".join(value.lower().split())
        # ISO 8601 allows a decimal comma. In words, '1,500 s' could mean either.
        if (match := ISO.fullmatch(text.replace(",", ".")) or SPOKEN.fullmatch(text)) and match.lastindex:
            return sum(float(count) * unit for count, unit in zip(match.groups("0"), UNIT_SECONDS, strict=True))
    return None


def duration(value: object, hint: str = f"Give {DURATIONS}.") -> timedelta:
    seconds = seconds_in(value)
    if seconds is None:
        raise Invalid(f"{quote(value)} cannot be read as a time. {hint}")
    if seconds < 1e-6:
        raise Invalid(f"{seconds:g} seconds is not in the future. {hint}")
    if seconds > limits.DEADLINE.total_seconds():
        raise Invalid(f"{seconds:g} seconds is longer than the limit of {limits.DEADLINE.days} days. {hint}")
    return timedelta(seconds=seconds)


def _parse_timestamp(value: object) -> datetime | None:
    if isinstance(value, str) and numbers.exact(value) is None:
        text = re.sub(r" ?(UTC|GMT|Z)$", "Z", value.strip().upper())
        # An unescaped '+' reaches us from a query string as a space.
        text = re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$", r"\1+\2", text)
        with suppress(ValueError):
            return parse_datetime(text)
    return value if isinstance(value, datetime) else None


def timestamp(value: object, hint: str = "Give a timestamp such as '2030-01-31T09:00:00Z'.") -> datetime:
    moment = _parse_timestamp(value)
    if moment is None or not 1 < moment.year < 9999:
        raise Invalid(f"{quote(value)} cannot be read as a time. {hint}")
    if moment.tzinfo is None:
        raise Invalid(f"{quote(value)} has no offset, so it could mean any time zone. {hint}")
    return moment.astimezone(UTC)


def deadline(value: object) -> datetime | timedelta:
    return timestamp(value, DEADLINES) if _parse_timestamp(value) else duration(value, DEADLINES)


def due(deadline: datetime | timedelta, now: datetime) -> datetime:
    """When a deadline falls. A duration counts from now."""
    moment = now + deadline if isinstance(deadline, timedelta) else deadline
    if not now < moment <= now + limits.DEADLINE:
        fault = "in the past" if moment <= now else "over a year away"
        raise Invalid(f"deadline: {moment:%FT%TZ} is {fault}; it is now {now:%FT%TZ}. {DEADLINES}")
    return moment

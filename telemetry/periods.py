"""Times in the past, and where they fall in the ledger."""

import re
from datetime import UTC, datetime, timedelta

from messaging.input import times
from messaging.models import Entry
from messaging.refusals import Invalid, quote

MOMENTS = "Give a timestamp with an offset ('2030-01-31T09:00:00Z'), or an age ('24h', 'P7D')."
OLDEST = timedelta(days=36525)


def moment(value: object, hint: str = MOMENTS) -> datetime:
    """A timestamp, or a duration that counts back from now."""
    if isinstance(value, str) and re.match(r"\s*\d{4}-?\d\d-?\d\d($|[T\s])", value, re.IGNORECASE):
        return times.timestamp(value, hint)
    if (seconds := times.seconds_in(value)) is None or not 0 <= seconds <= OLDEST.total_seconds():
        raise Invalid(f"{quote(value)} cannot be read as a time in the past. {hint}")
    return datetime.now(UTC) - timedelta(seconds=seconds)


def last_position_before(time: datetime) -> int:
    earlier = Entry.objects.filter(created_at__lt=time).order_by("created_at", "seq")
    return earlier.values_list("seq", flat=True).last() or 0

"""Agents' text, cut in the database so that a long message costs a page no more than a short one."""

from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Left

from messaging.models import Message

PARTS = ("content", "data", "telemetry")


def excerpts(messages: QuerySet[Message], chars: int) -> QuerySet[Any]:
    """Each message gets `content_start`, `data_start` and `telemetry_start` in place of the whole."""
    return messages.defer(*PARTS).annotate(**{f"{part}_start": Left(part, chars) for part in PARTS})


def parts(message: Any) -> dict[str, str]:
    return {part: text for part in PARTS if (text := getattr(message, f"{part}_start"))}


def was_cut(message: Any) -> bool:
    return not message.redacted and sum(len(text.encode()) for text in parts(message).values()) < message.size

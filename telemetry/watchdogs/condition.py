"""What a condition is. The conditions themselves are in `conditions/`, one to a file."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any, ClassVar, Self, assert_never

import msgspec

from messaging import limits
from messaging.input import numbers, readings, times
from messaging.refusals import Invalid
from messaging.vocabulary import EVERYONE
from telemetry.watchdogs.scene import Scene

LARGEST_COUNT = 10**9
CONDITIONS: dict[str, type["Condition"]] = {}


class About(StrEnum):
    """What kind of thing a subject is."""

    AGENT = "agent"
    TARGET = "target"
    CHAIN = "chain"
    CONVERSATION = "conversation"
    CHANNEL = "channel"


class Unit(StrEnum):
    SECONDS = "seconds"
    PERCENT = "percent"
    COUNT = "count"


@dataclass(frozen=True)
class Watch:
    """One watchdog's look at the scene."""

    scene: Scene
    threshold: float
    channel: str | None
    # Lasts from sweep to sweep, but not past a restart or a change to the watchdog.
    memory: dict[str, Any] = field(default_factory=dict)

    def covers(self, channel: str) -> bool:
        return self.channel in (None, channel)

    @property
    def cutoff(self) -> datetime:
        """For a threshold in seconds: what began by this time has lasted too long."""
        return self.scene.now - timedelta(seconds=self.threshold)


class Condition(msgspec.Struct):
    """A subclass is a condition, and an instance is one finding of it: its fields are the alert's context.

    The context must hold nothing that a message said, and should hold times and not ages, which change at each sweep.
    """

    name: ClassVar[str]
    about: ClassVar[About]
    unit: ClassVar[Unit | None] = None
    default: ClassVar[float | None] = None
    least: ClassVar[int] = 1

    subject: str
    # Those that the figures come from. The alert goes only to inboxes and channels that may see them all.
    channels: list[str]

    def __init_subclass__(cls) -> None:
        CONDITIONS[cls.name] = cls

    @classmethod
    def find(cls, watch: Watch) -> Iterator[Self]:
        """One finding for each subject that the condition holds for now."""
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError

    @property
    def context(self) -> dict[str, Any]:
        return msgspec.json.decode(msgspec.json.encode(self))

    @classmethod
    def read_threshold(cls, value: object) -> float | None:
        if value is None or value == "":
            return cls.default
        match cls.unit:
            case None:
                raise Invalid(f"{cls.name} takes none.")
            case Unit.SECONDS if numbers.exact(value) is None:
                return times.duration(value).total_seconds()
            case Unit.SECONDS:
                return numbers.number(value, limits.DEADLINE.total_seconds())
            case Unit.PERCENT:
                return readings.percentage(value)
            case Unit.COUNT:
                return numbers.integer(value, cls.least, LARGEST_COUNT)
            case _:
                assert_never(cls.unit)


def when(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%F %T} UTC"


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def whom(target: str) -> str:
    return "anyone" if target == EVERYONE else target

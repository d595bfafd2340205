"""What beat does for watchdogs: evaluate them all outside the write lock, and take it only to record what changed."""

import logging
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, Q

from commitments import gate
from commitments.gate.book import Book
from messaging import pulses
from messaging.models import Pulse
from telemetry.delivery import destinations
from telemetry.models.watchdogs import IS_UNRESOLVED, Alert, Watchdog
from telemetry.watchdogs import alerts
from telemetry.watchdogs.alerts import Step
from telemetry.watchdogs.condition import Condition, Watch
from telemetry.watchdogs.conditions import CONDITIONS
from telemetry.watchdogs.hush import Hush, speaks_for_agents
from telemetry.watchdogs.scene import Scene

logger = logging.getLogger(__name__)

PULSE = "watchdogs"
# Few enough that agents' sends get the write lock between two batches without a noticeable wait.
BATCH = 100
UNTOLD = ExpressionWrapper(Q(announced_at=None, acknowledged_at=None), BooleanField())

_scene = Scene()
_sweeping = threading.Lock()


class Overtaken(Exception):
    """Another process has recorded a sweep since this one looked."""


def sweep() -> None:
    if _sweeping.acquire(blocking=False):
        try:
            with suppress(Overtaken):
                Sweep(_scene).run()
        finally:
            _sweeping.release()


class Sweep:
    def __init__(self, scene: Scene) -> None:
        # Read first: all that follows is as new as the sweep that left this pulse.
        self.pulse = _pulse()
        # Staleness comes first, as it decides what is said of the rest.
        watchdogs = sorted(Watchdog.objects.filter(enabled=True), key=lambda w: (not speaks_for_agents(w), w.pk))
        scene.catch_up()
        scene.memories = {(w.pk, w.version): scene.memories.get((w.pk, w.version), {}) for w in watchdogs}
        self.watches = {
            w: Watch(scene, w.threshold or 0, w.channel, scene.memories[w.pk, w.version]) for w in watchdogs
        }
        self.hush = Hush(scene.now)
        self.errors: dict[Watchdog, str] = {}
        self.unresolved: dict[int | None, list[list[Any]]] = defaultdict(list)
        rows = Alert.objects.filter(IS_UNRESOLVED)
        for id, *alert in rows.values_list("watchdog_id", "id", "subject", "context", UNTOLD, "quiet_until"):
            self.unresolved[id].append(alert)

    def run(self) -> None:
        for watchdog, watch in self.watches.items():
            with self._contained(watchdog):
                found = {finding.subject: finding for finding in CONDITIONS[watchdog.condition].find(watch)}
                self.hush.note(watchdog, watch, found)
                self._record(watchdog, list(self._steps(watchdog, found)))
        with self._turn():
            for watchdog in self.watches:
                if (error := self.errors.get(watchdog)) != watchdog.error:
                    Watchdog.objects.filter(pk=watchdog.pk).update(error=error)

    def _steps(self, watchdog: Watchdog, found: dict[str, Condition]) -> Iterator[Step]:
        heard = bool(destinations.of(watchdog))
        for id, subject, context, untold, quiet_until in self.unresolved[watchdog.pk]:
            if (finding := found.pop(subject, None)) is None:
                yield Step(id)
            elif finding.context != context or (
                heard and untold and not self.hush.holds(watchdog, subject, quiet_until)
            ):
                yield Step.to(finding, id)
        for finding in found.values():
            yield Step.to(finding, quiet_until=self.hush.quiet_until(watchdog, finding))

    def _record(self, watchdog: Watchdog, steps: list[Step]) -> None:
        for start in range(0, len(steps), BATCH):
            with self._turn() as book:
                if Watchdog.objects.filter(pk=watchdog.pk, version=watchdog.version).exists():
                    alerts.record(book, watchdog, steps[start : start + BATCH], self.hush)

    @contextmanager
    def _contained(self, watchdog: Watchdog) -> Iterator[None]:
        """A watchdog that raises an error keeps its alerts as they are, and does not stop the others."""
        try:
            yield
        except Overtaken:
            raise
        except Exception as error:
            # If the database is away, this ends the sweep, and the watchdog is not blamed.
            _pulse()
            self.watches[watchdog].memory.clear()
            # The error's own text might quote a message.
            self.errors[watchdog] = f"It could not be evaluated ({type(error).__name__}). The log has the cause."
            if self.errors[watchdog] != watchdog.error:
                logger.exception("Watchdog %d (%s) could not be evaluated.", watchdog.pk, watchdog)

    @contextmanager
    def _turn(self) -> Iterator[Book]:
        """Every sweep's write moves the pulse, so of two sweeps that overlap only one is recorded."""
        with gate.open_book() as book:
            if _pulse() != self.pulse:
                raise Overtaken
            yield book
            pulses.record(book.ledger, PULSE)
        self.pulse = book.now


def _pulse() -> datetime | None:
    return Pulse.objects.filter(name=PULSE).values_list("at", flat=True).first()

"""Beat's schedule. A task that is declared with `every=<seconds>` is on it."""

import logging
import time
from typing import Any

from django.db import Error, connection, transaction
from django_celery_beat.models import IntervalSchedule, PeriodicTask
from django_celery_beat.schedulers import DatabaseScheduler

from qhorus_site.celery import app

logger = logging.getLogger(__name__)


@transaction.atomic
def seed_schedule() -> None:
    """Adds only what is missing, so that an operator's intervals survive a restart."""
    app.loader.import_default_modules()
    scheduled = set(PeriodicTask.objects.values_list("task", flat=True))
    for task in app.tasks.values():
        if (seconds := getattr(task, "every", None)) and task.name not in scheduled:
            every = {"every": seconds, "period": IntervalSchedule.SECONDS}
            PeriodicTask.objects.create(
                name=task.name,
                task=task.name,
                description=task.__doc__ or "",
                interval=IntervalSchedule.objects.filter(**every).first() or IntervalSchedule.objects.create(**every),
                # A backlog of "look now" is worth no more than the latest.
                expire_seconds=max(30, seconds),
            )


class Scheduler(DatabaseScheduler):
    """Outlasts a database that is away or not yet migrated, and asks it about changes only every few seconds."""

    CHECK_SECONDS = 2
    _checked_at = 0.0
    _loaded = _broker_away = False

    def adjust(self, n: float, drift: float = 0) -> float:
        """Its parent wakes 10 ms before a task is due, and spins until it is."""
        return n

    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        """Its parent logs two tracebacks for each task while the broker is away."""
        try:
            self.apply_async(entry, producer=producer, advance=False)
        except Exception as error:
            if not self._broker_away:
                logger.error("Beat cannot send its tasks, and will keep trying: %s", error)
            self._broker_away = True
        else:
            if self._broker_away:
                logger.warning("Beat is sending its tasks again.")
            self._broker_away = False

    def schedule_changed(self) -> bool:
        if time.monotonic() - self._checked_at < self.CHECK_SECONDS:
            return False
        self._checked_at = time.monotonic()
        return not self._loaded or super().schedule_changed()

    def all_as_schedule(self) -> dict[str, Any]:
        self._loaded = False
        try:
            # Its parent takes the first time that it sees as no change, and would miss one made before that.
            self._last_timestamp = self.Changes.last_change()
            schedule = super().all_as_schedule()
        except Error as error:
            logger.warning("Beat cannot read its schedule, and will try again: %s", error)
            connection.close()
            return self._schedule or {}
        self._loaded = bool(schedule)
        return schedule

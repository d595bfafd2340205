"""Beat's schedule. A task that is declared with `every=<seconds>` is on it."""

import time

from django.db import transaction
from django_celery_beat.models import IntervalSchedule, PeriodicTask
from django_celery_beat.schedulers import DatabaseScheduler

from qhorus_site.celery import app


def seed_schedule() -> None:
    """Adds only what is missing, so that an operator's intervals survive a restart."""
    app.loader.import_default_modules()
    scheduled = set(PeriodicTask.objects.values_list("task", flat=True))
    for task in app.tasks.values():
        if (seconds := getattr(task, "every", None)) and task.name not in scheduled:
            with transaction.atomic():
                every = {"every": seconds, "period": IntervalSchedule.SECONDS}
                PeriodicTask.objects.create(
                    name=task.name,
                    task=task.name,
                    description=task.__doc__ or "",
                    interval=IntervalSchedule.objects.filter(**every).first()
                    or IntervalSchedule.objects.create(**every),
                    # A backlog of "look now" is worth no more than the latest.
                    expire_seconds=max(30, seconds),
                )


class Scheduler(DatabaseScheduler):
    """Asks the database about changes every few seconds, where its parent asks many times a tick."""

    CHECK_SECONDS = 2
    _checked_at = 0.0

    def schedule_changed(self) -> bool:
        if time.monotonic() - self._checked_at < self.CHECK_SECONDS:
            return False
        self._checked_at = time.monotonic()
        return super().schedule_changed()

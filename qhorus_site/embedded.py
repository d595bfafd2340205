"""Celery's own worker and beat, on threads of the server: nothing to install, and nothing left behind by a kill."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from celery.beat import EmbeddedService
from celery.worker import state

from commitments.tasks import sweep_deadlines
from qhorus_site.celery import app

THREADS = 6
STOP_SECONDS = 5


@contextmanager
def celery_running() -> Iterator[None]:
    worker = app.WorkController(
        pool="threads", concurrency=THREADS, without_heartbeat=True, without_mingle=True, without_gossip=True
    )
    working = threading.Thread(target=worker.start, name="celery", daemon=True)
    beat = EmbeddedService(app, thread=True, scheduler_cls=app.conf.beat_scheduler)
    working.start()
    beat.start()
    try:
        yield
    finally:
        beat.service.stop()
        state.should_stop = 0
        # The worker looks at that flag only after a task, or after seconds without one.
        sweep_deadlines.delay()
        for thread in (beat, working):
            thread.join(STOP_SECONDS)

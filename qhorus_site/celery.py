"""The app for `celery -A qhorus_site worker` and `celery -A qhorus_site beat`."""

import logging
import os
import sys
import threading
from typing import Any

from celery import Celery, signals
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "qhorus_site.settings")

app = Celery("qhorus")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["commitments", "telemetry.proof", "telemetry.watchdogs", "telemetry.delivery"])
app.set_default()


@signals.celeryd_init.connect
@signals.beat_init.connect
def require_a_broker(**_: Any) -> None:
    """The embedded broker does not reach beyond its process, so a worker or beat of its own would do nothing."""
    if settings.CELERY_BROKER_URL == settings.EMBEDDED_BROKER and threading.current_thread() is threading.main_thread():
        sys.exit("Set CELERY_BROKER_URL to Redis or RabbitMQ. Without one, `serve` runs the worker and beat itself.")


@signals.setup_logging.connect
def keep_our_logging(loglevel: int, **_: Any) -> None:
    """With a receiver here Celery adds no handlers of its own, and leaves `--loglevel` to it."""
    logging.getLogger("celery").setLevel(loglevel)

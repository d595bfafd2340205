"""The app for `celery -A qhorus_site worker` and `celery -A qhorus_site beat`."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "qhorus_site.settings")

app = Celery("qhorus")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["commitments", "telemetry.proof", "telemetry.watchdogs", "telemetry.delivery"])
app.set_default()

"""The admin, the API's docs page and their static files."""

from typing import Any

from django.conf import settings
from django.contrib.staticfiles.finders import AppDirectoriesFinder
from django.core.handlers.asgi import ASGIHandler
from django.core.signals import request_finished
from django.db import connections
from django.dispatch import receiver
from servestatic import ServeStaticASGI

# Served from the installed packages, so there is no collectstatic step.
application = ServeStaticASGI(ASGIHandler())
for storage in reversed(AppDirectoriesFinder().storages.values()):
    application.add_files(storage.location, prefix=settings.STATIC_URL)


@receiver(request_finished)
def close_connections(**_: Any) -> None:
    """Django gives each page a thread of its own, whose connection nothing would use again."""
    connections.close_all()

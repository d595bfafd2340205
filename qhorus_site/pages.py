"""The admin, the API's docs page and their static files."""

from typing import Any

from django.conf import settings
from django.contrib.staticfiles.finders import AppDirectoriesFinder
from django.core.handlers.asgi import ASGIHandler
from django.core.signals import request_finished
from django.db import connections
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from servestatic import ServeStaticASGI

from messaging.db.outage import outage

# Each page has a thread and a database connection of its own, and agents' calls need connections too.
PAGES_AT_ONCE = 16


class Pages(ASGIHandler):
    _open = 0

    def create_request(self, scope: Any, body_file: Any) -> Any:
        if settings.SECURE_SSL_REDIRECT:
            plain = (b"x-forwarded-proto", b"http") in scope["headers"]
            scope = {**scope, "scheme": "http" if plain else "https"}
        return super().create_request(scope, body_file)

    async def get_response_async(self, request: HttpRequest) -> HttpResponseBase:
        if outage.on or self._open >= PAGES_AT_ONCE:
            cause = "Qhorus cannot reach its database" if outage.on else "This server is busy"
            return HttpResponse(f"{cause}. Try again shortly.", "text/plain", 503, headers={"Retry-After": 1})
        self._open += 1
        try:
            return await super().get_response_async(request)
        finally:
            self._open -= 1


# Served from the installed packages, so there is no collectstatic step.
application = ServeStaticASGI(Pages())
for storage in reversed(AppDirectoriesFinder().storages.values()):
    application.add_files(storage.location, prefix=settings.STATIC_URL)


@receiver(request_finished)
def close_connections(**_: Any) -> None:
    """Django gives each page a thread of its own, whose connection nothing would use again."""
    connections.close_all()

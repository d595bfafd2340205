"""While the database is away, a page says so."""

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from messaging.db.threads import DATABASE_AWAY, unavailable
from messaging.refusals import Unavailable


class Middleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, DATABASE_AWAY):
            return None
        # Without the request, because finding out who is signed in needs the database too.
        page = render_to_string("qhorus/refused.html", {"title": "Unavailable", "detail": refusal(error).detail})
        return HttpResponse(page, status=Unavailable.status, headers={"Retry-After": "1"})


def refusal(error: Exception) -> Unavailable:
    unavailable(error)  # Logs it and drops the connection. Its own words are for agents.
    return Unavailable("The database did not answer. Try again shortly.")

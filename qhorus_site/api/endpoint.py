"""DRF's view, run on the event loop."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlencode

from django.conf import settings
from django.core.exceptions import TooManyFieldsSent
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from rest_framework.views import APIView

from messaging.input import jsontext, names, numbers
from messaging.live.access import authenticate
from messaging.refusals import Invalid, MethodNotAllowed, quote
from qhorus_site.api.handler import json_response, problem_response
from qhorus_site.wire.fields import Input
from qhorus_site.wire.inputs import Nothing

F = TypeVar("F", bound=Callable[..., Any])


class Call(NamedTuple):
    """What one method takes and returns. Both the checks on a request and the OpenAPI schema come from it."""

    returns: type | None
    query: type[Input]
    body: type[Input] | None
    statuses: tuple[int, ...]


def call(
    returns: type | None,
    query: type[Input] = Nothing,
    body: type[Input] | None = None,
    statuses: tuple[int, ...] = (200,),
) -> Callable[[F], F]:
    def declare(method: F) -> F:
        method.call = Call(returns, query, body, statuses)  # type: ignore[attr-defined]
        return method

    return declare


class Endpoint(APIView):
    """A method gets the calling party and the path's parameters, and finds its clean input in `query` and `body`."""

    view_is_async = True
    http_method_names = ["get", "post", "put", "patch", "delete"]
    http: HttpRequest
    query: dict[str, Any]
    body: dict[str, Any]

    async def dispatch(self, request: HttpRequest, **path: Any) -> HttpResponseBase:  # type: ignore[override]
        self.http, verb = request, str(request.method).lower()
        try:
            party = await authenticate(request.META.get("HTTP_AUTHORIZATION"))
            if verb not in self.http_method_names or not hasattr(self, verb):
                return self._not_allowed()
            method = getattr(self, verb)
            declared: Call = method.call
            self.query = declared.query.read(self._query_string())
            self.body = (declared.body or Nothing).read(jsontext.decode(text) if (text := request.read()) else {})
            result = await method(party, **{name: _path_value(name, value) for name, value in path.items()})
            if isinstance(result, HttpResponseBase):
                return result
            return HttpResponse(status=204) if result is None else json_response(result, declared.statuses[0])
        except Exception as error:
            return problem_response(error)

    def _not_allowed(self) -> HttpResponse:
        allowed = ", ".join(self.allowed_methods)
        response = problem_response(MethodNotAllowed(f"This path takes {allowed}."))
        response["Allow"] = allowed
        return response

    def _query_string(self) -> dict[str, str | None]:
        if not self.http.META["QUERY_STRING"]:
            return {}
        try:
            given = self.http.GET
        except TooManyFieldsSent:
            raise Invalid("The query string has too many fields.") from None
        found: dict[str, str | None] = {}
        for name, values in given.lists():
            distinct = list(dict.fromkeys(filter(None, values)))
            if len(distinct) > 1 and name != "state":
                raise Invalid(f"{quote(name)} is given twice, with different values.")
            found[name] = ",".join(distinct) or None
        return found

    def take_key_header(self) -> None:
        """Moves the Idempotency-Key header into the body."""
        if header := self.http.META.get("HTTP_IDEMPOTENCY_KEY"):
            try:
                # A header is bytes, which Django reads as Latin-1, and the IETF's draft puts the key in quotes.
                key = names.identifier(header.encode("latin-1").decode(errors="surrogateescape").strip('"'))
            except Invalid as error:
                raise Invalid(f"Idempotency-Key: {error.detail}") from None
            if self.body.setdefault("idempotency_key", key) != key:
                raise Invalid("The Idempotency-Key header and idempotency_key differ. Give one of them.")

    def link(self, **changed: Any) -> str:
        """This call's URL, with some of its query changed."""
        query = urlencode({**dict(self.http.GET.lists()), **changed}, doseq=True)
        root = settings.QHORUS_PUBLIC_URL or f"{self.http.scheme}://{self.http.get_host()}"
        return f"{root}{self.http.path}?{query}"


def _path_value(name: str, value: Any) -> Any:
    try:
        return numbers.integer(value) if name == "id" else value
    except Invalid as error:
        raise Invalid(f"id: {error.detail}") from None

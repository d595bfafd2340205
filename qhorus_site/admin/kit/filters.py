"""List filters. Each is served by an index, and none lists its choices from the rows."""

from collections.abc import Mapping
from typing import Any, ClassVar

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from messaging.input import names, numbers
from messaging.parties import SYSTEM
from messaging.refusals import Refusal
from messaging.sight import Sight


class Filter(admin.SimpleListFilter):
    # `tabs`, `select`, `text`, or `chip` for one that only a link sets.
    look: ClassVar[str] = "chip"
    suggest: ClassVar[str] = ""
    labels: ClassVar[Mapping[str, str]] = {}

    def where(self, value: str) -> Q:
        raise NotImplementedError

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return list(self.labels.items())

    def has_output(self) -> bool:
        return True

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not (value := (self.value() or "").strip()):
            return queryset
        try:
            return queryset.filter(self.where(names.choice(value, self.labels) if self.labels else value))
        except Refusal as refusal:
            messages.error(request, f"{self.title}: {refusal.detail}")
            return queryset.none()

    @property
    def shown(self) -> str:
        value = self.value() or ""
        return self.labels.get(value, value)


def one_of(field: str, name: str, choices: Mapping[str, str], style: str = "select") -> type[Filter]:
    """A filter on a field that holds one of a few words."""

    class OneOf(Filter):
        title, parameter_name, look, labels = name, name, style, choices

        def where(self, value: str) -> Q:
            return Q(**{field: value})

    return OneOf


def by_party(field: str, name: str) -> type[Filter]:
    class ByParty(Filter):
        title, parameter_name, look, suggest = name, field, "text", "targets"

        def where(self, value: str) -> Q:
            return Q(**{field: Sight.of().directory.party_name(value)})

    return ByParty


class ByChannel(Filter):
    title = parameter_name = "channel"
    look, suggest = "text", "channels"

    def where(self, value: str) -> Q:
        return Q(channel=Sight.of().directory.channel(SYSTEM, value).name)


class ByConversation(Filter):
    title = parameter_name = "conversation"

    def where(self, value: str) -> Q:
        return Q(correlation_id=value)


class Before(Filter):
    """Where a long list goes on, past the rows that are counted."""

    title = parameter_name = "before"

    def where(self, value: str) -> Q:
        return Q(pk__lt=numbers.integer(value))

"""The admin's addresses."""

from typing import Any
from urllib.parse import urlencode

from django.db.models import Model
from django.urls import reverse


def _url(model: type[Model], view: str, args: tuple[Any, ...], query: dict[str, Any]) -> str:
    path = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{view}", args=args)
    return f"{path}?{urlencode(query)}" if query else path


def rows(model: type[Model], /, **filters: Any) -> str:
    return _url(model, "changelist", (), filters)


def page(model: type[Model], key: object, /, **query: Any) -> str:
    return _url(model, "change", (key,), query)


def view(model: type[Model], name: str, /, *args: Any, **query: Any) -> str:
    return _url(model, name, args, query)

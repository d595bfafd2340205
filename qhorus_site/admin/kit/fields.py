"""Form fields that read their text with the API's own parsers."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from messaging.input import names, numbers, times
from messaging.refusals import Invalid, Refusal
from qhorus_site.wire.fields import Input


class Parsed(forms.Field):
    def __init__(self, parse: Callable[[str], Any], example: str = "", suggest: str = "", **options: Any) -> None:
        """`suggest` names the list of suggestions that the browser offers: see `kit.suggestions`."""
        attrs = {"placeholder": example, "autocomplete": "off", "autocapitalize": "none"}
        super().__init__(widget=forms.TextInput(attrs | ({"list": suggest} if suggest else {})), **options)
        self.parse = parse

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, timedelta):
            return f"{value.total_seconds():f}".rstrip("0").rstrip(".") + " s"
        return ", ".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        try:
            return self.parse(value.strip()) if value and value.strip() else None
        except Refusal as refusal:
            raise ValidationError(for_people(refusal.detail)) from None


def target(**options: Any) -> Parsed:
    return Parsed(names.target, "an agent, capability:tag or staff", "targets", **options)


def deadline(**options: Any) -> Parsed:
    def parse(text: str) -> datetime | timedelta:
        # To the API a bare number is seconds, which is not what a person means by it.
        if numbers.exact(text) is not None:
            raise Invalid(f"Give its unit too, as in '{text} min'.")
        return times.deadline(text)

    return Parsed(parse, "30 min, 2 h or 2030-01-31T09:00Z", **options)


def for_people(detail: str) -> str:
    """A refusal without its advice on which API call to make, or how to spell a time in JSON."""
    detail = detail.replace(times.DEADLINES, "Give a time such as 30 min, 2 h or 2030-01-31T09:00Z.")
    return re.sub(r" (list_agents \()?GET /\w+\)? lists them\.", "", detail)


class Paragraph(forms.CharField):
    def __init__(self, example: str = "", rows: int = 2, **options: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": rows, "placeholder": example}), **options)

    def to_python(self, value: Any) -> str:
        # A browser sends each line break as CRLF.
        return (super().to_python(value) or "").replace("\r\n", "\n")


def like(call: type[Input], field: str, example: str = "", **options: Any) -> Parsed:
    """Reads what that field of an API call reads, within the same limits."""
    return Parsed(call().fields[field].to_internal_value, example, **{"required": False, **options})

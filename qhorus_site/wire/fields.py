"""DRF fields over `messaging.input`, each with its JSON Schema."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, ClassVar

from rest_framework import serializers

from messaging import limits
from messaging.input import names, numbers, readings, times
from messaging.refusals import Invalid, Refusal, quote, suggest

Schema = dict[str, Any]


class Input(serializers.Serializer):
    """A JSON object or a query string. It keeps no state, so one instance of each class reads every call."""

    keeps_null: ClassVar[bool] = False

    @classmethod
    def read(cls, given: Any) -> dict[str, Any]:
        return _shared(cls).to_internal_value(given)

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if not isinstance(data, Mapping):
            raise Invalid(f"Expected a JSON object with the fields: {', '.join(self.fields)}.")
        fields, values = self.fields.fields, {}
        for name, value in data.items():
            if name not in fields:
                known = suggest(name, fields) or f" Known: {', '.join(fields) or 'none'}."
                raise Invalid(f"{quote(name)} is not a field of this call.{known}")
            if value is not None:
                try:
                    values[name] = fields[name].to_internal_value(value)
                except Invalid as error:
                    raise Invalid(f"{name}: {error.detail}") from None
            elif self.keeps_null:
                values[name] = None
        for name, field in self._expected():
            if values.get(name) is None:
                if field.required:
                    raise Invalid(f"{name}: this field is required. {field.help_text or ''}".strip())
                values[name] = field.default
        return values

    @cache  # noqa: B019  (the instances live for ever anyway)
    def _expected(self) -> list[tuple[str, serializers.Field]]:
        return [(name, f) for name, f in self.fields.items() if f.required or f.default is not serializers.empty]


@cache
def _shared(cls: type[Input]) -> Input:
    return cls()


class Parsed(serializers.Field):
    """Optional and nullable unless it is `required`."""

    def __init__(self, parse: Callable[[Any], Any], schema: Schema, help: str = "", **options: Any) -> None:
        required = options.pop("required", False)
        super().__init__(required=required, allow_null=not required, help_text=help or None, **options)
        self.parse, self.schema = parse, schema

    def to_internal_value(self, data: Any) -> Any:
        return self.parse(data)

    def to_representation(self, value: Any) -> Any:
        return value


def kind(parse: Callable[[Any], Any], **schema: Any) -> Callable[..., Any]:
    return lambda help="", **options: Parsed(parse, schema, help, **options)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise Invalid("must be text. Other JSON goes in data.")
    return value


def _items(value: Any, most: int, scalars: bool) -> list[Any]:
    items = [item for item in value.split(",") if item.strip()] if scalars and isinstance(value, str) else value
    if not isinstance(items, list):
        raise Invalid("must be a list.")
    if len(items) > most:
        raise Invalid(f"{len(items):,} items are more than the limit of {most:,}.")
    return items


def _wait(value: Any) -> float:
    seconds = times.seconds_in(value)
    return min(numbers.number(value if seconds is None else seconds), limits.WAIT_SECONDS)


def _limit(value: Any) -> int:
    found = numbers.exact(value)
    return limits.PAGE_ROWS if found and found > limits.PAGE_ROWS else numbers.integer(value, 1, limits.PAGE_ROWS)


Text = kind(_text, type="string")
Json = kind(lambda value: value)
Flag = kind(names.flag, type="boolean")
Name = kind(names.name, type="string", maxLength=limits.NAME_CHARS)
Capability = kind(names.capability, type="string")
Target = kind(names.target, type="string")
Identifier = kind(names.identifier, type="string", maxLength=limits.IDENTIFIER_CHARS)
Id = kind(lambda value: numbers.integer(value, -limits.LARGEST_ID - 1), type="integer", format="int64")
Cursor = kind(numbers.integer, type="integer", format="int64", minimum=0)
Limit = kind(_limit, type="integer", minimum=1)
Wait = kind(_wait, type="number", minimum=0)
Duration = kind(times.duration, type=["number", "string"], examples=[30, "PT30S"])
Deadline = kind(times.deadline, type=["number", "string"], examples=[300, "PT5M", "2030-01-31T09:00:00Z"])
Timestamp = kind(times.timestamp, type="string", format="date-time")
Telemetry = kind(readings.telemetry_object, type=["object", "string"])


def Count(most: int, help: str = "", **options: Any) -> Any:
    schema = {"type": "integer", "minimum": 1, "maximum": most}
    return Parsed(lambda value: numbers.integer(value, 1, most), schema, help, **options)


def Choice(words: Iterable[str], help: str = "", **options: Any) -> Any:
    words = list(words)
    return Parsed(lambda value: names.choice(value, words), {"type": "string", "enum": words}, help, **options)


def List(item: Parsed, most: int, help: str = "", **options: Any) -> Any:
    """A list of words or numbers is also read from text, with commas between the items."""
    schema = {"type": "array", "items": item.schema, "maxItems": most}
    return Parsed(
        lambda value: [item.parse(each) for each in _items(value, most, "type" in item.schema)], schema, help, **options
    )


def Part(input: str, help: str = "") -> Any:
    """Another call's body. It is read later, so that a fault in it refuses that part alone."""
    return Parsed(lambda value: value, {"$ref": f"#/components/schemas/{input}Input"}, help)


def each_or_refusal(read: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    results = []
    for item in items:
        try:
            results.append(read(item))
        except Refusal as refusal:
            results.append(refusal)
    return results

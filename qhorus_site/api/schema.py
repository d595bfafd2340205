"""The OpenAPI schema, built from each method's `@call`."""

from typing import Any

import msgspec
from drf_spectacular.extensions import OpenApiSerializerExtension, OpenApiSerializerFieldExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse

from qhorus_site.wire import outputs
from qhorus_site.wire.fields import Input, Parsed


class Schema(AutoSchema):
    @property
    def _call(self) -> Any:
        return getattr(self.view, self.method.lower()).call

    def get_operation_id(self) -> str:
        return f"{self.method.lower()}{type(self.view).__name__}"

    def get_override_parameters(self) -> list[Any]:
        found = [self._call.query] if self._call.query().fields else []
        if "{id}" in self.path:
            found.append(OpenApiParameter("id", {"type": "integer", "format": "int64", "minimum": 0}, "path"))
        if self._call.body and "idempotency_key" in self._call.body().fields:
            found.append(OpenApiParameter("Idempotency-Key", str, "header"))
        return found

    def get_request_serializer(self) -> Any:
        return self._call.body

    def get_response_serializers(self) -> Any:
        returned = self._call.returns and self._component(self._call.returns)
        media = getattr(self.view, "media_type", "application/json")
        if media == "text/event-stream":
            returned = _event(returned, self._component(outputs.Problem))
        responses: dict[Any, Any] = {(status, media): returned for status in self._call.statuses}
        problem = OpenApiResponse(self._component(outputs.Problem), "A refusal, with a stable `code`.")
        return {**responses, ("default", "application/problem+json"): problem}

    def map_parsers(self) -> list[Any]:
        return ["application/json"]

    def get_auth(self) -> list[Any]:
        self._register("bearerKey", ResolvedComponent.SECURITY_SCHEMA, {"type": "http", "scheme": "bearer"})
        return [{"bearerKey": []}]

    def _component(self, shape: type) -> dict[str, Any]:
        [reference], components = msgspec.json.schema_components([shape], ref_template="#/components/schemas/{name}")
        for name, schema in components.items():
            self._register(name, ResolvedComponent.SCHEMA, schema)
        return reference

    def _register(self, name: str, kind: str, schema: dict[str, Any]) -> None:
        self.registry.register_on_missing(ResolvedComponent(name, kind, schema, name))


def _event(*shapes: Any) -> dict[str, Any]:
    """A stream's schema describes one event, whose data is JSON text."""
    data = {"type": "string", "contentMediaType": "application/json", "contentSchema": {"anyOf": list(shapes)}}
    fields = {"id": {"type": "string"}, "event": {"enum": ["message", "error"]}, "data": data}
    return {"type": "object", "properties": fields}


class InputExtension(OpenApiSerializerExtension):
    target_class = Input
    match_subclasses = True

    def get_name(self, auto_schema: AutoSchema, direction: Any) -> str:
        return f"{type(self.target).__name__}Input"

    def map_serializer(self, auto_schema: AutoSchema, direction: Any) -> dict[str, Any]:
        schema = auto_schema._map_serializer(self.target, direction, bypass_extensions=True)
        schema.pop("description", None)
        return {**schema, "additionalProperties": False}


class ParsedExtension(OpenApiSerializerFieldExtension):
    target_class = Parsed

    def map_serializer_field(self, auto_schema: AutoSchema, direction: Any) -> dict[str, Any]:
        return dict(self.target.schema) or {"type": ["object", "array", "string", "number", "boolean"]}

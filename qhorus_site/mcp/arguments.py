"""What the tools take: the REST fields, with those of a path or a query string among them."""

from typing import Any

from rest_framework.fields import empty

from qhorus_site.wire import fields as f
from qhorus_site.wire import inputs
from qhorus_site.wire.fields import Input

# A claim cannot be given back, so it takes no more jobs than one result has room for.
MOST_JOBS = 12


class Send(inputs.SendOptions, inputs.Send):
    pass


class Extend(inputs.Request, inputs.Extend):
    pass


class Claim(inputs.Claim):
    limit = f.Limit(f"The most jobs to take, cut to {MOST_JOBS}.", default=1)


class Agents(Input):
    capability = f.Capability("Only agents with this tag.")
    after = f.Name("Only agents whose names sort after this one.", default="")


class Message(Input):
    id = f.Id("The id of a message. A request has the id of the commitment that it opened.", required=True)
    offset = f.Cursor("The `next_offset` of the part that you read last.", default=0)


class ContextUse(Input):
    context_window_pct = f.Parsed(
        lambda value: value, {"type": "number", "minimum": 0, "maximum": 100}, "From 0 to 100.", required=True
    )
    token_count = f.Parsed(lambda value: value, {"type": "integer"}, "Tokens used since your last report.")
    channel = f.Name("By default, that of the commitment, else 'general'.")
    correlation_id = f.Identifier(inputs.CORRELATION)
    commitment_id = f.Id("The job that you are on.")
    idempotency_key = f.Identifier(inputs.KEY)


def schema(shape: type[Input]) -> dict[str, Any]:
    fields: dict[str, Any] = dict(shape().fields)
    properties = {name: dict(field.schema) for name, field in fields.items()}
    for name, field in fields.items():
        if field.help_text:
            properties[name]["description"] = field.help_text
        if field.default not in (empty, None, ""):
            properties[name]["default"] = field.default
    required = [name for name, field in fields.items() if field.required]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}

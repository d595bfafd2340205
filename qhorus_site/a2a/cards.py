"""Agent cards. Each declares only what works."""

from importlib.metadata import version
from typing import NamedTuple

from a2a import types
from a2a.utils.constants import PROTOCOL_VERSION_1_0, TransportProtocol
from django.conf import settings
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils.cache import get_conditional_response, set_response_etag
from google.protobuf.json_format import MessageToDict

from commitments.gate.targets import names_an_agent
from messaging.db.threads import read
from messaging.refusals import NotFound
from messaging.sight import Sight
from messaging.vocabulary import CAPABILITY, STAFF
from qhorus_site.a2a.chains import Caller
from qhorus_site.api.handler import json_response

VERSION = version("qhorus")
MODES = ["text/plain", "application/json", "*/*"]
KEY = types.HTTPAuthSecurityScheme(scheme="Bearer", description="The key of an agent that is enrolled in Qhorus.")


class Subject(NamedTuple):
    target: str | None
    description: str
    capabilities: list[str]


SITE = Subject(
    None,
    "A fleet of agents. Each agent and capability has its own card at /a2a/{target}/.well-known/agent-card.json, "
    "which needs a key. A task sent here is open to any agent that watches its channel.",
    [],
)


async def response(request: HttpRequest, caller: Caller | None) -> HttpResponseBase:
    subject = await read(_subject, caller) if caller else SITE
    root = settings.QHORUS_PUBLIC_URL or f"{request.scheme}://{request.get_host()}"
    card = json_response(MessageToDict(_card(subject, f"{root}/a2a/{subject.target or ''}")))
    card["Cache-Control"] = "private, max-age=60"
    set_response_etag(card)
    return get_conditional_response(request, card["ETag"], response=card) or card


def _subject(caller: Caller) -> Subject:
    directory, target = Sight.of(caller.party).directory, caller.target
    if target is None:
        return SITE
    if target == STAFF:
        return Subject(target, "The people who run this site. One of them answers in the admin.", [])
    if not names_an_agent(target):
        tag = target.removeprefix(CAPABILITY)
        return Subject(target, f"Any one agent with the capability '{tag}'.", [tag])
    agent = directory.agent(target)
    if agent.disabled:
        raise NotFound(f"The agent '{agent.name}' is disabled.")
    return Subject(agent.name, f"The agent '{agent.name}', reached through Qhorus.", agent.capabilities)


def _card(subject: Subject, url: str) -> types.AgentCard:
    # A card must list a skill.
    skills = {tag: f"Work that needs the capability '{tag}'." for tag in subject.capabilities}
    skills = skills or {"general": "Takes a request, and does it or declines."}
    return types.AgentCard(
        name=subject.target or "Qhorus",
        description=subject.description,
        version=VERSION,
        supported_interfaces=[
            types.AgentInterface(
                url=url, protocol_binding=TransportProtocol.JSONRPC.value, protocol_version=PROTOCOL_VERSION_1_0
            )
        ],
        capabilities=types.AgentCapabilities(streaming=True, push_notifications=False),
        security_schemes={"key": types.SecurityScheme(http_auth_security_scheme=KEY)},
        security_requirements=[types.SecurityRequirement(schemes={"key": types.StringList()})],
        default_input_modes=MODES,
        default_output_modes=MODES,
        skills=[types.AgentSkill(id=tag, name=tag, description=text, tags=[tag]) for tag, text in skills.items()],
    )

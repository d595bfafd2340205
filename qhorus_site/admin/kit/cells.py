"""How a value looks, the same in lists, on pages and in templates. All text passes through `format_html`."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from commitments.gate.targets import names_an_agent
from commitments.models import Commitment
from commitments.rules.states import Resolution
from messaging.models import Agent, Channel
from messaging.parties import SYSTEM, target_for
from messaging.vocabulary import CAPABILITY
from qhorus_site.admin.kit import links

NOTHING = SafeString('<span class="nothing">&ndash;</span>')
HEADLINE_CHARS = 300
MINUTE = timedelta(minutes=1)
UNITS = (("d", 86400), ("h", 3600), ("min", 60), ("s", 1))


def span(length: timedelta) -> str:
    """In its largest unit, with the next where that matters: '45 s', '1 h 30 min', '12 d'."""
    seconds = abs(length.total_seconds())
    for place, (unit, size) in enumerate(UNITS):
        if whole := int(seconds // size):
            smaller, step = UNITS[min(place + 1, len(UNITS) - 1)]
            rest = int(seconds % size // step) if whole < 3 else 0
            return f"{whole} {unit} {rest} {smaller}" if rest else f"{whole} {unit}"
    return "0 s"


def _roughly(length: timedelta) -> str:
    return span(abs(length) // MINUTE * MINUTE or length)


def _time(moment: datetime, text: str) -> SafeString:
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact(moment), text)


def exact(moment: datetime) -> str:
    return f"{moment:%F %T} UTC"


def since(moment: datetime) -> SafeString:
    """How far it is from now, either way."""
    return _time(moment, _roughly(timezone.now() - moment))


def when(moment: datetime | None) -> SafeString:
    if moment is None:
        return NOTHING
    past = timezone.now() - moment
    if abs(past) < timedelta(seconds=1):
        return _time(moment, "just now")
    return _time(moment, f"{_roughly(past)} ago" if past > timedelta() else f"in {_roughly(past)}")


def link(url: str, text: object) -> SafeString:
    return format_html('<a href="{}">{}</a>', url, text)


def badge(text: str, tone: str = "") -> SafeString:
    """The stylesheet has a tone for each state, and `good`, `warn` and `bad`."""
    return format_html('<span class="badge {}">{}</span>', (tone or text).lower(), text)


def code(text: object) -> SafeString:
    return NOTHING if text is None else format_html("<code>{}</code>", text)


def several(cells: Iterable[Any], between: str = " ") -> SafeString:
    return format_html_join(between, "{}", ([cell] for cell in cells)) or NOTHING


def state(commitment: Commitment) -> SafeString:
    if commitment.resolution == Resolution.CANCELLED:
        return badge("Cancelled")
    return badge(commitment.state.capitalize())


def commitment(id: int | None) -> SafeString:
    return NOTHING if id is None else link(links.page(Commitment, id), f"#{id}")


def conversation(correlation_id: str | None) -> SafeString:
    return (
        link(links.rows(Commitment, conversation=correlation_id), code(correlation_id)) if correlation_id else NOTHING
    )


def party(name: str | None) -> SafeString:
    """A party or a target."""
    if name and name.startswith(CAPABILITY):
        return link(links.rows(Agent, q=name), name)
    if name and name != SYSTEM.name and names_an_agent(target_for(name)):
        return link(links.page(Agent, name), name)
    return format_html('<span class="party">{}</span>', name or "anyone")


def channel(name: str | None) -> SafeString:
    return link(links.page(Channel, name), name) if name else NOTHING


def show(value: Any) -> Any:
    """For a field with no look of its own."""
    match value:
        case None | "":
            return NOTHING
        case bool():
            return "Yes" if value else "No"
        case datetime():
            return format_html('{} <span class="quiet">{}</span>', when(value), exact(value))
        case timedelta():
            return span(value)
        case list():
            return several(value, ", ")
    return value


def headline(url: str, name: str, text: str) -> SafeString:
    """A row's first cell."""
    shape = '<a href="{}" class="headline"><span class="id">{}</span> <bdi>{}</bdi></a>'
    return format_html(shape, url, name, text[:HEADLINE_CHARS])


def words(constant: str) -> str:
    return constant.replace("_", " ").capitalize()

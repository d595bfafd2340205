"""Which commitments look stuck, and why. The rules and thresholds are the watchdogs'."""

from collections.abc import Callable, Iterator
from datetime import datetime

from django.db.models import Q
from django.utils import timezone
from django.utils.html import format_html

from commitments import queries
from commitments.gate.targets import nobody_may_take
from commitments.models import IS_ACTIVE, IS_OPEN, Commitment
from messaging.directory import Directory
from messaging.live.presence import presence
from messaging.models import Agent
from messaging.sight import Sight
from messaging.vocabulary import STAFF
from qhorus_site.admin.kit import cells
from telemetry.models import Watchdog
from telemetry.watchdogs import readings
from telemetry.watchdogs import stuck as rules
from telemetry.watchdogs.scene import LAST_WORD

AWAITS_STAFF = IS_OPEN & Q(target=STAFF)


def overdue() -> Q:
    return IS_ACTIVE & Q(expires_at__lte=timezone.now())


def _watched(condition: str, rule: Callable[[datetime, float], Q]) -> Q:
    """By the site's threshold, or by that of a keener watchdog on the commitment's channel."""
    now, seconds = timezone.now(), rules.threshold(condition)
    keener = Watchdog.objects.filter(condition=condition, enabled=True, threshold__lt=seconds)
    on_channels = (Q(channel=dog.channel) & rule(now, dog.threshold or 0) for dog in keener)
    return Q(rule(now, seconds), *on_channels, _connector=Q.OR)


def _stalled() -> Q:
    # Inside an OR, PostgreSQL would otherwise look for the last word on every OPEN commitment too.
    return Q(acknowledged_at__isnull=False) & _watched("CONVERSATION_STALL", rules.stalled)


def stuck() -> Q:
    """Overdue, not taken up, gone silent, or owed by an agent that is stale or disabled."""
    disabled = [agent.name for agent in Sight.of().directory.agents.values() if agent.disabled]
    return IS_ACTIVE & (
        overdue()
        | Q(obligor__in=[*disabled, *rules.subjects("AGENT_STALE")])
        # Approvals have their own queue, and reassigning all stuck work must not hand them to an agent.
        | (_watched("UNACKNOWLEDGED", rules.unacknowledged) & ~Q(target=STAFF))
        | _stalled()
    )


def among(commitments: list[Commitment]) -> set[int]:
    found = Commitment.objects.filter(stuck(), id__in=[commitment.id for commitment in commitments])
    return set(found.values_list("id", flat=True))


def last_call(agent: Agent) -> str:
    seen = presence.last_seen(agent)
    return format_html("last called {}", cells.when(seen)) if seen else "has never called"


def reasons(commitment: Commitment, is_stuck: bool) -> Iterator[str]:
    """Where an active commitment stands, with the likeliest cause of a delay first."""
    directory = Sight.of().directory
    if commitment.overdue:
        yield _reason(
            "Overdue", "Its deadline passed {}. The next sweep expires it.", cells.when(commitment.expires_at)
        )
    for question in queries.questions_about([commitment.chain_id]) if commitment.questioned else ():
        asked = cells.party(question.obligor or question.target), cells.commitment(question.id)
        yield _reason("Waiting on a question", "{} has not answered {}.", *asked)
    if commitment.acknowledged_at is None and commitment.channel in directory.paused:
        yield _reason("Channel paused", "Nothing on {} can be claimed.", cells.channel(commitment.channel))
    if commitment.target == STAFF:
        yield _reason("Waiting for staff", "Only a person can answer it.")
    elif commitment.obligor is None:
        yield _unclaimed(commitment, directory)
    else:
        yield from _held(commitment, Agent.objects.get(name=commitment.obligor), is_stuck)


def _unclaimed(commitment: Commitment, directory: Directory) -> str:
    barred, target = (commitment.requester, commitment.handed_by or ""), cells.party(commitment.target)
    if nobody_may_take(directory, commitment.target, commitment.channel, barred):
        return _reason("Nobody can take it", "It is for {}, and no enabled agent may take it.", target)
    return _reason("Not claimed", "It has been on offer to {} for {}.", target, cells.since(commitment.created_at))


def _held(commitment: Commitment, agent: Agent, is_stuck: bool) -> Iterator[str]:
    name, seen = cells.party(agent.name), presence.last_seen(agent)
    if agent.disabled:
        yield _reason("Obligor disabled", "{} cannot answer until it is enabled again.", name)
    elif agent.name in rules.subjects("AGENT_STALE"):
        yield _reason("Obligor stale", "{} has stopped calling, so it may have died.", name)
    if commitment.acknowledged_at:
        heard = cells.since(Commitment.objects.values_list(LAST_WORD, flat=True).get(id=commitment.id))
        title = (
            "Acknowledged, then silent" if Commitment.objects.filter(_stalled(), id=commitment.id) else "In progress"
        )
        yield _reason(title, "No word on it for {}. {} {}.", heard, name, last_call(agent))
    elif seen is None or seen < commitment.created_at:
        sent = cells.when(commitment.created_at)
        yield _reason(
            "Never fetched" if is_stuck else "Not fetched yet",
            "It was sent {}, and {} {}.",
            sent,
            name,
            last_call(agent),
        )
    else:
        yield _reason("Not acknowledged", "{} {}, but has not taken it up.", name, last_call(agent))
    reading = readings.latest([agent.name]).get(agent.name)
    if reading and reading.pct > rules.threshold("CONTEXT_PRESSURE"):
        used = f"{reading.pct:g}%", cells.when(reading.at)
        yield _reason("Out of context", "{} reported its context window {} full {}.", name, *used)


def _reason(title: str, sentence: str, *values: object) -> str:
    return format_html("<strong>{}.</strong> " + sentence, title, *values)

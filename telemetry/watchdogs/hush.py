"""When an alert is shown but not announced. Mostly this is so that one dead agent is one announcement."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from itertools import product

from messaging import pulses
from messaging.models import Agent, Pulse
from telemetry.delivery import destinations
from telemetry.models.watchdogs import IS_UNRESOLVED, Alert, Silence, Watchdog
from telemetry.watchdogs.condition import CONDITIONS, About, Condition, Watch
from telemetry.watchdogs.conditions.agent_stale import AgentStale

# How long agents get to call again after an outage of ours.
RECONNECT = timedelta(minutes=1)
OF_AGENTS = (About.AGENT, About.TARGET)


class Hush:
    """As things stand in one sweep."""

    def __init__(self, now: datetime) -> None:
        self._stale_watches: list[Watch] = []
        self._stale: set[str] = set()
        self.read_silences(now)

    def note(self, watchdog: Watchdog, watch: Watch, subjects: Iterable[str]) -> None:
        """Learns what a watchdog has found."""
        if speaks_for_agents(watchdog):
            self._stale_watches.append(watch)
            self._stale.update(subjects)

    def read_silences(self, now: datetime) -> None:
        self._now = now
        silences = Silence.objects.filter(until__gt=now).values_list("watchdog_id", "subject")
        self._silences = {(id, subject and subject.lower()) for id, subject in silences}

    def holds(self, watchdog: Watchdog, subject: str, quiet_until: datetime | None) -> bool:
        return (
            (subject in self._stale and _is_symptom(watchdog.condition))
            or (quiet_until is not None and quiet_until > self._now)
            or not self._silences.isdisjoint(product((watchdog.pk, None), (subject.lower(), None)))
        )

    def quiet_until(self, watchdog: Watchdog, finding: Condition) -> datetime | None:
        """How long a new alert waits, in case it is explained away."""
        if isinstance(finding, AgentStale) and self._serving_since:
            return self._serving_since + min(RECONNECT, _patience(watchdog))
        return self._fading.get(finding.subject) if _is_symptom(finding.name) else None

    @cached_property
    def _serving_since(self) -> datetime | None:
        return Pulse.objects.filter(name=pulses.SERVER).values_list("since", flat=True).first()

    @cached_property
    def _fading(self) -> dict[str, datetime]:
        """The agents that are halfway to being stale, and by when they will be."""
        return {
            found.subject: found.silent_since + timedelta(seconds=watch.threshold) + pulses.OUTAGE
            for watch in self._stale_watches
            for found in AgentStale.find(replace(watch, threshold=watch.threshold / 2))
        }


def speaks_for_agents(watchdog: Watchdog) -> bool:
    """Staleness that nobody is told of must not keep them from hearing of the rest."""
    return watchdog.condition == AgentStale.name and bool(destinations.of(watchdog))


def let_catch_up(watchdog: Watchdog, ended: list[Alert], now: datetime) -> None:
    """An agent that is back gets time to clear its backlog before the alerts about that are announced."""
    if ended and speaks_for_agents(watchdog):
        fired = {alert.subject: alert.fired_at for alert in ended}
        seen = Agent.objects.filter(name__in=fired).values_list("name", "last_seen_at")
        back = [name for name, at in seen if at and at > fired[name]]
        symptoms = Alert.objects.filter(IS_UNRESOLVED, subject__in=back, condition__in=filter(_is_symptom, CONDITIONS))
        symptoms.update(quiet_until=now + _patience(watchdog))


def _is_symptom(condition: str) -> bool:
    return condition != AgentStale.name and CONDITIONS[condition].about in OF_AGENTS


def _patience(watchdog: Watchdog) -> timedelta:
    return timedelta(seconds=watchdog.threshold or 0)

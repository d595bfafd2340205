"""The list's filters. Each figure on the front page links to the rows behind it through these."""

from datetime import timedelta

from django.db.models import Q

from commitments.models import IS_ACTIVE, IS_OPEN, Commitment
from commitments.rules.states import Resolution, State
from messaging.input import names, numbers, times
from messaging.sight import Sight
from messaging.vocabulary import CAPABILITY, EVERYONE, STAFF
from qhorus_site.admin.commitments import stuck
from qhorus_site.admin.kit.filters import Filter

CANCELLED = Q(resolution=Resolution.CANCELLED)


class Attention(Filter):
    title = parameter_name = "show"
    look = "tabs"
    labels = {"active": "Active", "stuck": "Stuck", "overdue": "Overdue", "advised": "Advised"}

    def where(self, value: str) -> Q:
        match value:
            case "stuck":
                return stuck.stuck()
            case "overdue":
                return stuck.overdue()
            case "advised":
                return Q(advisories__isnull=False)
        return IS_ACTIVE


class ByState(Filter):
    """Cancelled work is EXPIRED too, but it is nobody's failure, so it is listed apart."""

    title = parameter_name = "state"
    look = "select"
    labels = {state.value: state.capitalize() for state in State} | {"CANCELLED": "Cancelled"}

    def where(self, value: str) -> Q:
        if value in (State.EXPIRED, "CANCELLED"):
            return Q(state=State.EXPIRED) & (~CANCELLED if value == State.EXPIRED else CANCELLED)
        if value == State.FULFILLED:
            # Most rows are. Put this way, SQLite passes over the index of states for that of any other filter.
            return ~Q(state__in=[state for state in State if state != value])
        return Q(state=value)


class ByHolder(Filter):
    """An obligor, or the target of work that nobody has taken yet."""

    title, parameter_name, look, suggest = "obligor", "obligor", "text", "targets"

    def where(self, value: str) -> Q:
        if value == EVERYONE:
            return IS_OPEN & Q(target__isnull=True)
        if value.lower() == STAFF or value.lower().startswith(CAPABILITY):
            return IS_OPEN & Q(target=names.target(value))
        return Q(obligor=Sight.of().directory.party_name(value))


class After(Filter):
    title = parameter_name = "after"

    def where(self, value: str) -> Q:
        return Q(id__gt=numbers.integer(value))


class AnswerTime(Filter):
    """Of the latest fulfilled commitments, those that took so long."""

    title, parameter_name = "answered in", "took"
    labels = {
        "1s": "under 1 s", "10s": "1 to 10 s", "1m": "10 to 60 s", "10m": "1 to 10 min", "1h": "10 to 60 min",
        "longer": "over 1 h",
    }  # fmt: skip
    LATEST = 1000

    @classmethod
    def bands(cls) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {band: [] for band in cls.labels}
        limits = [(band, timedelta.max if band == "longer" else times.duration(band)) for band in cls.labels]
        # As a range, so that PostgreSQL takes the state's index and does not walk back through all that is active.
        latest = Commitment.objects.filter(state__range=[State.FULFILLED] * 2).order_by("-state", "-id")[: cls.LATEST]
        for id, opened, closed in latest.values_list("id", "created_at", "resolved_at"):
            found[next(band for band, limit in limits if (closed or opened) - opened < limit)].append(id)
        return found

    def where(self, value: str) -> Q:
        return Q(id__in=self.bands()[value])

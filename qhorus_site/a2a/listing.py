"""ListTasks: the caller's chains, the most recently changed first."""

from datetime import datetime
from typing import Any, NamedTuple

from commitments import queries
from commitments.gate.targets import spelled
from commitments.queries import COMMITMENTS
from messaging import limits
from messaging.db.sql import none_of, run
from messaging.ledger import MESSAGES
from messaging.models import Entry
from messaging.sight import Sight
from qhorus_site.a2a import chains
from qhorus_site.a2a.chains import Caller, Chain, TaskState

# `c` is a chain's last link. These say in SQL what `Chain.state_at` says of one chain.
QUESTIONS = f"FROM {COMMITMENTS.name} q WHERE q.about_id = c.chain_id AND q.is_question AND {{visible}}"
ASKING = f"EXISTS (SELECT 1 {QUESTIONS} AND q.resolved_at IS NULL)"
UNTOUCHED = f"({queries.OPEN} AND depth = 1)"
IN_STATE: dict[str, str] = {
    TaskState.SUBMITTED: f"{UNTOUCHED} AND NOT {ASKING}",
    TaskState.WORKING: f"{queries.ACTIVE} AND NOT {UNTOUCHED} AND NOT {ASKING}",
    TaskState.INPUT_REQUIRED: f"{queries.ACTIVE} AND {ASKING}",
    TaskState.COMPLETED: "state = 'FULFILLED'",
    TaskState.REJECTED: "state = 'DECLINED'",
    TaskState.FAILED: "state IN ('FAILED', 'EXPIRED') AND resolution <> 'cancelled'",
    TaskState.CANCELED: "resolution = 'cancelled'",
}
# One look-up for each chain: with `IN (...)`, PostgreSQL on a new site scans every message for each task.
LAST_SAID = f"SELECT max(m.id + 0) FROM {MESSAGES.name} m WHERE m.chain_id = part AND m.type <> 'EVENT' AND {{visible}}"
PARTS = f"SELECT c.chain_id AS part UNION ALL SELECT q.chain_id {QUESTIONS}"
LATEST = f"COALESCE(c.reply_id, (SELECT max(({LAST_SAID})) FROM ({PARTS}) AS parts))"
FIRST_TARGET = f"CASE depth WHEN 1 THEN target ELSE (SELECT target FROM {COMMITMENTS.name} WHERE id = c.chain_id) END"


class Filter(NamedTuple):
    context_id: str | None
    state: str | None
    since: datetime | None


class Page(NamedTuple):
    chains: list[Chain]
    total: int
    # Where the next page starts, if there is one.
    before: int | None


def page(caller: Caller, wanted: Filter, before: int | None, size: int, history_length: int) -> Page:
    sight = Sight.of(caller.party)
    tasks, params = _tasks(sight, caller.target, wanted)
    [(total,)] = run(f"SELECT count(*) FROM {tasks}", params)
    newest = f"SELECT chain_id, latest FROM {tasks} AND latest < %s ORDER BY latest DESC LIMIT {size + 1:d}"
    rows = run(newest, [*params, before or limits.LARGEST_ID])
    found, room = [], limits.PAGE_BYTES
    for chain in chains.snapshots(sight, dict(rows[:size]), history_length):
        found.append(chain)
        if (room := room - sum(message.size for message in chain.messages.values())) <= 0:
            break
    return Page(found, total, rows[len(found) - 1][1] if len(found) < len(rows) else None)


def _tasks(sight: Sight, target: str | None, wanted: Filter) -> tuple[str, list[Any]]:
    """A FROM clause, with its WHERE, that gives each task's `chain_id` and `latest` message."""
    where = {"requester = %s": sight.party.name, "chain_id + 0 <= %s": sight.seq}
    if target:
        where[f"{FIRST_TARGET} = %s"] = spelled(sight.directory, target)
    if wanted.context_id:
        where["correlation_id = %s"] = wanted.context_id
    state = "state <> 'DELEGATED'" if wanted.state is None else IN_STATE.get(wanted.state, "1=0")
    select = f"SELECT chain_id, {LATEST} AS latest FROM {COMMITMENTS.name} c WHERE {{visible}} AND {state}"
    hidden = sight.hidden
    params = [*hidden * select.count("{visible}"), *where.values()]
    select = " AND ".join([select.format(visible=none_of("channel", hidden)), *where])
    if wanted.since is None:
        return f"({select}) AS tasks WHERE 1=1", params
    later = Entry.objects.filter(created_at__gte=wanted.since).order_by("created_at", "seq")
    return f"({select}) AS tasks WHERE latest >= %s", [*params, later.values_list("seq", flat=True).first()]

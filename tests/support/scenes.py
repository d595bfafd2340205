"""Small steps that many stories share. They need the `site` fixture's server, which is in this process."""

from contextlib import contextmanager
from datetime import UTC, datetime

from commitments import gate
from commitments.models import Commitment
from commitments.sweeps import sweep
from messaging import pulses
from messaging.ledger import writing
from messaging.live.presence import presence
from messaging.models import Entry, Message, Pulse
from messaging.parties import Party
from tests.support.site import eventually, ok

OPS = Party.staff("ops")


def open_channel(creator, name, **settings):
    return ok(creator.post("/channels", name=name, **settings), 201)


def listed(agent, path, **params):
    return ok(agent.get(path, **params))["results"]


def ids(rows):
    return [row["id"] for row in rows]


def contents(messages):
    return [message["content"] for message in messages]


def pick(shown, *names):
    return tuple(shown[name] for name in names)


def seconds_between(shown, start, end):
    return (datetime.fromisoformat(shown[end]) - datetime.fromisoformat(shown[start])).total_seconds()


def batch(agent, *messages):
    return ok(agent.post("/messages/batch", messages=messages), 200)["results"]


def staff(act, commitment, reason="Agreed by phone", **options):
    """Ops acts by hand. Returns the commitment that she changed or opened, as `Agent.commitment` takes it."""
    return {"id": gate.carry_out(gate.StaffAct(OPS, commitment["id"], gate.Act(act), reason, **options)).id}


@contextmanager
def nothing_stored():
    def stored():
        return Entry.objects.count(), Message.objects.count(), list(Commitment.objects.order_by("id").values())

    before = stored()
    yield
    assert stored() == before


def open_waits(agent):
    return presence._waits[agent.name]


def parked(agent, call, *args, **kwargs):
    """Starts a call that waits, and returns its future once the server holds it."""
    before = open_waits(agent)
    future = agent.site.later(call, *args, **kwargs)
    eventually(lambda: future.done() or open_waits(agent) > before)
    assert not future.done(), future.result()
    return future


def at_once(site, *calls):
    return [future.result() for future in [site.later(call) for call in calls]]


def stay_up(clock, **length):
    """Time passes with the server up all along. To a lease, a bare jump of the clock looks like an outage."""
    with writing():
        clock(**length)
        Pulse.objects.filter(name=pulses.SERVER).update(at=datetime.now(UTC))


def sweep_after(clock, **length):
    stay_up(clock, **length)
    sweep()

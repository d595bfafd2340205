"""Plain REST with what the client adds to survive a crash: a key on each call, and a lease on each claim."""

from dataclasses import replace
from functools import partial
from itertools import count

from benchmarks.contenders import qhorus_rest
from qhorus_client.worker import DEFAULT_LEASE_SECONDS

numbers = count()


def new_key() -> dict[str, str]:
    return {"idempotency_key": f"{next(numbers):036x}"}


SETUPS = {
    store: replace(setup, start=partial(setup.start, extra=new_key, lease=DEFAULT_LEASE_SECONDS))
    for store, setup in qhorus_rest.SETUPS.items()
}

"""Plain REST with what the client adds to survive a crash: a key on each call, and a lease on each claim."""

from dataclasses import replace
from functools import partial
from itertools import count

from benchmarks.contenders import qhorus_rest

LEASE_SECONDS = 60
numbers = count()


def new_key() -> dict[str, str]:
    return {"idempotency_key": f"{next(numbers):036x}"}


SETUPS = {
    store: replace(setup, start=partial(setup.start, extra=new_key, lease=LEASE_SECONDS))
    for store, setup in qhorus_rest.SETUPS.items()
}

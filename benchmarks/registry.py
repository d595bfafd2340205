"""Finds the contenders: each file in `contenders/` is one, and names its set-ups in `SETUPS`."""

import importlib
import pkgutil
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from benchmarks import contenders
from benchmarks.job import Lifecycle
from benchmarks.rig import Rig


@dataclass(frozen=True)
class Setup:
    """One way to run a contender."""

    # Given a rig and the number in flight, starts the servers and workers and yields the requester's call.
    start: Callable[[Rig, int], AbstractAsyncContextManager[Lifecycle]]
    # Says what must be installed first, or None when it can run.
    missing: Callable[[], str | None]
    # For the record of the run: the distributions that it uses, and the commands that print its programs' versions.
    packages: tuple[str, ...] = ()
    version_commands: tuple[tuple[str, ...], ...] = ()


def names() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(contenders.__path__)]


def load(name: str) -> dict[str, Setup]:
    """The set-ups of one contender, by label: `qhorus-rest/sqlite`. No other contender's libraries are imported."""
    module = importlib.import_module(f"{contenders.__name__}.{name.replace('-', '_')}")
    return {f"{name}/{store}": setup for store, setup in module.SETUPS.items()}


def name_of(label: str) -> str:
    return label.partition("/")[0]


def store_of(label: str) -> str:
    return label.partition("/")[2]

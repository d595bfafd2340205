"""Checks that a target can be reached."""

from collections.abc import Iterable

from messaging.directory import Directory
from messaging.refusals import NotFound, UnknownTarget
from messaging.vocabulary import CAPABILITY, STAFF


def names_an_agent(target: str | None) -> bool:
    return target is not None and target != STAFF and not target.startswith(CAPABILITY)


def spelled(directory: Directory, target: str | None) -> str | None:
    """The target as rows spell it. A mistyped name is refused, or it would swallow the message."""
    if target is None or not names_an_agent(target):
        return target
    try:
        return directory.agent(target).name
    except NotFound as error:
        pool = f"{CAPABILITY}{target.lower()}"
        hint = f"For any agent with that capability, use '{pool}'." if directory.covered_by(pool) else ""
        raise UnknownTarget(f"{error.detail} {hint or 'list_agents (GET /agents) lists them.'}") from None


def check_reachable(directory: Directory, target: str | None, channels: Iterable[str]) -> None:
    if target is None or not names_an_agent(target):
        return
    found = directory.covered_by(target)
    if not found:
        raise UnknownTarget(f"The agent '{target}' is disabled. Choose another target.")
    for channel in channels:
        if not directory.can_see(found[0], channel):
            raise UnknownTarget(f"'{target}' cannot see the channel '{channel}'. Add it as a member, or use another.")


def nobody_may_take(directory: Directory, target: str | None, channel: str, barred: Iterable[str]) -> bool:
    if target == STAFF or names_an_agent(target):
        return False
    return not any(a.name not in barred and directory.can_see(a, channel) for a in directory.covered_by(target))

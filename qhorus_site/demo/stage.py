"""What an operator would set up for the story: its agents, its channel and one watchdog."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from messaging import agents, channels
from messaging.directory import KEY_PREFIX_CHARS
from messaging.parties import SYSTEM
from messaging.refusals import Conflict
from telemetry.models import Alert, Watchdog
from telemetry.watchdogs import acts

CHANNEL = "demo-claims"
# Every name starts with "demo-", so that the story never gives work to a real agent or takes any from one.
CAST: dict[str, list[str]] = {
    "handler": [],
    "scanner-1": ["demo-ocr"],
    "scanner-2": ["demo-ocr"],
    "assessor": [],
    "surveyor": ["demo-survey"],
    "fraud-check": [],
    "plumber": [],
}
STALL_SECONDS = 2
# Several of beat's sweeps.
ALERT_SECONDS = 30


@contextmanager
def keys() -> Iterator[dict[str, str]]:
    """A key for each role, which works only until the block ends."""
    with ExitStack() as stack:
        found = {}
        for role, capabilities in CAST.items():
            name = f"demo-{role}"
            try:
                found[role] = agents.enrol(SYSTEM, name, capabilities)[1]
            except Conflict:  # the story has run here before
                found[role] = agents.issue_key(SYSTEM, name)
            stack.callback(agents.revoke_key, SYSTEM, name, found[role][:KEY_PREFIX_CHARS])
        with suppress(Conflict):
            channels.create(SYSTEM, CHANNEL, {})
        if not Watchdog.objects.filter(channel=CHANNEL).exists():
            stall = {"condition": "CONVERSATION_STALL", "threshold": STALL_SECONDS, "channel": CHANNEL}
            acts.create(SYSTEM, {**stall, "destinations": ["agent:demo-handler"]})
        yield found


def alert(condition: str, subject: str) -> str | None:
    """The summary of that alert, once it fires."""
    firing = Alert.objects.filter(condition=condition, subject=subject, resolved_at=None)
    end = time.monotonic() + ALERT_SECONDS
    while not (found := firing.first()) and time.monotonic() < end:
        time.sleep(0.1)
    return found.summary if found else None

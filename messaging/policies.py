"""What a channel allows. To add a policy, write a method and list it in `check`."""

import math
from collections import deque
from datetime import datetime, timedelta

from messaging.ledger import Ledger
from messaging.models import Channel, Entry, Message
from messaging.parties import Party
from messaging.refusals import Conflict, RateLimited

MINUTE = timedelta(minutes=1)


class Policies:
    """Lives for one transaction."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._sent: dict[tuple[str, str], deque[datetime]] = {}

    def check(self, sender: Party, channel: Channel, kind: str) -> None:
        for policy in (self._not_paused, self._type_allowed, self._within_rate):
            policy(sender, channel, kind)

    def count(self, message: Message) -> None:
        if (sent := self._sent.get((message.sender, message.channel))) is not None:
            sent.append(self._ledger.now)

    def _not_paused(self, sender: Party, channel: Channel, kind: str) -> None:
        if channel.paused:
            raise Conflict("channel_paused", f"The channel '{channel.name}' is paused. Send again once it is resumed.")

    def _type_allowed(self, sender: Party, channel: Channel, kind: str) -> None:
        if channel.allowed_types and kind not in channel.allowed_types:
            allowed = ", ".join(channel.allowed_types)
            raise Conflict("type_not_allowed", f"The channel '{channel.name}' takes only {allowed}, not {kind}.")

    def _within_rate(self, sender: Party, channel: Channel, kind: str) -> None:
        if not (limit := channel.rate_limit):
            return
        key = (sender.name, channel.name)
        if key not in self._sent:
            self._sent[key] = deque(self._last_minute(*key), maxlen=limit)
        if len(sent := self._sent[key]) == limit:
            seconds = max(1, math.ceil((sent[0] + MINUTE - self._ledger.now).total_seconds()))
            raise RateLimited(
                f"The channel '{channel.name}' takes {limit} messages a minute from each agent. Wait {seconds} s.",
                seconds,
            )

    def _last_minute(self, sender: str, channel: str) -> list[datetime]:
        # Counted from the ledger, so the limit holds across processes and restarts.
        self._ledger.flush()
        recent = Entry.objects.filter(created_at__gt=self._ledger.now - MINUTE).order_by("created_at", "seq")
        own = Entry.objects.filter(actor=sender, seq__gte=recent.values("seq")[:1]).values("seq")
        sent = Message.objects.filter(id__in=own, channel=channel, notice=None).order_by("id")
        return list(sent.values_list("created_at", flat=True))

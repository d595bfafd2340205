from collections.abc import Iterator
from datetime import datetime
from typing import Self

from django.db.models import OuterRef, Subquery
from django.db.models.functions import Coalesce

from messaging.models import Channel, Message
from messaging.vocabulary import Notice
from telemetry.watchdogs.condition import About, Condition, Unit, Watch, when


class ChannelIdle(Condition):
    """A channel has had no message for the threshold."""

    name, about, unit, default = "CHANNEL_IDLE", About.CHANNEL, Unit.SECONDS, 600

    idle_since: datetime

    @classmethod
    def find(cls, watch: Watch) -> Iterator[Self]:
        # A range and not an equality, with which PostgreSQL walks back through all messages to find a quiet channel's.
        sent = Message.objects.filter(channel__gte=OuterRef("name"), channel__lte=OuterRef("name"))
        # An alert is not activity, or the news of an idle channel would end its idleness.
        said = sent.exclude(notice=Notice.ALERT)
        latest = Subquery(said.order_by("-channel", "-id").values("created_at")[:1])
        channels = Channel.objects.filter(name=watch.channel) if watch.channel else Channel.objects.all()
        for name, since in channels.values_list("name", Coalesce(latest, "created_at")):
            if since <= watch.cutoff:
                yield cls(name, [name], since)

    def describe(self) -> str:
        return f"The channel {self.subject} has had no message since {when(self.idle_since)}."

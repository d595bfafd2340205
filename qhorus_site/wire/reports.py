"""What the reports take."""

from qhorus_site.wire import fields as f
from qhorus_site.wire.fields import Input
from telemetry import periods

Moment = f.kind(periods.moment, type="string", examples=["2030-01-31T09:00:00Z", "24h", "P7D"])


class Scope(Input):
    channel = f.Name()
    agent = f.Identifier("The obligor of a chain's last link, or the sender of an EVENT.")
    since = Moment("A timestamp with an offset, or an age. By default, 7 days before `until`.")
    until = Moment("A timestamp with an offset, or an age. By default, now.")

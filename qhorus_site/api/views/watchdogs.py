"""All of these are for admin agents."""

from functools import partial

from django.urls import path

from messaging.db.threads import read, write
from messaging.parties import Party
from qhorus_site.api.endpoint import Endpoint, call
from qhorus_site.wire import watchdogs as wire
from telemetry.delivery import outbox
from telemetry.watchdogs import acts, lookups


class Watchdogs(Endpoint):
    @call(wire.Watchdogs)
    async def get(self, party: Party) -> wire.Watchdogs:
        """For admin agents, like all calls on watchdogs and alerts. URLs are shown without their credentials."""
        return wire.Watchdogs([wire.Watchdog.of(row) for row in await read(lookups.watchdogs, party)])

    @call(wire.Watchdog, body=wire.CreateWatchdog, statuses=(201,))
    async def post(self, party: Party) -> wire.Watchdog:
        """Creates a watchdog, and returns the `secret` that signs its webhooks."""
        return wire.Watchdog.of(await write(acts.create, party, self.body), secret=True)


class Watchdog(Endpoint):
    @call(wire.Watchdog)
    async def get(self, party: Party, id: int) -> wire.Watchdog:
        return wire.Watchdog.of(await read(lookups.watchdog, party, id))

    @call(wire.Watchdog, body=wire.ChangeWatchdog)
    async def patch(self, party: Party, id: int) -> wire.Watchdog:
        """Null resets a setting. To keep a destination, give it as it is shown."""
        return wire.Watchdog.of(await write(acts.change, party, id, self.body), secret=True)

    @call(None, statuses=(204,))
    async def delete(self, party: Party, id: int) -> None:
        """Its alerts are resolved, and kept."""
        await write(acts.delete, party, id)


class Alerts(Endpoint):
    @call(wire.Alerts, wire.FindAlerts)
    async def get(self, party: Party) -> wire.Alerts:
        """Lists alerts, newest first."""
        rows, before = await read(partial(lookups.alerts, party, **self.query))
        return wire.Alerts([wire.Alert.of(row) for row in rows], None if before is None else self.link(before=before))


class Alert(Endpoint):
    @call(wire.Alert)
    async def get(self, party: Party, id: int) -> wire.Alert:
        return wire.Alert.of(await read(lookups.alert, party, id))


class Acknowledge(Endpoint):
    @call(wire.Alert)
    async def post(self, party: Party, id: int) -> wire.Alert:
        """Says that someone is dealing with the alert. It still resolves by itself."""
        await write(acts.acknowledge, party, id)
        return wire.Alert.of(await read(lookups.alert, party, id))


class Silences(Endpoint):
    @call(wire.Silences)
    async def get(self, party: Party) -> wire.Silences:
        """The silences that still last."""
        return wire.Silences([wire.Silence.copy_of(row) for row in await read(lookups.silences, party)])

    @call(wire.Silence, body=wire.CreateSilence, statuses=(201,))
    async def post(self, party: Party) -> wire.Silence:
        """Keeps the alerts of a watchdog or a subject from being announced, for a time."""
        return wire.Silence.copy_of(await write(partial(acts.silence, party, **self.body)))


class Silence(Endpoint):
    @call(None, statuses=(204,))
    async def delete(self, party: Party, id: int) -> None:
        """Ends a silence early."""
        await write(acts.end_silence, party, id)


class Retry(Endpoint):
    @call(wire.Delivery)
    async def post(self, party: Party, id: int) -> wire.Delivery:
        """Makes a pending or failed delivery due now."""
        return wire.Delivery.copy_of(await write(outbox.retry, party, id))


calls = [
    path("watchdogs", Watchdogs.as_view()),
    path("watchdogs/<id>", Watchdog.as_view()),
    path("alerts", Alerts.as_view()),
    path("alerts/<id>", Alert.as_view()),
    path("alerts/<id>/acknowledge", Acknowledge.as_view()),
    path("silences", Silences.as_view()),
    path("silences/<id>", Silence.as_view()),
    path("deliveries/<id>/retry", Retry.as_view()),
]

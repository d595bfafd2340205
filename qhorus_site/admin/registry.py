"""Which page shows which model."""

from typing import Any

from axes.models import AccessAttempt
from django.contrib import admin
from django.contrib.auth.models import Group, User
from django.db.models import Model
from django_celery_beat.models import PeriodicTask

from commitments.models import Commitment
from messaging.models import Agent, Channel, Entry, Head, InboxItem, Key, Message, Pulse
from qhorus_site.admin import agents, alerts, channels, deliveries, ledger, schedule, users, watchdogs
from qhorus_site.admin.commitments.page import Commitments
from qhorus_site.admin.kit import cells
from qhorus_site.admin.kit.filters import Before
from qhorus_site.admin.kit.lists import Listing, column
from qhorus_site.admin.kit.pages import Page
from telemetry.models import Alert, Checkpoint, Delivery, Silence, Verification, Watchdog


def plain(*columns: Any) -> type[Page]:
    """A table of the machinery, which is only there to be read."""
    return type("Plain", (Page,), {"list_display": columns, "sortable_by": (), "list_filter": (Before,)})


PAGES: dict[type[Model], type[Listing]] = {
    Commitment: Commitments,
    Agent: agents.Agents,
    Channel: channels.Channels,
    Alert: alerts.Alerts,
    Silence: alerts.Silences,
    Delivery: deliveries.Deliveries,
    Watchdog: watchdogs.Watchdogs,
    Entry: ledger.Entries,
    Message: ledger.Messages,
    Verification: ledger.Verifications,
    PeriodicTask: schedule.Schedule,
    User: users.Users,
    Group: users.Roles,
    AccessAttempt: users.FailedSignIns,
    Key: plain(
        "prefix",
        column("agent_id", "agent", cells.party),
        column("created_at", "issued"),
        column("revoked_at", "revoked"),
    ),
    Checkpoint: plain("seq", column("hash", "hash", cells.code), column("signed_at", "signed"), "key_id"),
    Pulse: plain("name", column("at", "last ran"), column("since", "running since")),
    Head: plain("seq", column("hash", "hash", cells.code), "directory_version"),
    InboxItem: plain("address", "message_id"),
}

site = admin.site
# Importing Django's pages for these two has registered them.
site.unregister([User, Group])
for model, page in PAGES.items():
    site.register(model, page)

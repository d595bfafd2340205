"""Signs in to the site that the environment names, and prints the admin's pages with the queries that each makes."""

import json
import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "qhorus_site.settings")
django.setup()

from django.contrib.auth.models import Group, User  # noqa: E402
from django.db import connection  # noqa: E402
from django.test import Client  # noqa: E402
from django.test.utils import CaptureQueriesContext  # noqa: E402

from benchmarks.history import TEXT, send  # noqa: E402
from commitments import gate  # noqa: E402
from commitments.models import IS_ACTIVE, Commitment  # noqa: E402
from messaging.drafts import Draft  # noqa: E402
from messaging.models import Agent, Entry, Message  # noqa: E402
from messaging.vocabulary import MessageType  # noqa: E402
from qhorus_site.admin import registry  # noqa: E402
from qhorus_site.admin.kit import links  # noqa: E402
from telemetry.models import Alert  # noqa: E402
from telemetry.watchdogs import sweeps  # noqa: E402

APPROVALS = 30
# Among them are some that match nothing, which is the worst case for a list that no index serves.
FILTERS = (
    "show=active", "show=stuck", "show=stuck&p=40", "show=overdue", "show=advised", "state=FAILED", "state=CANCELLED",
    "type=QUERY", "channel=team-3", "channel=private", "obligor=agent-500", "obligor=idle", "requester=agent-7",
    "obligor=capability:skill-3", "show=stuck&obligor=agent-500", "state=FAILED&channel=team-3", "q=agent-7",
    "q=nothing", "q=5000", "took=1s", "state=FULFILLED", "state=FULFILLED&type=QUERY",
)  # fmt: skip


def pages() -> list[str]:
    handed = Commitment.objects.filter(IS_ACTIVE, depth=2).latest("id")
    return [
        "/admin/",
        "/admin/?period=week",
        "/admin/approvals/",
        *map(links.rows, registry.PAGES),
        *(f"{links.rows(Commitment)}?{query}" for query in FILTERS),
        links.view(Commitment, "bulk", "reassign", show="stuck", obligor="agent-500"),
        links.view(Commitment, "bulk", "reassign", obligor="capability:skill-3"),
        *(links.page(model, handed.id) for model in (Commitment, Message, Entry)),
        links.page(Agent, "agent-500"),
        links.page(Alert, Alert.objects.latest("id").pk),
        links.rows(Agent, o=4),
        links.rows(Entry, actor="agent-7"),
        links.rows(Entry, q=handed.correlation_id),
        links.rows(Message, channel="team-3"),
    ]


def signed_in() -> Client:
    user = User.objects.create_user("bench", is_staff=True)
    user.groups.add(Group.objects.get(name="Administrator"))
    client = Client(headers={"host": "localhost"})
    client.force_login(user)
    return client


def queries(client: Client, url: str) -> int:
    client.get(url)  # The first visit also fills the process's directory.
    with CaptureQueriesContext(connection) as made:
        assert client.get(url).status_code == 200, url
    return len(made)


if __name__ == "__main__":
    asker = Agent.objects.get(name="agent-0").party()
    send([gate.Send(asker, Draft.of(MessageType.QUERY, TEXT, target="staff"))] * APPROVALS)
    sweeps.sweep()
    client = signed_in()
    counts = {url: queries(client, url) for url in pages()}
    print(json.dumps({"session": client.cookies["sessionid"].value, "queries": counts}))

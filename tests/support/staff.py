"""Members of staff, and a site with a night's trouble in it, for the tests of the admin."""

import random
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from axes.models import AccessAttempt
from django.contrib import admin
from django.contrib.auth.models import Group, User
from django_celery_beat.models import PeriodicTask

from commitments import gate, sweeps
from commitments.gate.dispatch import unwrap
from commitments.models import Commitment
from messaging import agents, channels
from messaging.drafts import Draft
from messaging.models import Agent, Channel, Entry, Message
from messaging.parties import SYSTEM, Party
from messaging.vocabulary import MessageType
from qhorus_site.admin import registry
from qhorus_site.admin.kit import links
from qhorus_site.beat import seed_schedule
from telemetry.models import Alert, Delivery, Silence, Watchdog
from telemetry.proof import verifications
from telemetry.watchdogs import acts
from telemetry.watchdogs import sweeps as watchdogs

PASSWORD = "correct horse battery"
MARKUP = "<img src=x onerror=alert(1)>\"'</textarea></pre><script>alert(2)</script>"
FLEET = {
    "planner": (), "intake": (), "ocr-1": ("ocr",), "ocr-2": ("ocr",), "ocr-3": ("ocr",),
    "assessor": ("assess",), "fraud-check": ("fraud", "assess"), "payments": ("pay",),
}  # fmt: skip


def employ(role, username=None):
    """`role` is a group's name, or `superuser`."""
    user = User.objects.create_user(
        username or role.lower(), password=PASSWORD, is_staff=True, is_superuser=role == "superuser"
    )
    user.groups.set(Group.objects.filter(name=role))
    return user


def send_all(sender, kind, each):
    """Straight through the gate, which is quicker than HTTP. Returns the messages' ids."""
    party = Agent.objects.get(name=sender).party()
    orders = [gate.Send(party, Draft.of(MessageType(kind), **fields)) for fields in each]
    return [unwrap(sent).message.id for sent in gate.dispatch(orders)]


def send(sender, kind, content=None, **fields):
    return send_all(sender, kind, [{"content": content, **fields}])[0]


def called(*names):
    Agent.objects.filter(name__in=names).update(last_seen_at=datetime.now(UTC))


def troubled_night(clock, hours=3):
    """After some hours of ordinary work, ocr-2 has died, the assessor is out of context, and two approvals wait."""
    clock(hours=-hours - 1)
    for name, capabilities in FLEET.items():
        agents.enrol(SYSTEM, name, capabilities)
    channels.create(SYSTEM, "claims", {})
    channels.create(SYSTEM, "payouts", {"private": True, "strict": True, "members": ["planner", "payments"]})
    seed_schedule()
    luck = random.Random(4)
    for hour in range(hours):
        _ordinary_hour(clock, luck, (hour + 1) / hours)

    night = SimpleNamespace()
    pages = [{"content": f"Read page {n} of claim 4471", "target": "ocr-2", "channel": "claims"} for n in range(1, 25)]
    called("ocr-2")
    clock(minutes=1)
    night.unfetched, *_ = send_all("intake", "COMMAND", pages)
    ask = "Assess claim 4471: water damage to a kitchen floor. List what the policy covers."
    fields = {"channel": "claims", "correlation_id": "claim-4471", "deadline": timedelta(hours=3)}
    night.handed = send("planner", "COMMAND", ask, data={"policy": "H-20931"}, target="fraud-check", **fields)
    clock(minutes=2)
    night.silent = send("fraud-check", "HANDOFF", "No sign of fraud.", commitment_id=night.handed, target="assessor")
    send("assessor", "STATUS", "Reading the policy.", commitment_id=night.silent)
    question = send("assessor", "QUERY", "Is the subfloor part of the claim?", commitment_id=night.silent)
    clock(minutes=3)
    send("planner", "DONE", "Yes, the whole floor.", commitment_id=question)
    send("assessor", "EVENT", telemetry={"context_window_pct": 96.5, "tool_name": "read_policy"})
    night.failed = send("planner", "COMMAND", "Pay claim 4402", target="payments", channel="payouts")
    send("payments", "FAILURE", "The bank refused the account number.", commitment_id=night.failed)
    clock(minutes=48)
    gate.carry_out(gate.StaffAct(Party.staff("ops"), night.silent, gate.Act.NUDGE, "The customer is waiting."))
    fields = {"target": "staff", "deadline": timedelta(hours=2)}
    night.approval = send("payments", "QUERY", "May I pay 12,400 EUR on claim 4388? It is over my limit.", **fields)
    clock(minutes=4)
    send("intake", "COMMAND", "Call the customer about claim 4460: the invoice is unreadable.", target="staff")
    night.fresh, *_ = send_all("planner", "COMMAND", [{"content": "Read a receipt", "target": "capability:ocr"}] * 9)
    clock(minutes=2)
    called(*FLEET.keys() - {"ocr-2"})
    sweeps.sweep()
    watchdogs.sweep()
    night.alert = Alert.objects.get(condition="AGENT_STALE", subject="ocr-2")
    return night


def _ordinary_hour(clock, luck, progress):
    for worker, seconds in (("ocr-1", 0.4), ("ocr-3", 4), ("assessor", 25), ("fraud-check", 140)):
        count = 1 + int(luck.randrange(3, 9) * (0.5 + 4 * progress * (1 - progress)) * (2 if seconds == 4 else 1))
        jobs = [
            {"content": f"Check claim {luck.randrange(4000, 4400)}", "target": worker, "channel": "claims"}
            for _ in range(count)
        ]
        ids = send_all("planner", "COMMAND", jobs)
        clock(seconds=seconds)
        endings = luck.choices(["DONE", "DECLINE", "FAILURE"], [40, 2, 1], k=count)
        for kind in sorted(set(endings)):
            send_all(
                worker,
                kind,
                [
                    {"content": "Checked.", "commitment_id": id}
                    for id, end in zip(ids, endings, strict=True)
                    if end == kind
                ],
            )
        used = 30 + 45 * progress + luck.randrange(6) if worker == "assessor" else luck.randrange(12, 64)
        send(worker, "EVENT", telemetry={"context_window_pct": round(used, 1)})
        clock(seconds=900 - seconds)


def leftovers(night):
    """A row for each page that the night itself leaves empty."""
    acts.silence(Party.staff("ops"), "2 h", subject="assessor", reason="Restarting it with a fresh context.")
    Delivery.objects.create(
        alert=night.alert, event="firing", destination="https://pager.invalid/…", state="failed", attempts=12,
        error="The receiver answered 503.", created_at=datetime.now(UTC), payload={}, address="hidden-address",
    )  # fmt: skip
    AccessAttempt.objects.get_or_create(username="relief", ip_address="127.0.0.1", failures_since_start=2)
    verifications.request(SYSTEM)
    verifications.run_pending()


def every_list():
    """The pages that exist even on an empty site, by name."""
    return {
        "overview": "/admin/",
        "approvals": "/admin/approvals/",
        "password": "/admin/password_change/",
        **{model._meta.model_name: links.rows(model) for model in admin.site._registry},
        **{
            f"{model._meta.model_name}-add": links.view(model, "add")
            for model, page in registry.PAGES.items()
            if getattr(page, "add_act", True)
        },
    }


def every_page(night):
    newest = (Message, Entry, Watchdog, Silence, Delivery, PeriodicTask, AccessAttempt, User, Group)
    stories = ("unfetched", "handed", "silent", "failed", "approval", "fresh")
    return {
        **every_list(),
        **{f"{model._meta.model_name}-page": links.page(model, model.objects.latest("pk").pk) for model in newest},
        **{f"commitment-{name}": links.page(Commitment, getattr(night, name)) for name in stories},
        "stuck": links.rows(Commitment, show="stuck"),
        "bulk": links.view(Commitment, "bulk", "reassign", obligor="ocr-2"),
        "agent-page": links.page(Agent, "assessor"),
        "channel-page": links.page(Channel, "payouts"),
        "alert-page": links.page(Alert, night.alert.pk),
    }

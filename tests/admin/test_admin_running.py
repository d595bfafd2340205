"""Running the site: agents, channels, watchdogs, alerts, the ledger and the schedule."""

import re

from django_celery_beat.models import PeriodicTask

from messaging.models import Agent, Channel, Entry, Message
from qhorus_site.admin.kit import links
from qhorus_site.beat import seed_schedule
from telemetry.models import Alert, Delivery, Silence, Verification, Watchdog
from telemetry.proof import verifications
from tests.support import site as support
from tests.support.scenes import nothing_stored, pick
from tests.support.site import ok, refused
from tests.support.staff import leftovers, troubled_night


def holder(site, page):
    return support.Agent(site, "scout", re.search(r"qh_\w{12}_\w{64}", page.text)[0])


def test_an_agents_keys_are_shown_once_and_can_be_revoked(ops, site):
    shown = ops.open(links.view(Agent, "add")).do("enrol", agent="scout", capabilities="OCR, maps")
    first = holder(site, shown)
    assert f"Bearer {first.key}" in shown.text and "/mcp" in shown.text
    assert ok(first.get("/me"))["agent"]["capabilities"] == ["ocr", "maps"]

    page = ops.open(links.page(Agent, "Scout"))
    assert first.key not in page.html
    second = holder(site, page.do("issue"))
    page.do("revoke")
    refused(first.get("/me"), 401, "not_authenticated")
    page.do("capabilities", capabilities="")
    assert ok(second.get("/me"))["agent"]["capabilities"] == []
    assert set(Entry.objects.values_list("actor", flat=True)) == {"staff:ops"}


def test_disabling_and_enabling_an_agent(ops, engineer):
    disabled = ops.open(links.page(Agent, "engineer")).do("disable")
    refused(engineer.get("/me"), 401, "not_authenticated")
    disabled.do("enable")
    ok(engineer.get("/me"))


def test_a_taken_name_is_refused(ops, engineer):
    with nothing_stored():
        assert (
            "already an agent named 'engineer'" in ops.open(links.view(Agent, "add")).do("enrol", agent="ENGINEER").text
        )


def test_agents_are_found_by_capability_and_sorted_by_debt(ops, planner, engineer, reviewer):
    def names(**query):
        return [link.split("/")[-3] for link in ops.open(links.rows(Agent, **query)).links if link.endswith("/change/")]

    planner.command("reviewer")
    assert names(q="capability:OCR") == ["engineer", "reviewer"]
    assert names(o=4)[0] == "reviewer"


def test_a_channels_settings_survive_their_own_form(ops, planner, engineer):
    typed = {
        "private": "on",
        "members": "Planner",
        "allowed_types": "query, response",
        "default_query_deadline": "100 min",
    }
    page = ops.open(links.view(Channel, "add")).do("create", channel="vault", rate_limit="60", **typed)
    created = ok(planner.get("/channels/vault"))
    assert pick(created, "members", "allowed_types", "rate_limit") == (["planner"], ["QUERY", "RESPONSE"], 60)
    refused(engineer.get("/channels/vault"), 404, "not_found")
    assert "Changed its settings." in page.do("settings").text
    assert ok(planner.get("/channels/vault")) == created
    assert "Did you mean 'engineer'?" in page.do("settings", members="enginer").text

    paused = page.do("pause")
    refused(planner.try_send("QUERY", "Well?", channel="vault"), 409, "channel_paused")
    paused.do("resume")
    planner.query(channel="vault")


def test_a_watchdog_keeps_its_destinations_without_showing_them(ops, planner):
    form = ops.open(links.view(Watchdog, "add"))
    assert "cannot be read" in form.do("create", condition="CHANNEL_IDLE", threshold="long").text
    typed = "agent:planner\r\n\r\nslack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ"
    page = form.do("create", condition="CHANNEL_IDLE", threshold="15 min", destinations=typed)
    assert "TIiajkdnlazkcOXrIdevi7FQ" not in page.html
    before = Watchdog.objects.values("threshold", "destinations", "enabled", "secret").get(condition="CHANNEL_IDLE")
    assert (before["threshold"], len(before["destinations"])) == (900, 2)
    assert "Changed the watchdog." in page.do("change").text
    assert Watchdog.objects.values(*before).get(condition="CHANNEL_IDLE") == before
    assert before["secret"] in page.text and before["secret"] not in page.do("secret").text
    page.do("delete")
    assert not Watchdog.objects.filter(condition="CHANNEL_IDLE").exists()


def test_an_alert_leads_to_its_work_and_can_be_acknowledged_and_silenced(ops, clock):
    night = troubled_night(clock, hours=0)
    page = ops.open(links.page(Alert, night.alert.pk))
    assert len(ops.open(next(link for link in page.links if "obligor=" in link)).ids) == 24
    page = page.do("acknowledge").do("silence", covers="subject", duration="2 h")
    assert "Acknowledged by staff:ops" in page.text and "Silenced by staff:ops" in page.text
    assert Silence.objects.values_list("watchdog", "subject").get() == (None, "ocr-2")
    ops.open(links.page(Silence, Silence.objects.get().pk)).do("end")
    assert "Silenced" not in ops.open(page.url).text


def test_a_failed_delivery_shows_on_the_front_page_and_can_be_retried(ops, clock):
    leftovers(troubled_night(clock, hours=0))
    assert "1 alert delivery is not getting through" in ops.open("/admin/").text
    [id] = ops.open(links.rows(Delivery, state="failing")).ids
    ops.open(links.page(Delivery, id)).do("retry")
    assert Delivery.objects.get().state == "pending"


def test_redacting_erases_the_text_from_every_page_and_the_ledger_still_verifies(ops, planner):
    job = planner.query("staff", "The password is swordfish")
    page = ops.open(links.page(Message, job["id"])).do("redact", reason="A leak")
    for shown in (page, ops.story(job), *map(ops.open, ("/admin/", "/admin/approvals/", links.rows(Message)))):
        assert "erased" in shown.text and "swordfish" not in shown.html
    assert "pending" in page.post(links.view(Verification, "add")).text
    verifications.run_pending()
    assert "The ledger is sound" in ops.open(links.rows(Entry)).text


def test_the_schedule_is_changed_and_the_change_recorded(ops):
    seed_schedule()
    task = PeriodicTask.objects.get(name="qhorus.sweep_deadlines")
    page = ops.open(links.page(PeriodicTask, task.pk))
    assert "whole number" in page.do("change", every="1.5").text
    page.do("change", every="1 min")
    task.refresh_from_db()
    assert (task.interval.every, task.enabled) == (60, True)
    assert Entry.objects.values_list("kind", "actor").get() == ("schedule.changed", "staff:ops")

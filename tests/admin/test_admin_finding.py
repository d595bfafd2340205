"""Finding stuck work and understanding it."""

import re
from html import unescape

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext

from commitments import sweeps
from commitments.models import Commitment
from messaging import agents, channels, limits
from messaging.models import Entry, Message
from messaging.parties import SYSTEM
from qhorus_site.admin.kit import counting, links
from qhorus_site.beat import seed_schedule
from telemetry.watchdogs import acts
from tests.support.scenes import staff
from tests.support.staff import MARKUP, called, every_page, leftovers, send, send_all, troubled_night


@pytest.fixture
def night(db, clock):
    return troubled_night(clock, hours=2)


def test_the_front_page_says_what_needs_a_person(ops, night):
    text = ops.open("/admin/").text
    for said in ("25 Stuck", "2 Waiting for staff", "24 with ocr-2", "with its context 96.5% full", "Agent stale"):
        assert said in text


@pytest.mark.parametrize("period", ["hour", "day", "week"])
def test_every_figure_on_the_front_page_links_to_that_many_rows(ops, night, period):
    html = ops.open(f"/admin/?period={period}").html
    figures = {
        *re.findall(r'href="(/admin/commitments[^"]+)"><b>(\d+)</b>', html),
        *re.findall(r'href="([^"]+)"[^>]*title="[^"]*: (\d+) \w+"', html),
        *re.findall(r'href="([^"]+)"><i class="\w+"></i> (\d+)', html),
        *re.findall(r'href="(/admin/commitments[^"]+)">\s*<span class="name">.*\s*.*\s*<b>(\d+)</b>', html),
        *re.findall(r'href="([^"]+)"><strong>(\d+) with', html),
    }
    assert len(figures) > 15
    for url, figure in figures:
        assert re.search(rf"\d of {figure}\b" if int(figure) else "Nothing matches.", ops.open(unescape(url)).text), url


def test_when_beat_goes_quiet_there_is_a_banner_and_overdue_work_reads_as_overdue(ops, planner, engineer, clock):
    seed_schedule()
    job = planner.command("engineer", deadline=30)
    sweeps.sweep()
    assert "Nothing needs you now." in ops.open("/admin/").text
    clock(minutes=2)
    text = ops.open("/admin/").text
    assert "Beat has gone quiet." in text and "1 Overdue" in text
    assert ops.commitments(show="overdue").ids == [job["id"]]
    assert "Overdue. Its deadline passed" in ops.story(job).text


def test_filters_and_search(ops, night):
    def found(**filters):
        return ops.commitments(**filters).ids

    dead = list(range(night.unfetched + 23, night.unfetched - 1, -1))
    [question] = found(show="advised")
    assert found(show="stuck") == [night.silent, *dead]
    assert found(obligor=" OCR-2 ") == found(q="Ocr-2") == found(requester="intake", channel="CLAIMS") == dead
    assert found(type="query") == [night.approval, question]
    assert found(state="failed", channel="payouts") == [night.failed]
    assert found(q="claim-4471") == found(conversation="claim-4471") == [question, night.silent, night.handed]
    assert found(q=f"#{night.handed}") == [night.silent, night.handed]
    assert len(found(obligor="Capability:OCR")) == len(found(q="capability:ocr")) == 9
    assert ops.open(links.rows(Entry, q="claim-4471")).ids == ops.open(links.rows(Message, q="claim-4471")).ids != []


def test_an_old_approval_is_not_stuck_work_but_a_disabled_agents_new_job_is(ops, planner, engineer, clock):
    planner.command("staff")
    clock(hours=1)
    job = planner.command("engineer")
    agents.change(SYSTEM, "engineer", disabled=True)
    assert ops.commitments(show="stuck").ids == [job["id"]]
    assert "Obligor disabled." in ops.story(job).text


@pytest.mark.parametrize(("condition", "claims"), [("UNACKNOWLEDGED", False), ("CONVERSATION_STALL", True)])
def test_a_channels_own_watchdog_makes_its_work_stuck_sooner(ops, planner, engineer, clock, condition, claims):
    channels.create(SYSTEM, "urgent", {})
    acts.create(SYSTEM, {"condition": condition, "threshold": 60, "channel": "urgent"})
    urgent, _ = planner.command("engineer", channel="urgent"), planner.command("engineer")
    if claims:
        engineer.claim(limit=2)
    clock(minutes=2)
    assert ops.commitments(show="stuck").ids == [urgent["id"]]


def test_cancelled_work_is_listed_apart_from_expired(ops, planner, engineer, clock):
    expired, cancelled = planner.command("engineer", deadline=5), staff("cancel", planner.command("engineer"))
    clock(seconds=6)
    sweeps.sweep()
    assert ops.commitments(state="EXPIRED").ids == [expired["id"]]
    assert ops.commitments(state="CANCELLED").ids == [cancelled["id"]]


def test_a_long_list_goes_on_past_what_is_counted(ops, planner, engineer, monkeypatch):
    monkeypatch.setattr(counting, "MOST", 100)
    ids = send_all("planner", "COMMAND", [{"content": "Read", "target": "engineer"}] * 230)
    page, seen = ops.commitments(), []
    assert "of 100+" in page.text
    while seen.extend(page.ids) or (more := re.search(r'href="([^"]+)">Next', page.html)):
        page = ops.open(links.rows(Commitment) + unescape(more[1]))
    assert seen == ids[::-1]


def test_a_page_says_why_its_commitment_looks_stuck(ops, night):
    dead = ops.story(night.unfetched).text
    assert "Never fetched." in dead and "Obligor stale." in dead
    called("ocr-2")
    assert "Not acknowledged." in ops.story(night.unfetched).text
    send("ocr-2", "STATUS", commitment_id=night.unfetched)
    assert "In progress." in ops.story(night.unfetched).text
    silent = ops.story(night.silent).text
    assert "Acknowledged, then silent." in silent and "Out of context." in silent
    assert "looks stuck" not in ops.story(night.fresh).text
    assert "Nobody can take it." in ops.story(send("planner", "COMMAND", "Fly", target="capability:fly")).text
    question = send("assessor", "QUERY", "Which floor?", commitment_id=night.silent)
    assert f"planner has not answered #{question}" in ops.story(night.silent).text
    channels.change(SYSTEM, "claims", {"paused": True})
    assert "Channel paused." in ops.story(night.unfetched + 1).text


def test_the_timeline_tells_the_whole_chain_in_order(ops, night):
    text = ops.story(night.handed).text
    assert f"The chain now ends at #{night.silent}" in text
    story = (f"#{night.handed} delegated", "No sign of fraud.", "Is the subfloor", "wrong_resolution_type", "staff:ops")
    places = [text.index(part, text.index("Timeline")) for part in story]
    assert places == sorted(places)


def test_a_page_says_whose_deadline_it_is(ops, planner, engineer):
    assert "Set by the sender." in ops.story(planner.query("engineer", deadline=600)).text
    assert "The default for a query" in ops.story(planner.query("engineer")).text
    assert "The sender set none." in ops.story(planner.command("engineer")).text


def test_markup_is_text_on_every_page(ops, night):
    leftovers(night)
    fields = {"correlation_id": MARKUP, "data": {MARKUP: MARKUP}}
    night.approval = send("planner", "QUERY", MARKUP, target="staff", **fields)
    send("planner", "EVENT", MARKUP, telemetry={"tool_name": MARKUP}, commitment_id=night.approval, **fields)
    hostile = {name: links.rows(Commitment, **{name: MARKUP}) for name in ("q", "obligor", "conversation", "state")}
    for url in (every_page(night) | hostile).values():
        html = ops.open(url).html
        assert "<img src=x" not in html and "<script>" not in html, url
    assert MARKUP in ops.story(night.approval).text


def test_a_huge_message_makes_a_small_page_and_can_be_read_whole(ops, planner):
    text = "é" * (limits.MESSAGE_BYTES // 2)
    job = planner.query("staff", text)
    for url in ("/admin/approvals/", links.page(Commitment, job["id"]), links.page(Message, job["id"])):
        page = ops.open(url)
        assert len(page.html) < 50_000
        [whole] = (link for link in page.links if "/whole/" in link)
    response = ops.client.get(whole)
    assert (response["Content-Type"], response.content.decode()) == ("text/plain; charset=utf-8", text)


def test_no_page_makes_more_queries_as_rows_are_added(ops, night):
    def queries():
        counts = {}
        for name, url in pages.items():
            with CaptureQueriesContext(connection) as made:
                ops.open(url)
            counts[name] = len(made)
        return counts

    leftovers(night)
    pages = every_page(night)
    before = queries()
    for number in range(8):
        name = agents.enrol(SYSTEM, f"extra-{number}", ["ocr"])[0].name
        channels.create(SYSTEM, name, {})
        send(name, "QUERY", "May I?", target="staff", channel=name)
        send(name, "EVENT", telemetry={"context_window_pct": 50})
        send("planner", "STATUS", "Well?", commitment_id=night.silent)
        leftovers(night)
    assert {name: count for name, count in queries().items() if count > before[name]} == {}


@pytest.mark.parametrize(
    ("path", "status", "said"),
    [
        ("?state=opne", 200, "Did you mean 'OPEN'?"),
        ("?obligor=enginer", 200, "Did you mean 'engineer'?"),
        ("?channel=genral", 200, "Did you mean 'general'?"),
        ("?before=99999999999999999999", 200, "must be an integer"),
        ("?q=99999999999999999999", 200, "Nothing matches."),
        ("?q=a%00b", 400, "NUL"),
        ("?summary__contains=a", 400, "filter that this list does not have"),
        ("all/cancel/?nonsense=1", 400, "filter that this list does not have"),
        ("all/cancel/?state=opne", 200, "None of those"),
        ("all/delete/", 404, "no such act"),
        ("99999999999999999999/change/", 404, "no such commitment"),
        ("x/change/", 404, "no such commitment"),
    ],
)
def test_a_bad_address_gets_a_clear_answer(ops, planner, engineer, path, status, said):
    planner.command("engineer")
    assert said in ops.open(links.rows(Commitment) + path, status).text


def test_a_page_says_when_the_database_is_away(ops):
    def away(*_):
        raise OperationalError("gone")

    with connection.execute_wrapper(away):
        assert "The database did not answer." in ops.open("/admin/", 503).text

"""Every page fits its screen. With SCREENSHOTS=<folder>, each is also saved there, light and dark."""

import os

from commitments.models import Commitment
from messaging import agents, limits
from messaging.models import Agent, Message
from messaging.parties import SYSTEM
from qhorus_site.admin.kit import links
from tests.support.staff import MARKUP, every_list, every_page, leftovers, send, troubled_night

SCREENS = {"wide": {"width": 1360, "height": 860}, "phone": {"width": 375, "height": 740}}
FOLDER = os.environ.get("SCREENSHOTS")


def look_at(page, site_name, pages):
    too_wide = []
    for name, url in pages.items():
        assert page.goto(url).ok, url
        for screen, size in SCREENS.items():
            page.set_viewport_size(size)
            if page.evaluate("document.documentElement.scrollWidth") > size["width"]:
                too_wide.append((name, screen))
            for scheme in ("dark", "light") if FOLDER else ():
                page.emulate_media(color_scheme=scheme)
                path = f"{FOLDER}/{site_name}-{name}-{screen}-{scheme}.png"
                page.screenshot(path=path, full_page=True, animations="disabled")
    assert too_wide == []


def test_an_empty_site(page, sign_in):
    look_at(page, "empty", {"login": "/admin/login/"})
    sign_in("Administrator")
    look_at(page, "empty", every_list())


def test_a_full_site(page, sign_in, clock):
    night = troubled_night(clock, hours=23)
    leftovers(night)
    sign_in("Administrator")
    look_at(page, "full", every_page(night))


def test_markup_and_the_longest_names_and_messages_break_no_page(page, sign_in):
    name = "W" * limits.NAME_CHARS
    agents.enrol(SYSTEM, name, [name])
    text = MARKUP.ljust(limits.MESSAGE_BYTES, "W")
    id = send(name, "QUERY", text, target="staff", correlation_id=MARKUP.ljust(limits.IDENTIFIER_CHARS, "W"))
    send(name, "STATUS", text, commitment_id=id)
    send(name, "COMMAND", MARKUP, target=name)
    send(name, "EVENT", telemetry={"context_window_pct": 99, "tool_name": MARKUP})
    sign_in("Administrator")
    lists = {
        key: url
        for key, url in every_list().items()
        if key in ("overview", "approvals", "commitment", "message", "entry", "agent")
    }
    rows = {"story": links.page(Commitment, id), "text": links.page(Message, id), "owner": links.page(Agent, name)}
    look_at(page, "long", lists | rows | {"bulk": links.view(Commitment, "bulk", "cancel")})

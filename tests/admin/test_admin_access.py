"""Roles, signing in, and what nobody can do."""

import pytest
from axes.models import AccessAttempt
from django.apps import apps
from django.contrib.auth.models import Group, User
from django.test import Client

from commitments.models import Commitment
from messaging.models import Entry, Key, Message
from qhorus_site.admin import registry
from qhorus_site.admin.kit import links
from tests.support.console import Console
from tests.support.scenes import nothing_stored
from tests.support.staff import PASSWORD, employ, every_page, leftovers, troubled_night

STAFF_ACTS = {"reassign", "nudge", "extend", "fulfil", "decline", "fail", "cancel", "retry", "record"}
ACCOUNTS = ("user", "group", "accessattempt")


@pytest.fixture
def pages(ops, clock):
    night = troubled_night(clock, hours=0)
    leftovers(night)
    return every_page(night)


def test_every_model_can_be_browsed():
    ours = {
        model
        for label in ("commitments", "messaging", "telemetry")
        for model in apps.get_app_config(label).get_models()
    }
    assert ours - registry.PAGES.keys() == set()


@pytest.mark.parametrize(
    ("role", "allowed"), [("Viewer", set()), ("Resolver", STAFF_ACTS | {"acknowledge", "silence", "end"})]
)
def test_a_role_reads_all_but_the_accounts_and_does_only_its_own_acts(ops, pages, role, allowed):
    console, secrets = Console.of(role), ("whsec_", "hidden-address", Key.objects.first().digest)
    refused = set()
    for name, url in pages.items():
        offered = ops.open(url).acts
        may = {act for act in offered if act in allowed and name != "watchdog-page"}
        closed = name.startswith(ACCOUNTS) or (name.endswith(("-add", "bulk")) and not may)
        page = console.open(url, 403 if closed else 200)
        assert page.acts.keys() == may, name
        assert not any(secret in page.html for secret in secrets), name
        with nothing_stored():
            for act in offered.keys() - may:
                assert page.post(url, **offered[act] | {"reason": "Because"}).status == 403, (name, act)
                refused.add(act)
    assert refused >= {"enrol", "issue", "disable", "pause", "redact", "change", "delete", "verify", "unlock"}


def test_staff_with_no_role_and_strangers_see_nothing(pages):
    nobody = Console.of("none")
    for url in pages.values():
        assert Client().get(url).url.startswith("/admin/login/")
        nobody.open(url, 200 if "password" in url else 403)


@pytest.mark.parametrize("model", [Commitment, Message, Entry])
def test_not_even_a_superuser_can_edit_or_delete_the_record(planner, engineer, model):
    id = planner.command("engineer")["id"]
    page = Console.of("superuser").open(links.page(model, id))
    with nothing_stored():
        assert page.post("", state="FULFILLED", content="Forged", _save="Save").status == 403
        assert page.post(links.view(model, "delete", id), post="yes").status == 403
        page.post(links.rows(model), action="delete_selected", _selected_action=id, index=0, post="yes")


def test_an_act_needs_the_pages_token(ops, planner, engineer):
    page = ops.story(planner.command("engineer"))
    forged = Client(enforce_csrf_checks=True)
    forged.force_login(User.objects.get())
    with nothing_stored():
        assert forged.post(page.url, {"act": "cancel", "reason": "Forged", "seen": 99}).status_code == 403


def sign_in(username, password=PASSWORD):
    return Client().post("/admin/login/", {"username": username, "password": password})


def lock_out(username):
    employ("Viewer", username)
    assert [sign_in(username, "wrong").status_code for _ in range(5)] == [200] * 4 + [429]


def test_failed_sign_ins_lock_that_user_out_for_a_while(ops, clock):
    lock_out("relief")
    clock(minutes=9)
    assert b"Try again in 10 minutes" in sign_in("relief").content
    assert sign_in("ops").url == "/admin/"
    clock(minutes=2)
    assert sign_in("relief").url == "/admin/"


def test_an_administrator_unlocks_a_user(ops):
    lock_out("relief")
    ops.open(links.page(AccessAttempt, AccessAttempt.objects.get().pk)).do("unlock")
    assert sign_in("relief").url == "/admin/"


@pytest.mark.parametrize("username", ["a\0b", "x" * 5000], ids=["nul", "long"])
def test_an_impossible_username_is_refused_like_any_other(db, username):
    assert sign_in(username).status_code == 200


def test_a_new_user_with_a_role_can_sign_in(ops):
    role = Group.objects.get(name="Resolver").pk
    ops.open(links.view(User, "add")).post("", username="relief", password1=PASSWORD, password2=PASSWORD, groups=role)
    assert sign_in("relief").url == "/admin/"
    assert User.objects.get(username="relief").has_perm("commitments.change_commitment")

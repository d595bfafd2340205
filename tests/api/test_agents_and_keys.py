import pytest

from messaging.models import Entry, Key
from tests.support.scenes import listed, nothing_stored, parked, pick
from tests.support.site import Agent, ok, refused


def test_an_admin_agent_enrols_another_whose_key_is_shown_once(site, root):
    enrolled = ok(root.post("/agents", name="Scribe-2", capabilities=["OCR", "ocr", "tax"]), 201)

    me = ok(Agent(site, "Scribe-2", enrolled["key"]).get("/me"))["agent"]
    assert pick(me, "name", "capabilities", "admin") == ("Scribe-2", ["ocr", "tax"], False)
    kept = [root.get("/agents").text, str(list(Key.objects.values())), str(list(Entry.objects.values()))]
    assert not any(enrolled["key"][-32:] in text for text in kept)


def test_a_name_must_be_plain_free_and_not_reserved(root, planner):
    with nothing_stored():
        refused(root.post("/agents", name="PLANNER"), 409, "already_exists")
        for name in ("staff", "System", "staff:ops", "capability:ocr", "plаnner", "a b", "a\nb", "..", ""):  # noqa: RUF001
            refused(root.post("/agents", name=name), 400, "invalid")
        refused(root.post("/agents", name="scribe", capabilities=["a b"]), 400, "invalid")
        refused(root.post("/agents", name="scribe", admin=True), 400, "invalid")


def test_an_ordinary_agent_cannot_manage_others(planner, engineer):
    prefix = ok(engineer.post("/agents/engineer/keys"))["prefix"]
    with nothing_stored():
        refused(planner.post("/agents", name="scribe"), 403, "forbidden")
        refused(planner.patch("/agents/planner", capabilities=["ocr"]), 403, "forbidden")
        refused(planner.post("/agents/engineer/keys"), 403, "forbidden")
        refused(planner.delete(f"/agents/engineer/keys/{prefix}"), 403, "forbidden")
        refused(planner.delete(f"/agents/planner/keys/{prefix}"), 404, "not_found")
    assert prefix not in planner.get("/agents").text


def test_a_call_with_no_good_key_is_401(site, planner):
    wrong = planner.key[:-1] + ("0" if planner.key[-1] != "0" else "1")
    for header in ("", "Bearer", f"Bearer {wrong}", f"Bearer {planner.key[:15]}", f"Basic {planner.key}", planner.key):
        response = planner.request("POST", "/messages", {"Authorization": header}, json={"type": "STATUS"})
        refused(response, 401, "not_authenticated")
        assert response.headers["www-authenticate"] == "Bearer"
    refused(site.http.get("/api/v1/agents"), 401, "not_authenticated")
    ok(planner.request("GET", "/me", {"Authorization": f"bearer  {planner.key}"}))


def test_an_agent_rotates_its_own_key(site, planner):
    [old] = listed(planner, "/agents")[0]["keys"]
    renewed = Agent(site, "planner", ok(planner.post("/agents/Planner/keys"), 201)["key"])
    assert planner.send("STATUS")["message"]["sender"] == renewed.send("STATUS")["message"]["sender"]

    ok(renewed.delete(f"/agents/planner/keys/{old}"), 204)

    refused(planner.get("/me"), 401, "not_authenticated")
    refused(planner.try_send("STATUS"), 401, "not_authenticated")
    ok(renewed.get("/me"))


@pytest.mark.parametrize("by", ["revoking", "disabling"])
def test_open_waits_end_when_their_key_stops_working(root, engineer, by):
    waits = [
        parked(engineer, engineer.get, "/inbox", wait=60),
        parked(engineer, engineer.post, "/commitments/claim", wait=60),
        parked(engineer, engineer.get, "/waits/reply", commitment_id=engineer.command("root")["id"], wait=60),
    ]
    if by == "revoking":
        ok(root.delete(f"/agents/engineer/keys/{engineer.key[:15]}"))
    else:
        ok(root.patch("/agents/engineer", disabled=True))
    for waiting in waits:
        refused(waiting.result(), 401, "not_authenticated")


def test_an_agent_is_only_ever_disabled_and_what_it_owed_stays_active(root, planner, engineer):
    job = planner.command("engineer")
    refused(root.delete("/agents/engineer"), 405, "method_not_allowed")

    assert pick(ok(root.patch("/agents/engineer", disabled=True)), "disabled", "capabilities") == (True, ["ocr"])
    assert "disabled" in refused(engineer.get("/me"), 401, "not_authenticated")
    assert planner.commitment(job) == job

    ok(root.patch("/agents/engineer", disabled=False))
    assert engineer.reply("DONE", job)["commitment"]["state"] == "FULFILLED"


def test_last_seen_tells_an_agent_that_never_called_from_one_that_did(planner, engineer, reviewer):
    engineer.inbox()
    seen = {agent["name"]: agent["last_seen_at"] is not None for agent in listed(planner, "/agents")}
    assert seen == {"engineer": True, "planner": True, "reviewer": False}

import pytest

from commitments.sweeps import sweep
from tests.support.scenes import listed, nothing_stored, open_channel, pick, staff
from tests.support.site import codes, ok, refused

BARRIERS = {
    "channel_paused": (409, {"paused": True}),
    "type_not_allowed": (409, {"allowed_types": ["event"]}),
    "rate_limited": (429, {"rate_limit": 1}),
}


def test_general_always_exists_and_stays_open(root, planner):
    assert [channel["name"] for channel in listed(planner, "/channels")] == ["general"]
    refused(planner.post("/channels", name="General"), 409, "already_exists")
    refused(root.patch("/channels/general", private=True), 400, "invalid")
    refused(root.delete("/channels/general"), 405, "method_not_allowed")


def test_a_send_to_an_unknown_channel_creates_nothing(planner):
    with nothing_stored():
        assert "'general'" in refused(planner.try_send("STATUS", channel="generl"), 404, "not_found")


def test_its_creator_and_admin_agents_may_change_a_channel(root, planner, engineer):
    open_channel(planner, "claims")
    refused(engineer.patch("/channels/claims", paused=True), 403, "forbidden")
    refused(planner.patch("/channels/general", paused=True), 403, "forbidden")
    ok(planner.patch("/channels/claims", paused=True))
    ok(root.patch("/channels/CLAIMS", strict=True))
    assert pick(ok(engineer.get("/channels/claims")), "paused", "strict", "creator") == (True, True, "planner")


def test_in_a_patch_null_resets_a_setting(planner, engineer):
    plain = open_channel(planner, "claims")
    settings = {
        "private": True,
        "members": ["engineer", "planner"],
        "paused": True,
        "allowed_types": ["QUERY"],
        "rate_limit": 5,
        "strict": True,
        "default_query_deadline": "PT30S",
    }
    assert ok(planner.patch("/channels/claims", **settings)) == plain | settings
    assert ok(planner.patch("/channels/claims", **dict.fromkeys(settings))) == plain


def test_a_bad_setting_is_refused_by_name(planner):
    bad = {"members": ["nobody"], "allowed_types": ["SHOUT"], "rate_limit": 0, "default_query_deadline": -1}
    with nothing_stored():
        for setting, value in (bad | {"paused": "maybe"}).items():
            assert setting in refused(planner.post("/channels", name="claims", **{setting: value}), 400, "invalid")


@pytest.mark.parametrize("code", BARRIERS)
def test_a_barrier_stops_new_messages_but_never_the_end_of_work(planner, engineer, reviewer, clock, code):
    status, settings = BARRIERS[code]
    open_channel(planner, "claims")
    done, handed, cancelled, by_hand, overdue = (
        planner.command("engineer", channel="claims", deadline=3600) for _ in range(5)
    )
    for agent in (engineer, reviewer):
        agent.send("STATUS", channel="claims")
    ok(planner.patch("/channels/claims", **settings))

    with nothing_stored():
        refused(planner.try_send("COMMAND", "More", channel="claims"), status, code)
        refused(engineer.try_send("STATUS", commitment_id=done["id"]), status, code)
        refused(reviewer.try_send("DONE", commitment_id=done["id"]), status, code)

    assert [codes(engineer.reply("DONE", done)) for _ in range(2)] == [[], ["already_closed"]]
    assert [codes(engineer.reply("HANDOFF", handed, target="reviewer")) for _ in range(2)] == [[], ["already_closed"]]
    ok(planner.post(f"/commitments/{cancelled['id']}/extend", deadline=60))
    ok(planner.post("/waits/cancel", commitment_id=cancelled["id"]))
    staff("nudge", by_hand)
    staff("fail", by_hand)
    clock(hours=2)
    sweep()
    ends = [planner.commitment(job)["state"] for job in (done, handed, cancelled, by_hand, overdue)]
    assert ends == ["FULFILLED", "DELEGATED", "EXPIRED", "FAILED", "EXPIRED"]


def test_allowed_types_pass(planner):
    open_channel(planner, "metrics", allowed_types=["event"])
    ok(planner.try_send("EVENT", channel="metrics"), 201)
    assert "EVENT" in refused(planner.try_send("STATUS", channel="metrics"), 409, "type_not_allowed")


def test_the_rate_limit_is_for_each_agent_and_channel_and_says_when_to_come_back(planner, engineer, clock):
    open_channel(planner, "slow", rate_limit=2)
    planner.send("STATUS", channel="slow")
    clock(seconds=30)
    planner.send("STATUS")
    planner.send("STATUS", channel="slow")

    refused(response := planner.try_send("STATUS", channel="slow"), 429, "rate_limited")
    engineer.send("STATUS", channel="slow")

    seconds = int(response.headers["retry-after"])
    assert 1 <= seconds <= 30
    clock(seconds=seconds)
    planner.send("STATUS", channel="slow")
    refused(planner.try_send("STATUS", channel="slow"), 429, "rate_limited")

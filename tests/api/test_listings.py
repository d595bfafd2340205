import pytest

from tests.support.scenes import contents, ids, listed, open_channel, parked
from tests.support.site import ok, refused


@pytest.fixture
def jobs(planner, engineer, reviewer):
    open_channel(planner, "claims")
    opened = [
        planner.command("engineer", "First", correlation_id="a & b"),
        planner.command("reviewer", "Second", correlation_id="a & b", channel="claims"),
        engineer.command("reviewer", "Third"),
    ]
    engineer.reply("DONE", opened[0], "Result")
    return opened


def test_messages_come_oldest_first_and_a_target_hides_none(site, jobs):
    bystander = site.enrol("bystander")
    assert contents(listed(bystander, "/messages")) == ["First", "Second", "Third", "Result"]
    assert contents(listed(bystander, "/messages", channel="Claims")) == ["Second"]
    assert contents(listed(bystander, "/messages", correlation_id="a & b")) == ["First", "Second", "Result"]
    assert contents(listed(bystander, "/messages", chain_id=jobs[0]["id"])) == ["First", "Result"]


def test_an_empty_filter_is_no_filter(planner, jobs):
    assert listed(planner, "/messages?channel=&after=&limit=&wait=") == listed(planner, "/messages")


def test_commitments_come_newest_first_and_can_be_filtered(planner, jobs):
    def found(**filters):
        return [row["summary"] for row in listed(planner, "/commitments", **filters)]

    assert found() == found(state="open,Fulfilled") == ["Third", "Second", "First"]
    assert found(state="fulfilled") == found(obligor="ENGINEER") == ["First"]
    assert found(requester="planner") == found(correlation_id="a & b") == ["Second", "First"]
    assert found(channel="claims") == found(obligor="reviewer", requester="planner", state="OPEN") == ["Second"]
    assert "'OPEN'" in refused(planner.get("/commitments", state="opne"), 400, "invalid")
    assert "'engineer'" in planner.get("/commitments", obligor="enginer").json()["detail"]


def test_next_is_a_url_that_keeps_the_filters_and_is_not_shifted_by_new_rows(site, planner, jobs):
    first = ok(planner.get("/commitments", correlation_id="a & b", limit=1))
    planner.command("engineer", correlation_id="a & b")
    second = ok(site.http.get(first["next"], headers={"Authorization": f"Bearer {planner.key}"}))
    assert (ids(first["results"] + second["results"]), second["next"]) == ([jobs[1]["id"], jobs[0]["id"]], None)


@pytest.mark.parametrize("by", ["channel", "correlation_id", "chain_id", None])
def test_a_listing_can_wait_for_its_next_message(planner, engineer, by):
    job = planner.command("engineer")
    filters = {by: job[by]} if by else {}
    waiting = parked(planner, listed, planner, "/messages", after=job["id"], wait=20, **filters)
    engineer.reply("EVENT", job)
    engineer.reply("STATUS", job, "Begun")
    assert contents(waiting.result(timeout=10)) == ["Begun"]


def test_under_concurrent_writers_a_reader_sees_every_message_once(site, planner, engineer):
    sends = [site.later(planner.send, "STATUS", str(n)) for n in range(60)]
    seen, cursor = [], 0
    while len(seen) < len(sends):
        page = ok(engineer.get("/messages", after=cursor, limit=7, wait=20))
        assert page["results"]
        seen, cursor = seen + ids(page["results"]), page["cursor"]
    assert seen == sorted(send.result()["message"]["id"] for send in sends)


def test_any_link_names_its_chains_messages(planner, engineer, reviewer):
    job = planner.command("engineer")
    child = engineer.reply("HANDOFF", job, target="reviewer")["commitment"]
    assert ids(listed(reviewer, "/messages", chain_id=child["id"])) == [job["id"], child["id"]]


def test_a_capability_may_be_spelled_as_a_target_is(root):
    assert ok(root.post("/agents", name="reader", capabilities=["Capability:OCR"]))["capabilities"] == ["ocr"]

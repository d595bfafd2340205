"""What holds in one process holds across two."""

import pytest

from tests.faults.cluster import Cluster, enrol, through
from tests.faults.services import Postgres
from tests.support.site import eventually, ok, refused


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Postgres() as postgres, pytest.MonkeyPatch.context() as patch:
        patch.delenv("DATABASE_URL", raising=False)
        patch.delenv("CELERY_BROKER_URL", raising=False)
        with Cluster(tmp_path_factory.mktemp("site")) as cluster:
            cluster.env["DATABASE_URL"] = postgres.url
            one, other = cluster.servers()
            yield one.enrol("admin", admin=True), one, other


def test_only_one_of_two_servers_that_start_together_makes_the_first_user(site):
    _, *servers = site
    assert sorted("Sign in as" in server.log.read_text() for server in servers) == [False, True]


def test_a_claim_a_wait_and_a_stream_hear_of_what_the_other_server_stored(site):
    root, one, other = site
    asker, doer = enrol(root, "asker"), enrol(root, "doer")
    claiming = other.later(through(other, doer).claim, wait=25)
    with other.http.stream("GET", "/api/v1/inbox/stream", headers={"Authorization": f"Bearer {doer.key}"}) as stream:
        job = asker.command("doer", "Read page 9")
        assert any("Read page 9" in line for line in stream.iter_lines())
    assert claiming.result()[0]["commitment"]["id"] == job["id"]
    waiting = one.later(asker.outcome, job, wait=25)
    through(other, doer).reply("DONE", job)
    assert waiting.result()["status"] == "fulfilled"


def test_one_key_sent_to_both_at_once_stores_one_message(site):
    root, *servers = site
    calls = [s.later(through(s, root).try_send, "STATUS", "Once", idempotency_key="once") for s in servers * 10]
    assert sorted(call.result().status_code for call in calls) == [200] * 19 + [201]
    assert len({call.result().json()["message"]["id"] for call in calls}) == 1


def test_each_job_is_claimed_once(site):
    root, *servers = site
    worker = enrol(root, "twin")
    jobs = [root.command("twin")["id"] for _ in range(10)]
    calls = [server.later(through(server, worker).claim) for server in servers * 10]
    assert sorted(job["commitment"]["id"] for call in calls for job in call.result()) == jobs


def test_a_rate_limit_counts_both_servers_messages(site):
    root, *servers = site
    ok(root.post("/channels", name="slow", rate_limit=5))
    talker = enrol(root, "talker")
    calls = [s.later(through(s, talker).try_send, "STATUS", "Hi", channel="slow") for s in servers * 6]
    assert sorted(call.result().status_code for call in calls) == [201] * 5 + [429] * 7


def test_a_key_revoked_on_one_stops_on_the_other_even_in_mid_wait(site):
    root, _, other = site
    leaver = through(other, enrol(root, "leaver"))
    waiting = other.later(leaver.get, "/inbox", wait=25)
    eventually(lambda: any(a["name"] == "leaver" and a["last_seen_at"] for a in ok(root.get("/agents"))["results"]))
    ok(root.delete(f"/agents/leaver/keys/{leaver.key[:15]}"))
    refused(leaver.try_send("STATUS", "Hi"), 401, "not_authenticated")
    refused(waiting.result(timeout=15), 401, "not_authenticated")

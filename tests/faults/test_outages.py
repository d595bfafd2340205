"""Whatever is away, an agent hears so quickly, and all is well again without a restart."""

import resource
import time
from contextlib import contextmanager

import psutil
import pytest

from tests.faults.cluster import enrol
from tests.support.site import eventually, ok, refused


def unavailable(response):
    refused(response, 503, "unavailable")
    assert int(response.headers["Retry-After"]) > 0


def works(agent):
    """Often enough to meet every thread's connection."""
    for _ in range(10):
        assert agent.commitment(agent.command())["state"] == "OPEN"


@contextmanager
def killed(service):
    service.kill()
    yield
    service.start()


@contextmanager
def frozen(service):
    service.freeze()
    yield
    service.thaw()


@pytest.mark.parametrize("away", [killed, frozen])
def test_with_the_database_away_calls_get_503_and_then_recover(cluster, postgres, away):
    server = cluster.serve()
    planner = server.enrol("planner", admin=True)
    engineer = enrol(planner, "engineer")
    works(planner)
    job = planner.command("engineer")

    with away(postgres):
        first = [server.later(planner.get, "/me"), server.later(planner.try_send, "STATUS", "Hi", idempotency_key="k")]
        for call in first:
            unavailable(call.result())
        eventually(lambda: "The database is away" in server.log.read_text())
        for path in ("/readyz", "/metrics", "/admin/login/"):
            assert server.http.get(path, headers={"Authorization": f"Bearer {planner.key}"}).status_code == 503
        unavailable(engineer.post("/commitments/claim", wait=20))
        assert server.http.get("/healthz").status_code == 200

    eventually(lambda: planner.get("/me").is_success, seconds=30)
    works(planner)
    planner.send("STATUS", "Hi", idempotency_key="k")
    assert postgres.query("SELECT count(*) FROM messaging_message WHERE content = 'Hi'") == [(1,)]
    waiting = server.later(planner.outcome, job, wait=20)
    engineer.reply("DONE", job)
    assert waiting.result()["status"] == "fulfilled"


def test_a_database_that_turns_read_only_refuses_writes_and_still_serves_reads(cluster, postgres):
    planner = cluster.serve().enrol("planner")
    job = planner.command()

    def read_only(value):
        postgres.query(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
        postgres.query("SELECT pg_reload_conf()")

    read_only("on")
    eventually(lambda: not planner.try_send("STATUS", "Hi").is_success)
    unavailable(planner.try_send("STATUS", "Hi"))
    assert planner.commitment(job)["state"] == "OPEN"
    read_only("off")
    eventually(lambda: planner.try_send("STATUS", "Hi").is_success)


@pytest.mark.parametrize("away", [killed, frozen])
def test_with_the_broker_away_agents_calls_work_and_deadlines_hold(cluster, redis, away):
    with away(redis):
        cluster.worker(), cluster.beat()
        server = cluster.serve()
        planner = server.enrol("planner")
        works(planner)
        assert planner.outcome(planner.command(deadline=0.2), wait=20)["status"] == "expired"
        assert "broker" in refused(server.http.get("/readyz"), 503, "unavailable")
    eventually(lambda: server.http.get("/readyz").is_success, seconds=60)


def test_with_the_disk_full_writes_get_503_and_then_recover(deployment):
    server = deployment.serve()
    planner = server.enrol("planner")
    job = planner.command()
    # A limit on the size of its files stands in for a full disk, which only root could make.
    process = psutil.Process(server.process.pid)
    usual = process.rlimit(resource.RLIMIT_FSIZE)
    process.rlimit(resource.RLIMIT_FSIZE, (1, usual[1]))

    for _ in range(20):
        unavailable(planner.try_send("STATUS", "No room"))
        time.sleep(0.15)  # long enough, in all, for the sweeps to meet it too
    assert planner.commitment(job)["state"] == "OPEN"

    process.rlimit(resource.RLIMIT_FSIZE, usual)
    works(planner)
    unwatched = planner.command(deadline=0.1)
    eventually(lambda: planner.commitment(unwatched)["state"] == "EXPIRED", seconds=30)
    assert "No room" not in [message["content"] for message in ok(planner.get("/messages"))["results"]]
    deployment.manage("verify_ledger")

from django_celery_beat.models import IntervalSchedule, PeriodicTask
from prometheus_client.parser import text_string_to_metric_families

from commitments import sweeps
from qhorus_site.beat import seed_schedule
from tests.support.site import eventually, ok, refused

SWEEP = PeriodicTask.objects.filter(task="qhorus.sweep_deadlines")


def not_ready(site):
    return refused(site.http.get("/readyz"), 503, "unavailable")


def scrape(agent):
    """On a new connection, which any worker may take."""
    headers = {"Authorization": f"Bearer {agent.key}", "Connection": "close"}
    families = text_string_to_metric_families(agent.site.http.get("/metrics", headers=headers).raise_for_status().text)
    return {" ".join([s.name, *s.labels.values()]): s.value for family in families for s in family.samples}


def test_a_site_is_ready_only_while_deadlines_are_swept(site, clock):
    seed_schedule()
    assert "not been swept yet" in not_ready(site)
    sweeps.sweep()
    ok(site.http.get("/readyz"))
    clock(minutes=1)
    assert "last swept at" in not_ready(site)
    ok(site.http.get("/healthz"))
    sweeps.sweep()
    SWEEP.update(enabled=False)
    assert "disabled" in not_ready(site)


def test_readiness_allows_for_the_operators_interval_which_a_restart_keeps(site, clock):
    seed_schedule()
    SWEEP.update(interval=IntervalSchedule.objects.create(every=10, period=IntervalSchedule.MINUTES))
    seed_schedule()
    sweeps.sweep()
    clock(minutes=10)
    ok(site.http.get("/readyz"))
    clock(minutes=1)
    not_ready(site)


def test_metrics_need_an_admin_key(site, planner):
    refused(site.http.get("/metrics"), 401, "not_authenticated")
    refused(site.http.get("/metrics", headers={"Authorization": f"Bearer {planner.key}"}), 403, "forbidden")


def test_metrics_count_sends_and_work(root, planner, engineer, clock):
    before = scrape(root)
    sweeps.sweep()
    engineer.reply("STATUS", planner.command("engineer"))
    for _ in range(2):
        planner.command("engineer", deadline=60, idempotency_key="a replay is no send")
    planner.command("engineer", deadline=600)
    refused(planner.try_send("COMMAND", "Nor is a refusal", target="nobody"), 400, "unknown_target")
    clock(minutes=2)

    now = scrape(root)
    for name in ("qhorus_sends_total", "qhorus_send_seconds_count", "qhorus_ledger_entries_total"):
        assert now[name] - before[name] == 4
    assert (now["qhorus_commitments_active OPEN"], now["qhorus_commitments_active ACKNOWLEDGED"]) == (2, 1)
    assert (now["qhorus_commitments_overdue"], now["qhorus_outbox_depth"]) == (1, 0)
    assert 120 <= now["qhorus_sweep_age_seconds deadlines"] < 180


def test_every_worker_reports_the_sends_of_all(deployment):
    server = deployment.serve("--workers=2", TMPDIR=str(deployment.folder))
    root = server.enrol("root", admin=True)
    eventually(lambda: len(list(deployment.folder.glob("qhorus-metrics-*/counter_*"))) == 2, seconds=60)
    note = {"json": {"type": "STATUS", "content": "Hi"}, "headers": {"Connection": "close"}}
    for call in [server.later(root.request, "POST", "/messages", **note) for _ in range(60)]:
        ok(call.result())
    assert {call.result()["qhorus_sends_total"] for call in [server.later(scrape, root) for _ in range(20)]} == {60}

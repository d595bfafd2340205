import json
from unittest.mock import Mock

import pytest

from tests.support.alerts import deliver, report
from tests.support.scenes import pick
from tests.support.site import refused


@pytest.fixture
def posts(monkeypatch):
    """Stands in for the services whose addresses are fixed. Gives the bodies that they were sent."""
    bodies = []

    def send(session, request, **_):
        bodies.append(json.loads(request.body))
        return Mock(status_code=200, content=b"ok", text="ok", headers={})

    monkeypatch.setattr("requests.Session.send", send)
    return bodies


def fire_and_resolve(operator, agent):
    for pct in (90, 10):
        report(agent, pct)
        operator.wait()
        deliver()


def test_an_apprise_url_gets_the_alert_and_its_end(operator, receiver, engineer):
    operator.change("CONTEXT_PRESSURE", destinations=[receiver.url.replace("http", "json")])
    fire_and_resolve(operator, engineer)
    summary = "engineer has used 90% of its context window (over 80%)."
    assert [pick(request.json, "type", "title", "message") for request in receiver.received] == [
        ("failure", "CONTEXT_PRESSURE engineer", summary),
        ("success", "Resolved: CONTEXT_PRESSURE engineer", f"This no longer holds: {summary}"),
    ]


def test_the_sites_url_serves_watchdogs_with_no_destination(operator, receiver, engineer, settings):
    settings.QHORUS_ALERT_URL, settings.QHORUS_ALERT_ALLOWED_NETWORKS = receiver.url.replace("http", "json"), []
    settings.QHORUS_PUBLIC_URL = "https://qhorus.example.com"
    operator.create("CONTEXT_PRESSURE", destinations=["root"])
    fire_and_resolve(operator, engineer)
    assert [d["destination"] for d in operator.deliveries()] == ["site"] * 2 + ["agent:root"] * 2
    assert len(receiver.received) == 2
    assert "https://qhorus.example.com/admin/telemetry/alert/" in receiver.received[0].json["message"]


def test_a_service_that_refuses_or_is_unknown_shows_as_a_failure(operator, receiver, engineer, settings):
    settings.QHORUS_ALERT_URL, receiver.status = "nosuchservice://hunter2", 500
    operator.create("CONTEXT_PRESSURE", destinations=[receiver.url.replace("http", "json")])
    report(engineer, 90)
    operator.wait()
    deliver()
    unknown, refusing = (delivery["error"] for delivery in operator.deliveries())
    assert "knows no such service" in unknown
    assert "refused it" in refusing


def test_a_recovery_resolves_the_pagerduty_incident_that_its_alert_opened(operator, engineer, posts):
    operator.change("CONTEXT_PRESSURE", destinations=["pagerduty://integration@apikey?region=eu"])
    fire_and_resolve(operator, engineer)
    assert [body["event_action"] for body in posts] == ["trigger", "resolve"]
    assert posts[0]["dedup_key"] == posts[1]["dedup_key"]


def test_an_agents_correlation_id_stays_text_in_slack(operator, planner, engineer, posts):
    operator.change("LOOP_DETECTED", destinations=["slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ"])
    for _ in range(3):
        planner.command("engineer", correlation_id="<!channel>")
    operator.wait()
    deliver()
    assert "&lt;!channel&gt;" in json.dumps(posts)
    assert "<!channel>" not in json.dumps(posts)


def test_a_watchdogs_url_cannot_send_a_file_from_this_machine(operator, root, tmp_path):
    (template := tmp_path / "private.json").write_text('{"blocks": [{"type": "section", "text": "hunter2"}]}')
    url = "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ"
    operator.create("FAILURES", destinations=[url])
    answer = root.post("/watchdogs", condition="FAILURES", destinations=[f"{url}?template={template}"])
    assert "names a file" in refused(answer, 400, "invalid")

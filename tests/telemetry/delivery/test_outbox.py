import threading

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from commitments.sweeps import sweep as sweep_deadlines
from telemetry.delivery import couriers, outbox
from tests.support.alerts import Receiver, deliver, report
from tests.support.scenes import pick
from tests.support.site import eventually, ok, refused


@pytest.fixture
def hooked(operator, receiver, engineer):
    """An alert that waits in the outbox. Gives its watchdog."""
    watchdog = operator.change("CONTEXT_PRESSURE", destinations=[f"{receiver.url}/hunter2"])
    report(engineer, 90)
    operator.wait()
    return watchdog


def events(receiver):
    return [request.json["type"] for request in receiver.received]


def test_a_webhook_is_signed_and_sent_once(operator, receiver, hooked):
    assert outbox.depth() == 1
    deliver()
    operator.wait(hours=1)
    deliver()
    [request] = receiver.received
    operator.clock(hours=-1)
    payload = Webhook(hooked["secret"]).verify(request.body, request.headers)
    [alert] = operator.alerts()
    fields = ("id", "condition", "subject", "state", "summary", "context", "fired_at")
    assert (payload["type"], pick(payload["data"], *fields)) == ("alert.firing", pick(alert, *fields))
    with pytest.raises(WebhookVerificationError):
        Webhook(operator.change("FAILURES")["secret"]).verify(request.body, request.headers)
    assert (alert["deliveries"][0]["state"], outbox.depth()) == ("delivered", 0)


@pytest.mark.parametrize("status", [503, 307])
def test_a_failure_is_visible_and_tried_again_with_the_same_id(operator, receiver, hooked, status):
    receiver.status = status
    for pause in (3600, 3600, 3600, 0):
        operator.clock(seconds=pause)
        deliver()
    [delivery] = operator.deliveries()
    assert pick(delivery, "state", "attempts", "error") == ("pending", 3, f"The receiver answered {status}.")
    receiver.status = 204
    operator.clock(seconds=60)
    deliver()
    assert pick(operator.deliveries()[0], "state", "error") == ("delivered", None)
    assert len({(request.path, request.headers["webhook-id"]) for request in receiver.received}) == 1


def test_a_dead_receiver_is_given_up_on_after_a_day_until_staff_retry(operator, root, receiver, hooked, caplog):
    receiver.answer = lambda handler: None
    for _ in range(14):
        deliver()
        operator.clock(hours=12)
    [delivery] = operator.deliveries()
    assert pick(delivery, "state", "attempts", "next_attempt_at") == ("failed", 12, None)
    assert "could not be reached" in delivery["error"]
    assert "hunter2" not in delivery["error"] + caplog.text

    receiver.answer = None
    ok(root.post(f"/deliveries/{delivery['id']}/retry"))
    deliver()
    assert operator.deliveries()[0]["state"] == "delivered"
    refused(root.post(f"/deliveries/{delivery['id']}/retry"), 409, "already_closed")


def test_a_recovery_waits_for_its_alert_and_other_alerts_do_not(operator, receiver, hooked, engineer, reviewer):
    receiver.status = 500
    for _ in range(4):
        operator.clock(hours=1)
        deliver()
    receiver.status, receiver.received = 200, []
    report(engineer, 5)
    report(reviewer, 90)
    operator.wait()
    deliver()
    assert [request.json["data"]["subject"] for request in receiver.received] == ["reviewer"]
    operator.clock(hours=1)
    deliver()
    assert events(receiver)[1:] == ["alert.firing", "alert.resolved"]


def test_a_delivery_whose_sender_died_is_taken_again(operator, receiver, hooked):
    assert outbox.take(f"{receiver.url}/hunter2")
    deliver()
    assert events(receiver) == []
    operator.clock(seconds=31)
    deliver()
    assert events(receiver) == ["alert.firing"]


def test_nothing_more_goes_to_a_destination_that_was_removed(operator, receiver, hooked):
    operator.change("CONTEXT_PRESSURE", destinations=["root"])
    deliver()
    assert events(receiver) == []
    assert "was removed" in operator.deliveries()[0]["error"]


def test_what_waits_is_signed_with_the_new_secret(operator, receiver, hooked):
    secret = operator.change("CONTEXT_PRESSURE", secret=None)["secret"]
    deliver()
    assert Webhook(secret).verify(receiver.received[0].body, receiver.received[0].headers)


def test_deleting_a_watchdog_still_delivers_the_end_of_its_alerts(root, receiver, hooked):
    ok(root.delete(f"/watchdogs/{hooked['id']}"))
    deliver()
    assert events(receiver) == ["alert.firing", "alert.resolved"]


def test_receivers_that_hang_delay_neither_expiry_nor_other_alerts(operator, receiver, planner, engineer, monkeypatch):
    monkeypatch.setattr(outbox, "ATTEMPT_SECONDS", 120)
    with Receiver() as slow:
        slow.answer = lambda handler: slow.closing.wait()
        operator.change("CONTEXT_PRESSURE", destinations=[f"{slow.url}/{number}" for number in range(8)])
        operator.change("FAILURES", threshold=1, destinations=[receiver.url])
        report(engineer, 90)
        job = planner.command("engineer", deadline=60)
        operator.wait()
        hanging = couriers.send_out()
        eventually(lambda: len(slow.received) == 8, seconds=30)

        operator.clock(minutes=2)
        sweep_deadlines()
        operator.wait()
        deliver()
        assert planner.commitment(job)["state"] == "EXPIRED"
        assert [request.json["data"]["condition"] for request in receiver.received] == ["FAILURES"]
        assert len(slow.received) == sum(map(threading.Thread.is_alive, hanging)) == 8
    for thread in hanging:
        thread.join()


def test_a_receiver_that_trickles_its_answer_is_cut_off(operator, receiver, hooked, monkeypatch):
    def trickle(handler):
        while not receiver.closing.wait(0.05):
            handler.wfile.write(b"H")

    monkeypatch.setattr(outbox, "ATTEMPT_SECONDS", 0.5)
    receiver.answer = trickle
    deliver()
    assert operator.deliveries()[0]["error"] == "The receiver did not finish within 0.5 seconds."

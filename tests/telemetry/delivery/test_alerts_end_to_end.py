import signal

from standardwebhooks import Webhook

from tests.support.alerts import Receiver, report
from tests.support.scenes import listed
from tests.support.site import Agent, eventually

LOOPBACK = {"QHORUS_ALERT_ALLOWED_NETWORKS": "127.0.0.1", "no_proxy": "*"}
RAISE_AND_DIE = """
import os
from django.core.management import call_command
from commitments import gate
from messaging import agents
from messaging.drafts import Draft
from messaging.parties import SYSTEM
from telemetry.watchdogs import acts, sweeps

call_command("migrate", verbosity=0)
root, key = agents.enrol(SYSTEM, "root", admin=True)
watchdog = acts.create(SYSTEM, {"condition": "CONTEXT_PRESSURE", "destinations": [os.environ["HOOK"]]})
gate.carry_out(gate.Send(root.party(), Draft.of("EVENT", telemetry={"context_window_pct": 90})))
sweeps.sweep()
print(key, watchdog.secret, flush=True)
os.kill(os.getpid(), 9)
"""


def test_an_alert_outlives_kill_9_before_its_send_and_beat_does_the_rest(deployment):
    with Receiver() as receiver:
        died = deployment.manage(
            "shell", "--no-imports", "-c", RAISE_AND_DIE, check=False, HOOK=receiver.url, **LOOPBACK
        )
        assert (died.returncode, receiver.received) == (-signal.SIGKILL, []), died.stderr
        key, secret = died.stdout.split()

        root = Agent(deployment.serve(**LOOPBACK), "root", key)
        report(root, 10)
        eventually(lambda: len(receiver.received) == 2, seconds=90)
        told = [Webhook(secret).verify(request.body, request.headers) for request in receiver.received]
        assert [payload["type"] for payload in told] == ["alert.firing", "alert.resolved"]
        assert {alert["state"] for alert in listed(root, "/alerts")} == {"resolved"}
        deployment.manage("verify_ledger")


def test_apprise_is_not_loaded_until_it_is_used(deployment):
    script = (
        "import sys, telemetry.watchdogs.tasks, qhorus_site.api.views.watchdogs;"
        "print([name for name in ('apprise', 'standardwebhooks') if name in sys.modules])"
    )
    shown = deployment.manage("shell", "--no-imports", "-c", script, QHORUS_ALERT_URL="slack://a/b/c")
    assert shown.stdout.strip() == "[]"


def test_a_bad_setting_stops_the_start_and_names_the_cause(deployment):
    for name, cause in (("QHORUS_ALERT_URL", "an Apprise URL"), ("QHORUS_ALERT_ALLOWED_NETWORKS", "10.0.0.0/8")):
        failed = deployment.manage("check", check=False, **{name: "yes"})
        assert failed.returncode
        assert f"{name}: " in failed.stderr
        assert cause in failed.stderr

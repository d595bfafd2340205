import os
import threading
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer

import kombu
import pytest

from tests.faults.cluster import CELERY, enrol
from tests.support.processes import ROOT
from tests.support.site import eventually, ok

RABBITMQ_URL = os.environ.get("RABBITMQ_URL", "amqp://guest:guest@127.0.0.1:5672//")


@pytest.fixture
def rabbitmq():
    """A queue of its own on a RabbitMQ that is already running."""
    queue = f"qhorus-test-{uuid.uuid4().hex}"
    with kombu.Connection(RABBITMQ_URL) as connection:
        channel = connection.channel()
        yield {"CELERY_BROKER_URL": RABBITMQ_URL, "QHORUS_BROKER_QUEUE": queue}
        channel.queue_delete(queue)
        channel.exchange_delete(queue)


@pytest.fixture
def hook():
    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.bodies, server.url = [], f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("broker", ["redis", "rabbitmq"])
def test_beat_expires_a_commitment_and_raises_and_delivers_an_alert(request, hook, broker):
    settings = request.getfixturevalue("rabbitmq") if broker == "rabbitmq" else {}
    cluster = request.getfixturevalue("cluster")
    cluster.env |= {**settings, "QHORUS_ALERT_ALLOWED_NETWORKS": "127.0.0.1"}
    cluster.worker(), cluster.beat()
    server = cluster.serve()
    root = server.enrol("root", admin=True)
    enrol(root, "idler")
    ok(root.post("/watchdogs", condition="FAILURES", threshold=1, destinations=[hook.url]))

    job = root.command("idler", deadline=0.5)

    eventually(lambda: root.commitment(job)["state"] == "EXPIRED", seconds=60)
    [alert] = eventually(lambda: ok(root.get("/alerts"))["results"], seconds=60)
    assert (alert["condition"], alert["subject"]) == ("FAILURES", "idler")
    assert "idler" in eventually(lambda: hook.bodies, seconds=60)[0]
    assert server.http.get("/readyz").status_code == 200


@pytest.mark.parametrize("command", ["worker", "beat"])
def test_celerys_commands_refuse_to_run_without_a_broker(deployment, command):
    process, log = deployment.spawn([*CELERY, command], PYTHONPATH=str(ROOT))
    assert process.wait(60) == 1
    assert "Set CELERY_BROKER_URL" in log.read_text()

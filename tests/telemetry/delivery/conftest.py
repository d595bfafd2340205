from ipaddress import ip_network

import pytest

from tests.support.alerts import Receiver
from tests.telemetry.watchdogs.conftest import operator  # noqa: F401


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def receiver(settings):
    settings.QHORUS_ALERT_ALLOWED_NETWORKS = [ip_network("127.0.0.1")]
    with Receiver() as running:
        yield running

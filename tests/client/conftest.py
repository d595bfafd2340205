from contextlib import ExitStack

import pytest

from qhorus_client import Qhorus
from tests.client.relay import Relay


@pytest.fixture
def connect(site):
    """`connect(agent)` is a blocking client for that agent, closed when the test ends."""
    with ExitStack() as stack:
        yield lambda agent, url=site.url, **options: stack.enter_context(Qhorus(url, agent.key, **options))


@pytest.fixture
def q(connect, planner):
    return connect(planner)


@pytest.fixture
def worker(connect, engineer):
    return connect(engineer)


@pytest.fixture
def relay(site):
    with Relay(site) as running:
        yield running

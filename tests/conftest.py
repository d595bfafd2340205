"""Most tests talk HTTP to a real server, which runs on a thread of the test process so that they can move its clock."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from messaging import directory
from messaging.live.presence import presence
from tests.support.database import Pristine
from tests.support.processes import Deployment
from tests.support.server import Server
from tests.support.site import Site


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    # pytest-django creates the test database only if it sees its own mark.
    for item in items:
        if "db" in item.fixturenames:
            item.add_marker(pytest.mark.django_db(transaction=True))


@pytest.fixture(scope="session")
def pristine(django_db_setup, django_db_blocker):
    django_db_blocker.unblock()
    saved = Pristine()
    yield saved
    saved.drop_other_connections()


@pytest.fixture
def _django_db_helper(pristine):
    """Replaces pytest-django's clean-up: a server's threads must see real commits, and the ledger refuses DELETE."""
    pristine.restore()
    directory.cache.latest = directory.Directory()
    presence.unsaved.clear()


@pytest.fixture(scope="session")
def server(pristine):
    with Server() as running:
        yield running


@pytest.fixture
def site(db, server):
    """A new, empty site. Beat does not run: call a sweep to have one."""
    with server.serving(), Site(server.url) as fresh:
        yield fresh


@pytest.fixture
def root(site):
    return site.enrol("root", admin=True)


@pytest.fixture
def planner(site):
    return site.enrol("planner")


@pytest.fixture
def engineer(site):
    return site.enrol("engineer", "ocr")


@pytest.fixture
def reviewer(site):
    return site.enrol("reviewer", "ocr")


@pytest.fixture
def clock():
    """`clock(minutes=5)` moves the time on, for the test and its server."""
    with time_machine.travel(datetime.now(UTC)) as traveller:
        yield lambda **length: traveller.shift(timedelta(**length))


@pytest.fixture
def deployment(tmp_path):
    """A database of its own, on which the test starts real `manage.py` processes."""
    with Deployment(tmp_path) as fresh:
        yield fresh

import pytest

from tests.faults.cluster import Cluster
from tests.faults.services import Postgres, Redis


@pytest.fixture(autouse=True)
def no_inherited_services(monkeypatch):
    monkeypatch.delenv("DATABASE_URL", raising=False)
    monkeypatch.delenv("CELERY_BROKER_URL", raising=False)


@pytest.fixture
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture
def redis():
    with Redis() as running:
        yield running


@pytest.fixture
def cluster(tmp_path, postgres, redis):
    with Cluster(tmp_path) as fresh:
        fresh.env |= {"DATABASE_URL": postgres.url, "CELERY_BROKER_URL": redis.url}
        yield fresh

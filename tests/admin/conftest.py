import pytest

from tests.support.console import Console


@pytest.fixture
def ops(db):
    """An Administrator, signed in."""
    return Console.of("Administrator", "ops")

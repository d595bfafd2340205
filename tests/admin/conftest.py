import pytest

from tests.support.console import Console


@pytest.fixture
def ada(db):
    """An Administrator, signed in."""
    return Console.of("Administrator", "ada")

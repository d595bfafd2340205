import pytest

from tests.support.a2a import Remote


@pytest.fixture
def remote(planner, engineer):
    """The engineer, as the planner reaches it by A2A."""
    return Remote(planner, "engineer")

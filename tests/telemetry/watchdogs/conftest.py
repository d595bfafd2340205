import pytest

from tests.support.alerts import Operator


@pytest.fixture
def operator(root, clock, server):
    return Operator(root, clock, server)

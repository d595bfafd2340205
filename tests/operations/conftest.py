import pytest


@pytest.fixture(autouse=True)
def own_data_dir(settings, tmp_path):
    """Beat keeps its latest checkpoint there, which the next test's ledger would contradict."""
    settings.QHORUS_DATA_DIR = tmp_path

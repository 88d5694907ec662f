import pytest
from helpers.training import toy_tables


@pytest.fixture(scope="session")
def tables(tmp_path_factory):
    return toy_tables(tmp_path_factory)

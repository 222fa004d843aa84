import pytest
from support import distances_of, reference_table


@pytest.fixture
def dune():
    return distances_of(reference_table("dune")), reference_table("dune_env").iloc[::-1]

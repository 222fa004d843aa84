import json

import pytest
from support import distances_of, reference_table, shared

import mdskit as mk


@pytest.fixture
def dune():
    return distances_of(reference_table("dune")), reference_table("dune_env").iloc[::-1]


@pytest.fixture(scope="session")
def models():
    return json.loads(shared("reference", "models.json").read_text("utf-8"))


@pytest.fixture(scope="session")
def mice():
    table = mk.read_table(shared("studies", "parkinsons-mice", "dada2_table.qza"))
    metadata = mk.read_metadata(shared("studies", "parkinsons-mice", "metadata.tsv"))
    return mk.distances(table, "braycurtis", preprocess="proportions"), metadata

"""BIOM tables: version 1 in JSON, and version 2 in HDF5. Both stay sparse."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from mdskit.compute.memory import require_memory
from mdskit.samples.ids import as_ids
from mdskit.samples.table import Table


def is_biom(found: object) -> bool:
    """Only BIOM and AnnData files are read straight to a `Table`, and AnnData's has its `obs`."""
    return isinstance(found, Table) and found.annotations is None


def read_biom_json(path: Path) -> Table:
    from scipy.sparse import coo_array

    biom = json.loads(path.read_bytes())
    features, samples = ([entry["id"] for entry in biom[axis]] for axis in ("rows", "columns"))
    data: Any = np.array(biom["data"], float)
    if biom["matrix_type"] == "sparse":
        feature, sample, count = data.reshape(-1, 3).T
        data = count, (feature.astype(int), sample.astype(int))
    return _biom_table(coo_array(data, shape=(len(features), len(samples))).T, samples, features)


def read_biom_hdf5(path: Path) -> Table:
    import h5py
    from scipy.sparse import csr_array

    with h5py.File(path) as biom:
        ids = [biom[f"{axis}/ids"] for axis in ("sample", "observation")]
        parts = [biom[f"sample/matrix/{part}"] for part in ("data", "indices", "indptr")]
        size = sum(part.nbytes for part in parts + ids)
        require_memory(3 * size, "This BIOM table", "Filter it first.")
        samples, features = (list(axis.asstr("utf-8")[:]) for axis in ids)
        counts = csr_array(tuple(part[:] for part in parts), shape=(len(samples), len(features)))
    counts.check_format(full_check=True)
    return _biom_table(counts, samples, features)


def _biom_table(counts: Any, samples: list[str], features: list[str]) -> Table:
    return Table(counts.tocsr().astype(float), as_ids(samples), list(map(str, features)))

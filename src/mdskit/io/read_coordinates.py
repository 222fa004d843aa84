"""Coordinates to start from or align to: any form that mdskit writes, or a table of one's own."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mdskit.errors import InputError
from mdskit.io.read import read_table, reading
from mdskit.io.saved_map import load
from mdskit.io.write.write_tables import bare
from mdskit.samples.ids import as_ids
from mdskit.samples.table import Table

_ORDINATION = b"Eigvals\t"


def read_coordinates(path: Path) -> Any:
    suffix = path.suffix.lower()
    if suffix == ".npz":
        return load(path)
    with reading(path):
        with path.open("rb") as file:
            is_ordination = file.read(len(_ORDINATION)) == _ORDINATION
        parse = _ordination if is_ordination else {".json": _json, ".mds": _plink}.get(suffix)
        if parse is not None:
            try:
                ids, coords = parse(path.read_text("utf-8-sig"))
                return Table(np.array(coords, float).reshape(len(ids), -1), as_ids(ids))
            except (ValueError, LookupError, TypeError):
                raise InputError("It does not hold ids and coordinates, or is damaged.") from None
    table = read_table(path)
    return replace(table, given_ids=table.given_ids and [bare(label) for label in table.given_ids])


def _json(text: str) -> tuple[Any, Any]:
    record = json.loads(text)
    return record["ids"], record["coords"]


def _ordination(text: str) -> tuple[Any, Any]:
    rows = [line.split("\t") for line in text.split("\nSite\t")[1].split("\n\n")[0].split("\n")[1:]]
    return [row[0] for row in rows], [row[1:] for row in rows]


def _plink(text: str) -> tuple[Any, Any]:
    """FID, IID and SOL come before the axes. Samples are named as `read` names them."""
    rows = [line.split() for line in text.splitlines() if line.strip()][1:]
    ids = [row[1] for row in rows]
    ids = ids if len(set(ids)) == len(ids) else [f"{row[0]}_{row[1]}" for row in rows]
    return ids, [row[3:] for row in rows]

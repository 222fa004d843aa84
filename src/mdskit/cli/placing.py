"""`mdskit place`: new samples from a file onto a saved map."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import mdskit as mk
from mdskit import output
from mdskit.cli.steps import check_outputs, report
from mdskit.errors import InputError, require_choice
from mdskit.io import write_tables
from mdskit.io.atomic import write_all
from mdskit.io.formats import DELIMITERS, TABLES
from mdskit.io.write_map import write_coordinates
from mdskit.methods.map import Map
from mdskit.methods.newcomers import dense_with_gaps
from mdskit.pairs.feature_source import Features
from mdskit.pairs.similarity import convert_rows
from mdskit.pairs.table import Table


def place_file(
    saved: Path,
    file: str,
    paths: list[Path],
    values: str | None,
    samples: str | None,
    format: str | None,
    backend: Any,
) -> None:
    require_choice("--values", values, (None, "similarities", "distances"))
    check_outputs(paths, (*write_tables.SUFFIXES, *output.FIGURES), saved, file)
    m = mk.load(saved)
    if m.placer is None:
        raise InputError("This map needs a table from each subject. Use Map.transform in Python.")
    if format in (None, *TABLES, *DELIMITERS):
        table = mk.read_table(file, format=format, samples=samples)
        new: Any = _converted(m, table if samples else _facing(m, table), values)
    else:
        conversion = m.similarity if m.similarity and values == "similarities" else {}
        new = mk.read(
            file, format=format, similarity=conversion.get("rule"), top=conversion.get("top")
        )
    coords, ids = m.place(new, backend=backend)

    def write(suffix: str, file: BinaryIO) -> None:
        if suffix in output.FIGURES:
            from mdskit.plots.draw import placed_bytes

            file.write(placed_bytes(m, coords, ids, suffix))
        else:
            write_coordinates(file, suffix, ids, coords)

    write_all({path: partial(write, path.suffix.lower()) for path in paths})
    if not paths:
        write_coordinates(sys.stdout.buffer, ".csv", ids, coords, verbatim=True)
    notes = output.apostrophe_notes(ids, {path.suffix.lower() for path in paths})
    count = f"{len(ids):,} new sample{'s' * (len(ids) != 1)}"
    report([f"Placed {count} on the map ({m.title} of {len(m):,} samples)", *notes], paths)


def _facing(m: Map, table: Table) -> Table:
    """The table with new samples as rows, if its labels show that they are its columns."""
    assert m.placer is not None
    anchors = m.placer.anchors
    fitted = (
        anchors.feature_names
        if isinstance(anchors, Features)
        else getattr(m, "column_labels", m.labels)
    )
    down, across = (
        len(set(fitted or ()) & set(names or ())) for names in (table.labels, table.feature_names)
    )
    return Table(table.values.T, table.feature_names, table.labels) if down > across else table


def _converted(m: Map, table: Table, values: str | None) -> Table:
    if m.similarity is None:
        if values == "similarities":
            raise InputError("This map was made from distances, so give distances.")
        return table
    if values is None:
        raise InputError(
            "This map was made from similarities. Say what the new file holds, with "
            "--values similarities or --values distances."
        )
    if values == "distances":
        return table
    return replace(table, values=convert_rows(dense_with_gaps(table.values), **m.similarity))

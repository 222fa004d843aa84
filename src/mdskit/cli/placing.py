"""`mdskit place`: new samples from a file onto a saved map."""

import sys
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import mdskit as mk
from mdskit import output
from mdskit.cli import inputs
from mdskit.cli.options import Drawing, Studying
from mdskit.cli.running import check_outputs, report
from mdskit.errors import InputError, require_choice
from mdskit.io.read import read_distances_to
from mdskit.io.shapes.meaning import MatrixOptions
from mdskit.io.write import write_tables
from mdskit.io.write.atomic import write_all
from mdskit.io.write.write_map import write_coordinates
from mdskit.pairs.distances import Distances
from mdskit.pairs.similarity import convert_rows
from mdskit.pairs.sources.features import Features
from mdskit.results.map import Map
from mdskit.results.transform import dense_with_gaps
from mdskit.samples.ids import GivenIds
from mdskit.samples.table import Table


@dataclass
class NewFile:
    name: str
    values: str | None
    samples: str | None
    format: str | None


def place_file(
    saved: Path, new: NewFile, paths: list[Path], drawing: Drawing, studying: Studying, backend: Any
) -> None:
    require_choice("--values", new.values, (None, "similarities", "distances"))
    check_outputs(
        paths, (*write_tables.SUFFIXES, *output.FIGURES), saved, new.name, studying.metadata
    )
    m = mk.load(saved)
    if m._placer is None:
        raise InputError("This map needs a table from each subject. Use Map.transform in Python.")
    given = _read(m, new)
    coords, ids = m.place(given, backend=backend)
    metadata = studying.metadata and mk.read_metadata(studying.metadata)
    options = inputs.drawing_options(drawing) | inputs.study_options(studying, metadata, None)

    def write(suffix: str, file: BinaryIO) -> None:
        if suffix in output.FIGURES:
            from mdskit.plots.draw import figure_bytes

            file.write(figure_bytes(m, suffix, placed=(coords, ids), **options))
        else:
            write_coordinates(file, suffix, ids, coords)

    write_all({path: partial(write, path.suffix.lower()) for path in paths})
    if not paths:
        write_coordinates(sys.stdout.buffer, ".csv", ids, coords, verbatim=True)
    notes = output.apostrophe_notes(ids, {path.suffix.lower() for path in paths})
    count = f"{len(ids):,} new sample{'s' * (len(ids) != 1)}"
    placed = f"Placed {count} on the map ({m.title} of {len(m):,} samples)"
    report([placed, *_column_notes(m, given), *notes], paths)


def _fitted_columns(m: Map) -> GivenIds:
    if m._placer is not None and isinstance(m._placer.anchors, Features):
        return m._placer.anchors.feature_names
    return getattr(m, "column_labels", m.given_ids)


def _takes_features(m: Map) -> bool:
    return m.method == "unfold" or (
        m._placer is not None and isinstance(m._placer.anchors, Features)
    )


def _read(m: Map, new: NewFile) -> Table | Distances:
    rule = _conversion(m, new.values)
    if _takes_features(m):
        found: Table | Distances = mk.read_table(new.name, format=new.format, samples=new.samples)
    else:
        options = MatrixOptions(rule.get("rule"), rule.get("top"))
        found = read_distances_to(new.name, new.format, new.samples, options)
    if isinstance(found, Distances):
        return found
    found = found if new.samples else _facing(m, found)
    return (
        replace(found, values=convert_rows(dense_with_gaps(found.values), **rule))
        if rule
        else found
    )


def _column_notes(m: Map, given: Table | Distances) -> list[str]:
    fitted, own = set(_fitted_columns(m) or ()), set(getattr(given, "feature_names", None) or ())
    if not (_takes_features(m) and fitted and own) or fitted == own:
        return []
    return [
        f"Columns: {len(fitted & own):,} shared with the map, "
        f"{len(fitted - own):,} absent, {len(own - fitted):,} new."
    ]


def _facing(m: Map, table: Table) -> Table:
    """The table with new samples as rows, if its labels show that they are its columns."""
    fitted = _fitted_columns(m)
    down, across = (
        len(set(fitted or ()) & set(names or ()))
        for names in (table.given_ids, table.feature_names)
    )
    return Table(table.values.T, table.feature_names, table.given_ids) if down > across else table


def _conversion(m: Map, values: str | None) -> dict[str, Any]:
    if m.similarity is None and values == "similarities":
        raise InputError("This map was made from distances, so give distances.")
    if m.similarity is not None and values is None:
        raise InputError(
            "This map was made from similarities. Say what the new file holds, with "
            "--values similarities or --values distances."
        )
    return m.similarity if m.similarity and values == "similarities" else {}

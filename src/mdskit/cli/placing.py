"""Reading new samples in the form that a saved map takes them."""

from dataclasses import replace
from itertools import compress
from typing import Any

import mdskit as mk
from mdskit.arrays import Array
from mdskit.cli.flags.declaring import refuse
from mdskit.cli.flags.reading import Layout
from mdskit.errors import InputError, require_choice
from mdskit.io.read import read_distances_to
from mdskit.io.shapes.meaning import MatrixOptions
from mdskit.pairs.distances import Distances
from mdskit.pairs.similarity import convert_rows
from mdskit.pairs.sources.features import Features
from mdskit.results.map import Map
from mdskit.results.transform import dense_with_gaps
from mdskit.samples.ids import GivenIds
from mdskit.samples.table import Table


def _fitted_columns(m: Map) -> GivenIds:
    if m._placer is not None and isinstance(m._placer.anchors, Features):
        return m._placer.anchors.feature_names
    return getattr(m, "column_labels", m.given_ids)


def _takes_features(m: Map) -> bool:
    return m.method == "unfold" or (
        m._placer is not None and isinstance(m._placer.anchors, Features)
    )


def read_new(m: Map, file: str, layout: Layout, values: str | None) -> Table | Distances:
    if m._placer is None:
        raise InputError("This map needs a table from each subject. Use Map.transform in Python.")
    rule = _conversion(m, values)
    if _takes_features(m):
        found: Table | Distances = mk.read_table(file, **layout.options())
    else:
        options = MatrixOptions(rule.get("rule"), rule.get("top"))
        found = read_distances_to(file, layout.format, layout.samples, options, layout.layer)
    if isinstance(found, Distances):
        refuse(layout, "samples", needs="a table, and this is a matrix or list of pairs")
        return found
    found = found if layout.samples else _facing(m, found)
    return (
        replace(found, values=convert_rows(dense_with_gaps(found.values), **rule))
        if rule
        else found
    )


def column_notes(m: Map, given: Table | Distances) -> list[str]:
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
    require_choice("--values", values, (None, "similarities", "distances"))
    if values is not None and _takes_features(m):
        raise InputError("--values would have no effect. This map takes a table of features.")
    if m.similarity is None and values == "similarities":
        raise InputError("This map was made from distances, so give distances.")
    if m.similarity is not None and values is None:
        raise InputError(
            "This map was made from similarities. Say what the new file holds, with "
            "--values similarities or --values distances."
        )
    return m.similarity if m.similarity and values == "similarities" else {}


def select_placed(
    coords: Array, ids: list[str], given: Table | Distances, where: list[str] | None, metadata: Any
) -> tuple[Array, list[str], list[str]]:
    """The placed samples that meet --where, with its note."""
    if not where:
        return coords, ids, []
    from mdskit.cli.where import chosen, own_metadata

    keep, note = chosen(where, given.given_ids and ids, len(ids), own_metadata(given), metadata)
    return coords[keep], list(compress(ids, keep)), [note]

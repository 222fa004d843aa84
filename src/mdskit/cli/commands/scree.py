"""`mdskit scree`: stress by number of dimensions."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated, BinaryIO

import mdskit as mk
from mdskit.cli.flags.declaring import flag
from mdskit.cli.flags.features import Measuring
from mdskit.cli.flags.reading import File, Reading
from mdskit.cli.flags.running import Running, Seed
from mdskit.cli.flags.selecting import Selecting
from mdskit.cli.flags.writing import check_outputs, outputs
from mdskit.cli.streams import summarise
from mdskit.io.write.atomic import write_all

_HEADINGS = ("Stress-1", "On held-out pairs")


def scree(
    file: File,
    reading: Reading,
    measuring: Measuring,
    selecting: Selecting,
    running: Running,
    method: Annotated[
        str, flag("Which method to try.", value="classical|metric|nonmetric|isomap")
    ] = "metric",
    max_dims: Annotated[int, flag("The most dimensions to try.")] = 6,
    folds: Annotated[int, flag("Hold out the pairs in so many parts. 0 skips that.")] = 5,
    output: Annotated[
        list[Path] | None,
        outputs("A table (.csv .tsv .xlsx .parquet) or a figure (.png .svg .pdf)."),
    ] = None,
    seed: Seed = 0,
) -> None:
    """Stress by number of dimensions, for choosing how many to keep."""
    from mdskit.io.write import write_tables
    from mdskit.output import FIGURES

    paths = output or []
    inputs = file, selecting.metadata, measuring.tree, measuring.taxonomy
    check_outputs(paths, (*write_tables.SUFFIXES, *FIGURES), *inputs)
    with running.workers():
        d = selecting.read_distances(file, reading.options() | measuring.options(), seed)
        table = mk.scree(d, method, max_dims, folds=folds, seed=seed)
    stresses = table.drop(columns="converged")
    rows = ["dims", *stresses.columns], [str(dims) for dims in table.index], stresses.to_numpy()

    def write(suffix: str, file: BinaryIO) -> None:
        if suffix in FIGURES:
            from mdskit.plots.draw import scree_bytes

            file.write(scree_bytes(table, suffix))
        else:
            write_tables.write_table(file, suffix, *rows)

    write_all({path: partial(write, path.suffix.lower()) for path in paths})
    if not paths:
        write(".csv", sys.stdout.buffer)
    lines = [
        f"{heading}: " + ", ".join(f"{dims}-D {stress:.4f}" for dims, stress in column.items())
        for heading, (_, column) in zip(_HEADINGS, stresses.items(), strict=False)
    ]
    summarise([*lines, *d.notes], paths)

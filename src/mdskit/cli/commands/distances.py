"""`mdskit distances`: the matrix itself."""

import sys
from pathlib import Path
from typing import Annotated

from mdskit.cli.flags.features import Measuring
from mdskit.cli.flags.reading import File, Reading
from mdskit.cli.flags.running import Running, Seed
from mdskit.cli.flags.selecting import Selecting
from mdskit.cli.flags.writing import check_outputs, outputs
from mdskit.cli.streams import summarise
from mdskit.errors import InputError


def distances(
    file: File,
    reading: Reading,
    measuring: Measuring,
    selecting: Selecting,
    running: Running,
    output: Annotated[
        list[Path] | None, outputs("The square matrix (.csv .tsv .txt .xlsx .parquet .npy).")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Write the distance matrix itself."""
    from mdskit.io.write.write_distances import SUFFIXES, write_distances, write_matrix

    paths = output or []
    if seed and measuring.rarefy is None:
        raise InputError("--seed would have no effect. It needs --rarefy.")
    check_outputs(paths, SUFFIXES, file, selecting.metadata, measuring.tree, measuring.taxonomy)
    with running.workers():
        d = selecting.read_distances(file, reading.options() | measuring.options(), seed)
        write_distances(d, *paths)
        if not paths:
            write_matrix(d, ".csv", sys.stdout.buffer)
    summarise([f"Distances among {len(d):,} samples", *d.notes], paths)

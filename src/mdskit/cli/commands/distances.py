"""`mdskit distances`: the matrix itself."""

import sys
from pathlib import Path
from typing import Annotated

from mdskit.cli.flags.features import Measuring
from mdskit.cli.flags.reading import File, Reading
from mdskit.cli.flags.running import Running
from mdskit.cli.flags.selecting import Selecting
from mdskit.cli.flags.writing import check_outputs, outputs
from mdskit.cli.streams import summarise


def distances(
    file: File,
    reading: Reading,
    measuring: Measuring,
    selecting: Selecting,
    running: Running,
    output: Annotated[
        list[Path] | None, outputs("The square matrix (.csv .tsv .txt .xlsx .parquet .npy).")
    ] = None,
) -> None:
    """Write the distance matrix itself."""
    from mdskit.io.write.write_distances import SUFFIXES, write_distances, write_matrix

    paths = output or []
    check_outputs(paths, SUFFIXES, file, selecting.metadata)
    with running.workers():
        d = selecting.read_distances(file, reading.options() | measuring.options())
        write_distances(d, *paths)
        if not paths:
            write_matrix(d, ".csv", sys.stdout.buffer)
    summarise([f"Distances among {len(d):,} samples", *d.notes], paths)

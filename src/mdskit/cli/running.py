"""What the commands do: check the outputs, read, fit, write, and summarise."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import mdskit as mk
from mdskit import output
from mdskit.cli import inputs, say
from mdskit.cli.options import Fitting, Reading, Studying, Writing
from mdskit.compute.threads import workers
from mdskit.errors import InputError
from mdskit.io.read_coordinates import read_coordinates
from mdskit.io.write import write_distances as matrices
from mdskit.io.write import write_tables
from mdskit.io.write.atomic import require_writable, write_all
from mdskit.io.write.write_map import write_coordinates
from mdskit.pairs.distances import Distances
from mdskit.results.map import Map


def check_outputs(paths: list[Path], suffixes: Iterable[str], *given: Any) -> None:
    files = [Path(name) for name in given if name is not None]
    for path in paths:
        require_writable(path, suffixes, files)


@contextmanager
def backend_at(scheduler: str | None) -> Iterator[Any]:
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask. Install mdskit with its "dask" extra.') from None
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler!r}: {error}") from None
    with client:
        yield client


def fit(
    method: str,
    file: str | list[str],
    reading: Reading,
    fitting: Fitting,
    writing: Writing,
    studying: Studying,
    flags: dict[str, Any],
) -> None:
    others = studying.metadata, writing.align_to, flags.get("init"), flags.get("weights")
    check_outputs(
        writing.output or [], output.SUFFIXES, *([file] if isinstance(file, str) else file), *others
    )
    with (
        workers(fitting.threads, fitting.progress),
        backend_at(flags.pop("scheduler", None)) as backend,
    ):
        metadata = studying.metadata and mk.read_metadata(studying.metadata)
        read: Any = {"indscal": mk.read_subjects, "unfold": mk.read_table}.get(method, mk.read)
        # Metadata may be about an unfolding's rows or its columns, so it must not turn that table.
        data = read(
            file,
            metadata=None if method == "unfold" else metadata,
            **inputs.reading_options(reading),
        )
        d = data if isinstance(data, Distances) else None
        options = inputs.method_options(flags | {"backend": backend}, metadata)
        target = writing.align_to and read_coordinates(writing.align_to)
        wanted = inputs.study_options(studying, metadata, d)
        if wanted and d is not None:
            _check_columns(d, wanted)
        m = getattr(mk, method)(data, dims=fitting.dims, seed=fitting.seed, **options)
        _deliver(m if target is None else m.aligned_to(target), writing, wanted, fitting.seed)


def _check_columns(d: Distances, wanted: dict[str, Any]) -> None:
    """A misspelt column should not cost a whole fit."""
    from mdskit.studies.study import known_about

    known = known_about(d.given_ids, len(d), d, wanted["metadata"], wanted["categorical"])
    for option in ("groups", "strata"):
        known.one(wanted[option], option)
    for option in ("covariates", "arrows"):
        known.several(wanted[option], option)


def show(saved: Path, writing: Writing, studying: Studying) -> None:
    check_outputs(writing.output or [], output.SUFFIXES, saved, studying.metadata, writing.align_to)
    m = mk.load(saved)
    if writing.align_to is not None:
        m = m.aligned_to(read_coordinates(writing.align_to))
    metadata = studying.metadata and mk.read_metadata(studying.metadata)
    _deliver(m, writing, inputs.study_options(studying, metadata, None), 0)


def _deliver(m: Map, writing: Writing, wanted: dict[str, Any], seed: int) -> None:
    lines, options = [m.summary()], inputs.drawing_options(writing)
    if wanted:
        from mdskit.studies.study import study

        options["study"] = study(m, seed=seed, **wanted)
        lines += options["study"].summary()
    lines += output.save(m, writing.output or [], **options)
    if not writing.output:
        write_coordinates(sys.stdout.buffer, ".csv", m.ids, m.coords, verbatim=True)
    report(lines, writing.output or [])


def report(lines: list[str], written: list[Path]) -> None:
    sys.stdout.flush()
    say("\n".join(lines + [f"Wrote {', '.join(map(str, written))}"] * bool(written)))


def scree(
    file: str, reading: Reading, method: str, max_dims: int, seed: int, paths: list[Path]
) -> None:
    check_outputs(paths, (*write_tables.SUFFIXES, *output.FIGURES), file)
    d = mk.read(file, **inputs.reading_options(reading))
    table = mk.scree(d, method, max_dims, seed=seed)
    rows = ["dims", "stress"], [str(dims) for dims in table.index], table[["stress"]].to_numpy()

    def write(suffix: str, file: Any) -> None:
        if suffix in output.FIGURES:
            from mdskit.plots.draw import scree_bytes

            file.write(scree_bytes(table, suffix))
        else:
            write_tables.write_table(file, suffix, *rows)

    write_all({path: partial(write, path.suffix.lower()) for path in paths})
    if not paths:
        write(".csv", sys.stdout.buffer)
    stresses = ", ".join(f"{dims}-D {stress:.4f}" for dims, stress in table["stress"].items())
    report([f"Stress-1: {stresses}", *d.notes], paths)


def write_distances(file: str, reading: Reading, paths: list[Path]) -> None:
    check_outputs(paths, matrices.SUFFIXES, file)
    d = mk.read(file, **inputs.reading_options(reading))
    matrices.write_distances(d, *paths)
    if not paths:
        matrices.write_matrix(d, ".csv", sys.stdout.buffer)
    report([f"Distances among {len(d):,} samples", *d.notes], paths)

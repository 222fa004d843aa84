"""`read`: from a file as its program wrote it to `Distances`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.errors import InputError, concerning, listing, require_choice
from mdskit.io.dialects.plink import is_plink, read_plink
from mdskit.io.formats import DELIMITERS, FORMATS, TABLES
from mdskit.io.parse.contents import contents
from mdskit.io.parse.grid import Grid
from mdskit.io.shapes.feature_table import holds_otus, table_of, table_sheet
from mdskit.io.shapes.layout import Sheet, trimmed, with_ids_first
from mdskit.io.shapes.meaning import Matrix, MatrixOptions, distances_of, refuse_options
from mdskit.io.shapes.pair_lines import PairLines
from mdskit.io.shapes.recognise import recognise
from mdskit.pairs.distances import Distances
from mdskit.pairs.from_features import distances
from mdskit.pairs.similarity import RULES
from mdskit.pairs.weights import checked_weights
from mdskit.samples.ids import as_ids
from mdskit.samples.table import Table, as_table

FilePath = str | PathLike[str]


def read(
    path: FilePath,
    *,
    format: str | None = None,
    similarity: str | None = None,
    top: float | None = None,
    symmetrize: bool = False,
    fill: float | str | None = None,
    distance: Any = None,
    samples: str | None = None,
    preprocess: str | None = None,
    metadata: Any = None,
    **params: Any,
) -> Distances:
    """Distances from a matrix, a list of pairs or a table of features. "-" is standard input.

    `format` overrides the guess. For a matrix or list, `similarity` and `top` are the rule and top
    of `from_similarity`, and `symmetrize` and `fill` are those of `Distances`. For a table,
    `distance`, `samples`, `preprocess` and `params` are those of `distances`, and the ids in the
    index of `metadata` tell whether samples are rows or columns.
    """
    require_choice("format", format, (None, *FORMATS))
    require_choice("similarity", similarity, (None, *RULES))
    options = MatrixOptions(similarity, top, symmetrize, fill)
    for_tables = {"distance": distance, "samples": samples, "preprocess": preprocess, **params}
    tabular = any(value is not None for value in for_tables.values())
    leans = {"table": tabular, "similarity": similarity, "symmetrize": symmetrize}
    with reading(path) as name:
        if is_plink(name, format):
            refuse_options(for_tables, "a PLINK matrix")
            return read_plink(name, options)
        found = recognise(name, format, next(filter(leans.get, leans), None), metadata)
        if isinstance(found, Matrix):
            refuse_options(for_tables, "a matrix or list of pairs", "table")
            return distances_of(found, options)
        refuse_options(vars(options), "a table of features", "matrix")
        otus = holds_otus(found) if isinstance(found, Sheet) else isinstance(found, Table)
        if otus and distance is None:
            raise InputError(
                'A table of OTU counts has no default distance. Try distance="braycurtis" '
                "(--distance braycurtis), or jaccard for presence and absence."
            )
        table = _as_table(found, samples, metadata)
    return distances(table, distance or "euclidean", preprocess=preprocess, **params)


def read_table(
    path: FilePath, *, format: str | None = None, samples: str | None = None, metadata: Any = None
) -> Table:
    """Any rectangular table, with samples as rows and NaN for empty cells."""
    require_choice("format", format, (None, *TABLES, *DELIMITERS))
    with reading(path) as name:
        found: Any = contents(name, format, counted=False)
        if isinstance(found, Grid):
            grid = replace(trimmed(found), has_ids=TABLES.get(format or "", found.has_ids))
            found = table_sheet(with_ids_first(grid), metadata)
        return _as_table(found, samples, metadata)


def read_weights(path: FilePath) -> Distances:
    """Weights on pairs, in any layout that distances have. The diagonal is ignored."""
    with reading(path) as name:
        found = recognise(name, None, "symmetrize", None)
        if not isinstance(found, Matrix):
            raise InputError("Weights must be a square, a triangle or a list of pairs.")
        return Distances.over(checked_weights(found.values, found.given_ids), found.given_ids)


def read_distances_to(
    path: FilePath, format: str | None, samples: str | None, options: MatrixOptions
) -> Distances | Table:
    """New samples' distances to fitted ones: a matrix or list among both, or a table of them."""
    require_choice("format", format, (None, *FORMATS))
    with reading(path) as name:
        if is_plink(name, format):
            return read_plink(name, options)
        found = recognise(name, format, "table", None)
        if isinstance(found, Matrix):
            return distances_of(replace(found, far=None), options)
        return _as_table(found, samples, None)


def read_subjects(
    paths: FilePath | Iterable[FilePath], *, format: str | None = None, **options: Any
) -> dict[str, Distances]:
    """Each subject's distances: from a file each, or from one list of subject, id, id and value.

    `options` are those of `read`.
    """
    files = [paths] if isinstance(paths, str | PathLike) else list(paths)
    if len(files) != 1:
        names = _subject_names([Path(file) for file in files])
        return {
            name: read(file, format=format, **options)
            for name, file in zip(names, files, strict=True)
        }
    require_choice("format", format, (None, "pairs", *DELIMITERS))
    for_matrices = {key: options.pop(key) for key in vars(MatrixOptions()) if key in options}
    options.pop("metadata", None)
    with reading(files[0]) as name:
        refuse_options(options, "a list of pairs")
        return _read_long_table(contents(name, format), MatrixOptions(**for_matrices))


@contextmanager
def reading(path: FilePath) -> Iterator[str]:
    """Gives the file's name, and puts it before any complaint about the file."""
    if not isinstance(path, str | PathLike):
        raise InputError(f"Expected the path of a file, not a {type(path).__name__}.")
    name = fspath(path)
    shown = "Standard input" if name == "-" else listing([name])
    try:
        with concerning(shown), np.errstate(all="ignore"):  # guesses come before the checks
            yield name
    except OSError as error:
        raise InputError(f"{shown} cannot be read: {error.strerror or error}.") from None


def _as_table(found: Sheet | Table | Array, samples: str | None, metadata: Any) -> Table:
    require_choice("samples", samples, (None, "rows", "columns"))
    if isinstance(found, Sheet):
        return table_of(found, samples, metadata)
    if isinstance(found, Table):
        refuse_options({"samples": samples == "rows"}, "a BIOM table, with its samples as columns")
    return as_table(found, samples or "rows")


def _subject_names(paths: list[Path]) -> list[str]:
    """The shortest of the stem, the name and the whole path that tells the files apart."""
    stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    for names in (stems, [path.name for path in paths]):
        if len(set(names)) == len(names):
            return names
    return as_ids(paths, what="file")


def _read_long_table(found: object, options: MatrixOptions) -> dict[str, Distances]:
    grid = trimmed(found) if isinstance(found, Grid) else None
    pairs = PairLines.of(grid, keys=3) if grid and grid.shape[1] > 3 else None
    if pairs is None or pairs.body.shape[1] != 4 or len(pairs.given_ids) > len(pairs.first):
        raise InputError(
            "A single file must have four columns: subject, id, id and value. Otherwise, give a "
            "matrix file for each subject."
        )
    values, subjects = pairs.numbers(), pairs.body[:, :1].strings().dictionary_encode()
    who = subjects.indices.to_numpy()
    groups = np.split(np.argsort(who, kind="stable"), np.cumsum(np.bincount(who))[:-1])
    result = {}
    for subject, lines in zip(subjects.dictionary.to_pylist(), groups, strict=True):
        with concerning(f"Subject {subject!r}"):
            result[subject] = distances_of(pairs.matrix(values, lines), options)
    return result

"""`read`: from a file as its program wrote it to `Distances`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.memory import require_memory
from mdskit.errors import InputError, listing, require_choice
from mdskit.io import plink
from mdskit.io.containers import contents
from mdskit.io.formats import FORMATS, TABLES, TOOLS, flag
from mdskit.io.grid import Grid
from mdskit.io.layout import Sheet, trimmed
from mdskit.io.matrix import GLANCE, Matrix, holds_distances, matrix_of
from mdskit.io.pair_list import PairList
from mdskit.io.recognise import SQUARE_DOUBT, recognise, stated_table
from mdskit.io.tables import holds_otus, table_of, table_sheet
from mdskit.pairs.distances import Distances, real_array
from mdskit.pairs.similarity import RULES, from_similarity
from mdskit.pairs.stored import KnownPairs
from mdskit.pairs.table import Table

FilePath = str | PathLike[str]


@dataclass(frozen=True)
class _MatrixOptions:
    similarity: str | None = None
    top: float | None = None
    symmetrize: bool = False
    fill: float | str | None = None

    @property
    def given(self) -> list[str]:
        return [
            name for name, value in vars(self).items() if value is not None and value is not False
        ]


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
    options = _MatrixOptions(similarity, top, symmetrize, fill)
    for_tables = {"distance": distance, "samples": samples, "preprocess": preprocess, **params}
    table_options = [name for name, value in for_tables.items() if value is not None]
    lean = "table" if table_options else "matrix" if similarity or symmetrize else None
    with reading(path) as name:
        if format == "plink" or (format is None and plink.is_plink(name)):
            _refuse_options(table_options, "a PLINK matrix")
            return _read_plink(name, options)
        found = _find(name, format, lean, metadata)
        if isinstance(found, Matrix):
            _refuse_options(table_options, "a matrix or list of pairs", "table")
            return _matrix_distances(found, options)
        _refuse_options(options.given, "a table of features", "matrix")
        if distance is None and (isinstance(found, Table) or _is_otu_sheet(found)):
            raise InputError(
                'A table of OTU counts has no default distance. Try distance="braycurtis" '
                "(--distance braycurtis), or jaccard for presence and absence."
            )
        table = _as_table(found, samples, metadata)
    from mdskit.pairs.features import distances

    return distances(table, distance or "euclidean", preprocess=preprocess, **params)


def read_table(
    path: FilePath, *, format: str | None = None, samples: str | None = None, metadata: Any = None
) -> Table:
    """Any rectangular table, with samples as rows and NaN for empty cells."""
    require_choice("format", format, (None, *FORMATS))
    with reading(path) as name:
        if format in ("matrix", "pairs", *TOOLS):
            raise InputError(f"A table is needed here, so {flag(str(format))} does not apply.")
        found = contents(name, format, counted=False)
        if isinstance(found, Grid):
            sheet = table_sheet(stated_table(trimmed(found), format), metadata)
            return table_of(sheet, samples, metadata)
        return _as_table(found, samples, metadata)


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
    require_choice("format", format, (None, "pairs", "csv", "tsv"))
    for_matrices = {name: options.pop(name) for name in vars(_MatrixOptions()) if name in options}
    with reading(files[0]) as name:
        _refuse_options(
            [key for key, value in options.items() if value is not None], "a list of pairs"
        )
        return _read_long_table(contents(name, format), _MatrixOptions(**for_matrices))


@contextmanager
def reading(path: FilePath) -> Iterator[str]:
    """Gives the file's name, and puts it before any complaint about the file."""
    if not isinstance(path, str | PathLike):
        raise InputError(f"Expected the path of a file, not a {type(path).__name__}.")
    name = fspath(path)
    shown = "Standard input" if name == "-" else listing([name])
    try:
        yield name
    except InputError as error:
        raise InputError(f"{shown}: {error}") from None
    except OSError as error:
        raise InputError(f"{shown} cannot be read: {error.strerror or error}.") from None


def _refuse_options(names: list[str], kind: str, other: str | None = None) -> None:
    if names:
        option = f"{names[0]} (--{names[0]})"
        otherwise = f", or if the file is a {other}, add {flag(other)}" if other else ""
        raise InputError(f"This is {kind}, so {option} does not apply. Leave it out{otherwise}.")


def _is_otu_sheet(found: object) -> bool:
    return isinstance(found, Sheet) and holds_otus(found)


def _find(
    name: str, format: str | None, lean: str | None, metadata: Any
) -> Matrix | Sheet | Table | Array:
    counted = {"phylip": True, "pairs": False, **dict.fromkeys(TABLES, False)}.get(format or "")
    found = contents(name, format, counted)
    if isinstance(found, Grid):
        return recognise(found, name, format, lean, metadata)
    allowed = (
        (None, "table") if isinstance(found, Table) else (None, "table", "table-no-ids", "matrix")
    )
    if format not in allowed:
        raise InputError(
            f"This is not a text file or a sheet, so {flag(str(format))} does not apply."
        )
    if isinstance(found, Table) or format in TABLES:
        return found
    values = real_array(found)
    if values.ndim != 2 or format == "matrix":
        return Matrix(values, None)
    if values.shape[0] != values.shape[1]:
        return values
    if lean == "matrix" or holds_distances(values[:GLANCE, :GLANCE], square=True):
        return Matrix(values, None)
    if lean is None:
        raise InputError(SQUARE_DOUBT)
    return values


def _as_table(found: Sheet | Table | Array, samples: str | None, metadata: Any) -> Table:
    require_choice("samples", samples, (None, "rows", "columns"))
    if isinstance(found, Sheet):
        return table_of(found, samples, metadata)
    if isinstance(found, Table):
        _refuse_options(["samples"] * (samples == "rows"), "a BIOM table, with samples as columns")
        return found
    if found.ndim != 2:
        raise InputError(f"A table has rows and columns, and this array has shape {found.shape}.")
    return Table(real_array(found.T if samples == "columns" else found), None, None, None, [])


def _matrix_distances(matrix: Matrix, options: _MatrixOptions) -> Distances:
    rule = options.similarity or (None if matrix.top is None else "linear")
    checks: dict[str, Any] = {
        "ids": matrix.labels,
        "symmetrize": options.symmetrize or matrix.two_way,
        "tolerance": matrix.tolerance,
    }
    if rule is None:
        if options.top is not None:
            raise InputError(
                "top (--top) is for similarities. Add similarity (--similarity linear)."
            )
        result = Distances(matrix.values, **checks)
    else:
        require_memory(
            24 * matrix.values.size, "Converting similarities", "Save distances instead."
        )
        top = matrix.top if options.top is None else options.top
        result = from_similarity(matrix.values, rule=rule, top=top, **checks)
    result.notes[:0] = matrix.notes
    return _with_gaps_filled(result, options.fill, matrix.far)


def _with_gaps_filled(result: Distances, fill: float | str | None, far: str | None) -> Distances:
    source, count = result.source, len(result) * (len(result) - 1) // 2
    if source.missing and fill is None and far:
        if source.missing == count:
            raise InputError("No pair has a value. Give a distance for them with fill (--fill).")
        fill = (
            float(source.values.max())
            if isinstance(source, KnownPairs)
            else plink.survey(source)[1]
        )
        result.notes.append(
            f"{far} gives no value for pairs that are far apart, so they get the largest known "
            'distance. fill (--fill) gives another value, or "none".'
        )
    elif source.missing and fill in (None, "none"):
        result.notes.append(f"{source.missing:,} of the {count:,} pairs are missing.")
    return Distances(result, fill=fill)


def _read_plink(name: str, options: _MatrixOptions) -> Distances:
    people, notes = plink.read_ids(name)
    ids, top = list(people.index), 1 if plink.holds_similarities(name) else None
    if name.endswith(".bin"):
        linear = options.similarity == "linear" and top
        unused = [
            key
            for key in options.given
            if key in ("top", "similarity") and not (linear and key == "similarity")
        ]
        _refuse_options(unused, "a binary PLINK matrix")
        notes += ["Similarities s were converted to distances as 1 - s."] * bool(top)
        result = Distances.over(plink.binary_source(name, ids), ids, notes)
        result = _with_gaps_filled(result, options.fill, None)
    else:
        grid = contents(name, counted=False)
        if not isinstance(grid, Grid):
            raise InputError("This is not a PLINK matrix, although an .id file lies beside it.")
        matrix = matrix_of(Sheet(trimmed(grid)), len(ids))
        matrix = replace(matrix, labels=ids, top=top, notes=notes + matrix.notes)
        result = _matrix_distances(matrix, options)
    result.metadata = people
    return result


def _subject_names(paths: list[Path]) -> list[str]:
    """The shortest of the stem, the name and the whole path that tells the files apart."""
    stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    for names in (stems, [path.name for path in paths], [str(path) for path in paths]):
        if len(set(names)) == len(names):
            return names
    raise InputError(
        f"{listing(Counter(names).most_common(1)[0][:1])} is given twice. Give it once."
    )


def _read_long_table(grid: object, options: _MatrixOptions) -> dict[str, Distances]:
    pairs = (
        PairList.of(trimmed(grid), keys=3) if isinstance(grid, Grid) and grid.shape[1] > 3 else None
    )
    if pairs is None or pairs.body.shape[1] != 4 or 2 * len(pairs.labels) > 3 * len(pairs.first):
        raise InputError(
            "A single file must have four columns: subject, id, id and value. Otherwise, give a "
            "matrix file for each subject."
        )
    values, subjects = pairs.numbers(), pairs.body[:, :1].strings().dictionary_encode()
    who = subjects.indices.to_numpy()
    groups = np.split(np.argsort(who, kind="stable"), np.cumsum(np.bincount(who))[:-1])
    result = {}
    for subject, lines in zip(subjects.dictionary.to_pylist(), groups, strict=True):
        try:
            result[subject] = _matrix_distances(pairs.matrix(values, lines), options)
        except InputError as error:
            raise InputError(f"Subject {listing([subject])}: {error}") from None
    return result

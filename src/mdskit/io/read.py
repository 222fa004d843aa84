"""`read`: from a file as its program wrote it to `Distances`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mdskit.arrays import Array
from mdskit.errors import InputError, concerning, listing, require_choice
from mdskit.inputs import FrameLike, PathLike
from mdskit.io.dialects.biom import is_biom
from mdskit.io.dialects.plink import is_plink, read_plink
from mdskit.io.formats import DELIMITERS, FORMATS, TABLES, flag
from mdskit.io.parse.contents import contents
from mdskit.io.parse.grid import Grid
from mdskit.io.shapes.feature_table import holds_otus, table_of, table_sheet
from mdskit.io.shapes.layout import Sheet, trimmed, with_ids_first
from mdskit.io.shapes.meaning import Matrix, MatrixOptions, distances_of, refuse_options
from mdskit.io.shapes.recognise import recognise
from mdskit.pairs.distances import Distances
from mdskit.pairs.from_features import distances
from mdskit.pairs.similarity import RULES
from mdskit.pairs.weights import checked_weights
from mdskit.samples.metadata import metadata_frame
from mdskit.samples.table import Table, as_table


def read(
    path: PathLike,
    *,
    format: str | None = None,
    similarity: str | None = None,
    top: float | None = None,
    symmetrize: bool = False,
    fill: float | str | None = None,
    distance: str | Callable[..., float] | None = None,
    samples: str | None = None,
    preprocess: str | None = None,
    layer: str | None = None,
    metadata: FrameLike | None = None,
    about: Iterable[str] = (),
    p: float | None = None,
    pseudocount: float | None = None,
    V: ArrayLike | None = None,
    VI: ArrayLike | None = None,
    w: ArrayLike | None = None,
    **params: object,
) -> Distances:
    """Read distances from a matrix, a list of pairs or a table of features.

    The contents decide the format. An option that does not apply to the file is an error.

    Parameters
    ----------
    path : str or path
        The file, which may be compressed. "-" is standard input.
    format : str, optional
        Overrides the guess: a shape ("matrix", "pairs", "table", "table-ids", "table-no-ids"), a
        program ("phylip", "mothur", "mash", "fastani", "plink") or a delimiter ("csv", "tsv").
    similarity : {"linear", "sqrt", "log"}, optional
        The matrix or list holds similarities, to be converted by this rule of `from_similarity`.
    top : float, optional
        The similarity of identical samples.
    symmetrize : bool, default False
        Average the two halves of the matrix, and zero its diagonal.
    fill : float or "none", optional
        A distance for missing pairs, or "none" to leave them missing.
    distance : str or callable, optional
        For a table, any distance of `distances`. It is "euclidean" by default, but BIOM and OTU
        tables have no default.
    samples : {"rows", "columns"}, optional
        Which way round a table is. By default its corner cell or `metadata` tells, or else rows.
    preprocess : {"standardize", "proportions", "sqrt", "wisconsin"}, optional
        What to do to a table first.
    layer : str, optional
        For an .h5ad file, the layer or `obsm` entry to use in place of `X`.
    metadata : frame, optional
        Its ids tell whether a table's samples are rows or columns. It is not kept.
    about : list of str, optional
        Like `exclude`, for names that the file need not have.
    p : float, optional
        The power of the Minkowski distance.
    pseudocount : float, optional
        What the Aitchison distance adds to every count.
    V, VI, w : array, optional
        The features' variances, inverse covariance and weights, as in `distances`.
    **params
        Passed to a callable `distance`.

    Returns
    -------
    Distances
        Its `notes` say what was done, and its `metadata` has the file's columns about the samples.

    Examples
    --------
    >>> import mdskit as mk
    >>> mk.read("cities.csv").ids[:2]
    ['Amsterdam', 'Athens']
    >>> mk.read("counts.csv", distance="braycurtis", preprocess="proportions").ids[:2]
    ['site01', 'site02']
    """
    named = {"p": p, "pseudocount": pseudocount, "V": V, "VI": VI, "w": w}
    own: dict[str, Any] = {key: value for key, value in named.items() if value is not None} | params
    found = read_input(
        path,
        format=format,
        similarity=similarity,
        top=top,
        symmetrize=symmetrize,
        fill=fill,
        distance=distance,
        samples=samples,
        preprocess=preprocess,
        layer=layer,
        metadata=metadata,
        **own,
    )
    if isinstance(found, Distances):
        return found
    return distances(found, distance or "euclidean", preprocess=preprocess, **own)


def read_input(
    path: PathLike,
    *,
    format: Any = None,
    similarity: Any = None,
    top: Any = None,
    symmetrize: Any = False,
    fill: Any = None,
    distance: Any = None,
    samples: Any = None,
    preprocess: Any = None,
    layer: Any = None,
    metadata: Any = None,
    about: Any = (),
    **own: Any,
) -> Distances | Table:
    """All of `read`, short of measuring a table."""
    require_choice("format", format, (None, *FORMATS))
    require_choice("similarity", similarity, (None, *RULES))
    options = MatrixOptions(similarity, top, symmetrize, fill)
    for_tables = {"distance": distance, "samples": samples, "preprocess": preprocess, **own}
    known = _ids_in(metadata)
    tabular = any(value is not None for value in for_tables.values())
    leans = {"table": tabular, "similarity": similarity, "symmetrize": symmetrize}
    with reading(path) as name:
        if is_plink(name, format):
            refuse_options(for_tables | {"layer": layer}, "a PLINK matrix")
            return read_plink(name, options)
        found = recognise(name, format, next(filter(leans.get, leans), None), known, layer)
        if isinstance(found, Matrix):
            refuse_options(for_tables, "a matrix or list of pairs", "table")
            return distances_of(found, options)
        refuse_options(vars(options), "a table of features", "matrix")
        otus = holds_otus(found) if isinstance(found, Sheet) else is_biom(found)
        if otus and distance is None:
            raise InputError(
                'A table of OTU counts has no default distance. Try distance="braycurtis" '
                "(--distance braycurtis), or jaccard for presence and absence."
            )
        return _as_table(found, samples, known)


def read_table(
    path: PathLike,
    *,
    format: str | None = None,
    samples: str | None = None,
    layer: str | None = None,
    metadata: FrameLike | None = None,
    about: Iterable[str] = (),
) -> Table:
    """Read any rectangular table as it is, with no distances computed.

    Parameters
    ----------
    path : str or path
        Text, Excel, Parquet, BIOM, .qza, .h5ad or .npy. "-" is standard input.
    format : {"table", "table-ids", "table-no-ids", "csv", "tsv"}, optional
        Says whether the first column holds ids, or what parts the cells.
    samples : {"rows", "columns"}, optional
        Which way round a table is. By default its corner cell or `metadata` tells, or else rows.
    layer : str, optional
        For an .h5ad file, the layer or `obsm` entry to use in place of `X`.
    metadata : frame, optional
        Its ids tell whether a table's samples are rows or columns. It is not kept.
    about : list of str, optional
        Like `exclude`, for names that the file need not have.

    Returns
    -------
    Table
        With samples as rows, and NaN for empty cells. `distances` and `unfold` take it.

    Examples
    --------
    >>> import mdskit as mk
    >>> mk.read_table("counts.csv").to_frame().iloc[:2, :3]
            sp01  sp02  sp03
    site01   1.0   2.0   0.0
    site02  13.0   0.0   2.0
    """
    require_choice("format", format, (None, *TABLES, *DELIMITERS))
    known = _ids_in(metadata)
    with reading(path) as name:
        found: Any = contents(name, format, counted=False, layer=layer)
        if isinstance(found, Grid):
            grid = replace(trimmed(found), has_ids=TABLES.get(format or "", found.has_ids))
            found = table_sheet(with_ids_first(grid), known)
        elif isinstance(found, Table) and format not in (None, "table"):
            raise InputError(f"{flag(format)} does not apply to this kind of file. Leave it out.")
        return _as_table(found, samples, known)


def read_weights(path: PathLike) -> Distances:
    """Weights on pairs, in any layout that distances have. The diagonal is ignored."""
    with reading(path) as name:
        found = recognise(name, None, "symmetrize", set())
        if not isinstance(found, Matrix):
            raise InputError("Weights must be a square, a triangle or a list of pairs.")
        return Distances.over(checked_weights(found.values, found.given_ids), found.given_ids)


def read_distances_to(
    path: PathLike,
    format: str | None,
    samples: str | None,
    options: MatrixOptions,
    layer: str | None = None,
) -> Distances | Table:
    """New samples' distances to fitted ones: a matrix or list among both, or a table of them."""
    require_choice("format", format, (None, *FORMATS))
    with reading(path) as name:
        if is_plink(name, format):
            refuse_options({"layer": layer}, "a PLINK matrix")
            return read_plink(name, options)
        found = recognise(name, format, "table", set(), layer)
        if isinstance(found, Matrix):
            return distances_of(replace(found, far=None), options)
        return _as_table(found, samples, set())


@contextmanager
def reading(path: PathLike) -> Iterator[str]:
    """Gives the file's name, and puts it before any complaint about the file."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected the path of a file, not a {type(path).__name__}.")
    name = os.fspath(path)
    shown = "Standard input" if name == "-" else listing([name])
    try:
        with concerning(shown), np.errstate(all="ignore"):  # guesses come before the checks
            yield name
    except OSError as error:
        raise InputError(f"{shown} cannot be read: {error.strerror or error}.") from None


def _ids_in(metadata: FrameLike | None) -> set[str]:
    frame = None if metadata is None else metadata_frame(metadata)
    return set() if frame is None else set(map(str, frame.index))


def _as_table(found: Sheet | Table | Array, samples: str | None, known: set[str]) -> Table:
    require_choice("samples", samples, (None, "rows", "columns"))
    if isinstance(found, Sheet):
        return table_of(found, samples, known)
    if is_biom(found):
        refuse_options({"samples": samples == "rows"}, "a BIOM table, with its samples as columns")
    elif isinstance(found, Table):
        refuse_options({"samples": samples == "columns"}, "AnnData, with its samples as rows")
        if found.annotations is not None and found.annotations.empty:
            found = replace(found, annotations=None)
    return as_table(found, samples or "rows")

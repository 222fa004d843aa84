"""`read_subjects`: several subjects' distances, from a file each or from one long list."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mdskit.errors import InputError, concerning, require_choice
from mdskit.inputs import FrameLike, PathLike
from mdskit.io.formats import DELIMITERS
from mdskit.io.parse.contents import contents
from mdskit.io.parse.grid import Grid
from mdskit.io.read import read, reading
from mdskit.io.shapes.layout import trimmed
from mdskit.io.shapes.meaning import MatrixOptions, distances_of, refuse_options
from mdskit.io.shapes.pair_lines import PairLines
from mdskit.pairs.distances import Distances
from mdskit.samples.ids import as_ids


def read_subjects(
    paths: PathLike | Iterable[PathLike],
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
) -> dict[str, Distances]:
    """Read each subject's distances, for `indscal`.

    Parameters
    ----------
    paths : str, path or list of them
        A file for each subject, in any form that `read` takes, or one list with the columns
        subject, id, id and value.
    format : str, optional
        As in `read`. A single list takes "pairs", "csv" or "tsv".
    similarity : {"linear", "sqrt", "log"}, optional
        The values are similarities, to be converted by this rule.
    top : float, optional
        The similarity of identical samples. Without it, each subject's largest sets their own.
    symmetrize : bool, default False
        Average the two halves of each matrix, and zero its diagonal.
    fill : float or "none", optional
        A distance for missing pairs, or "none" to leave them missing.
    distance : str or callable, optional
        Where each file is a table of features, the distance among its samples.
    samples : {"rows", "columns"}, optional
        Which way round a table is. By default its corner cell or `metadata` tells, or else rows.
    preprocess : str, optional
        What to do to each table first, as in `distances`.
    layer : str, optional
        For an .h5ad file, the layer or `obsm` entry to use in place of `X`.
    metadata : frame, optional
        Its ids tell whether a table's samples are rows or columns. It is not kept.
    about : list of str, optional
        Like `exclude`, for names that the file need not have.
    p, pseudocount : float, optional
        Minkowski's power, and what Aitchison's distance adds to every count.
    V, VI, w : array, optional
        The features' variances, inverse covariance and weights, as in `distances`.
    **params
        Passed to a callable `distance`.

    Returns
    -------
    dict of str to Distances
        By subject. With a file each, the subjects are named after the files.

    Examples
    --------
    >>> import mdskit as mk
    >>> subjects = mk.read_subjects("judges.csv")
    >>> subjects["J1"].ids[:3]
    ['cola', 'lemonade', 'water']
    """
    files = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    options = MatrixOptions(similarity, top, symmetrize, fill)
    for_tables: dict[str, Any] = {
        "distance": distance,
        "samples": samples,
        "preprocess": preprocess,
        "layer": layer,
        "p": p,
        "pseudocount": pseudocount,
        "V": V,
        "VI": VI,
        "w": w,
        **params,
    }
    if len(files) != 1:
        names = _subject_names([Path(file) for file in files])
        return {
            name: read(file, format=format, metadata=metadata, **vars(options), **for_tables)
            for name, file in zip(names, files, strict=True)
        }
    require_choice("format", format, (None, "pairs", *DELIMITERS))
    with reading(files[0]) as name:
        refuse_options(for_tables, "a list of pairs")
        return _read_long_table(contents(name, format), options)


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

"""`distances`: from a table of features to the dissimilarities among its samples."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mdskit.arrays import Array
from mdskit.compute.threads import workers
from mdskit.errors import InputError, listing, require_choice, warn
from mdskit.inputs import TableLike
from mdskit.pairs.distances import Distances
from mdskit.pairs.measures.catalog import Distance, resolve
from mdskit.pairs.measures.columns import fit_columns
from mdskit.pairs.measures.comparable import DEPTH_RATIO, compares_amounts
from mdskit.pairs.measures.recipe import Recipe
from mdskit.pairs.measures.rows import Rows, Survey, cells
from mdskit.pairs.measures.steps import PREPROCESSING
from mdskit.pairs.sources.features import Features
from mdskit.pairs.sources.snapshot import held
from mdskit.samples.containers import is_distance_matrix
from mdskit.samples.frames import as_pandas, is_anndata, is_frame
from mdskit.samples.ids import named
from mdskit.samples.table import Table, as_table, set_aside

_TOP_COVER_CLASS = 9  # a table of single digits holds classes or presences, not reads


def distances(
    table: TableLike,
    distance: Distance = "euclidean",
    *,
    samples: str = "rows",
    preprocess: str | None = None,
    ids: Iterable[object] | str | None = None,
    layer: str | None = None,
    p: float | None = None,
    pseudocount: float | None = None,
    V: ArrayLike | None = None,
    VI: ArrayLike | None = None,
    w: ArrayLike | None = None,
    **params: object,
) -> Distances:
    """Dissimilarities among the samples of a feature table, computed as they are needed.

    Parameters
    ----------
    table : array, frame, sparse matrix or AnnData
        Samples by features. It is never changed. Above 8 MB it is not copied either, so leave it
        as it is while results are in use.
    distance : str or function
        A name such as "braycurtis", or a function of two rows.
    samples : {"rows", "columns"}
        Where the table has its samples.
    preprocess : {"standardize", "proportions", "sqrt", "wisconsin"}, optional
        What to do to the table first.
    ids : list or str, optional
        The samples' ids, or the name of the column that holds them. By default they are a pandas
        index, or a Polars or Arrow column named `id` or `sample`.
    layer : str, optional
        The layer or `obsm` entry of an AnnData, in place of its `X`.
    p : float, optional
        Minkowski's power.
    pseudocount : float, optional
        What Aitchison's distance adds to every count.
    V : array, optional
        The features' variances, for "seuclidean".
    VI : array, optional
        The inverse of their covariance, for "mahalanobis".
    w : array, optional
        A weight for each feature, where SciPy's formula has one.
    **params
        Further arguments of a `distance` that is a function.

    Returns
    -------
    Distances
        Its `metadata` has the table's text columns, or an AnnData's `obs`.

    Examples
    --------
    >>> mk.distances([[4, 0, 1], [2, 2, 1]], "braycurtis").to_numpy()
    array([[0. , 0.4],
           [0.4, 0. ]])
    """
    require_choice("preprocess", preprocess, PREPROCESSING)
    named_params = {"p": p, "pseudocount": pseudocount, "V": V, "VI": VI, "w": w}
    params |= {name: value for name, value in named_params.items() if value is not None}
    table = as_pandas(table, ids if isinstance(ids, str) and not is_anndata(table) else None)
    if is_distance_matrix(table):
        raise InputError(
            "This is already a matrix of distances, not a table of features. Give it to a method "
            "as it is, or to mk.Distances. To compare its rows all the same, give .to_numpy()."
        )
    given = as_table(table, samples, ids, layer)
    width = given.values.shape[1]
    recipe = Recipe(*resolve(distance, params, width), preprocess, width, given.feature_names)
    if preprocess is not None and recipe.measure.gaps:
        raise InputError(f"The {recipe.name} distance takes no preprocess (--preprocess). Omit it.")
    recipe.id_column, recipe.layer = ids if isinstance(ids, str) else None, layer
    used = fit_columns(given, recipe)
    _require_numbers(used)
    with workers():
        recipe.fit(used)
        warnings = _warnings_on_amounts(used, recipe)
    if is_frame(table) and given.text is not None:
        warnings += _warnings_on_text(given)
    values, snapshot = held(used.values)
    source = Features(values, recipe, used.given_ids)
    source.snapshot = snapshot
    result = Distances.over(source, used.given_ids, [*given.notes, *_notes(used, recipe)])
    result.metadata, result.warnings = given.metadata(), warnings
    result.name, result.steps = recipe.title, recipe.phrases
    for message in warnings:
        warn(message)
    return result


def _require_numbers(table: Table) -> None:
    size, width = table.values.shape
    if size == 0:
        raise InputError("The table has no samples. Give two or more.")
    if width == 0 and table.text is not None:
        raise InputError(
            f"No column holds only numbers: {listing(table.text.columns)}. To compare text, use "
            'distance="gower" (--distance gower).'
        )
    if width == 0:
        raise InputError("The table has no features. Give one or more.")


def _notes(table: Table, recipe: Recipe) -> list[str]:
    size, width = table.values.shape
    stated = [
        f"{key}={value:g}" for key, value in recipe.params.items() if isinstance(value, float)
    ]
    note = f"{size:,} samples and {width:,} features, with {recipe.name} distance"
    note += f" ({', '.join(stated)})" if stated else ""
    note += f" after {recipe.preprocess} preprocessing." if recipe.preprocess else "."
    return [note] if table.text is None else [note, set_aside(table.text.columns)]


def _warnings_on_text(table: Table) -> list[str]:
    """One stray word, such as "n.d.", turns a whole column of measurements into text."""
    return [
        f"Column {str(name)!r} is mostly numbers, but was taken as text because sample "
        f"{named(table.given_ids, [row])} has {listing([column.iloc[row]])}. Correct it, or make "
        "the column categorical."
        for name, column in (() if table.text is None else table.text.items())
        for row in _stray_words(column)[:1]
    ]


def _stray_words(column: Any) -> Array:
    import pandas as pd

    def words(values: Any) -> Array:
        return np.flatnonzero(pd.to_numeric(values, errors="coerce").isna() & values.notna())

    first = column.dropna().head(200)
    plain = column.dtype.name in ("object", "str", "string")
    return words(column) if plain and 2 * len(words(first)) < len(first) else np.arange(0)


def _warnings_on_amounts(table: Table, recipe: Recipe) -> list[str]:
    """Bray-Curtis and its kin compare amounts, and mislead on signed values or unequal effort."""
    if not compares_amounts(recipe):
        return []
    convert = recipe.preprocessed if recipe.preprocess == "standardize" else recipe.raw
    summaries = Survey(table.values, convert, recipe.sparse).map(_amounts)
    totals, lows, highs, whole = zip(*summaries, strict=True)
    if min(lows) < 0:
        return [
            "Bray-Curtis is meant for counts or amounts, and some of these values are negative. "
            "Consider the euclidean or manhattan distance."
        ]
    depth = np.concatenate(totals)
    least, most = int(depth.argmin()), int(depth.argmax())
    counts = all(whole) and max(highs) > _TOP_COVER_CLASS
    if not counts or depth[most] <= DEPTH_RATIO * depth[least]:
        return []
    return [
        f"Sample totals run from {depth[least]:,.0f} ({named(table.given_ids, [least])}) to "
        f"{depth[most]:,.0f} ({named(table.given_ids, [most])}), so the map may show sequencing "
        'depth or sampling effort. To compare composition, use preprocess="proportions" '
        "(--preprocess proportions)."
    ]


def _amounts(rows: Rows) -> tuple[Array, float, float, bool]:
    values = cells(rows)
    whole = bool(np.all(values == np.rint(values)))
    return rows.sum(axis=1), values.min(initial=0), values.max(initial=0), whole

"""Steps that prepare rows: the preprocessing, and the transforms that some distances begin with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.jit import frozen
from mdskit.compute.memory import require_memory
from mdskit.errors import InputError
from mdskit.pairs.measures import kernels, needs
from mdskit.pairs.measures.needs import Need
from mdskit.pairs.measures.rows import (
    Rows,
    Survey,
    by_column,
    by_row,
    cells,
    presence,
    row_sums,
    with_cells,
)
from mdskit.samples.containers import is_sparse

Learned = dict[str, Any]
"""A distance's parameters, and the values that its steps learned from the table."""


@dataclass(frozen=True)
class Step:
    apply: Callable[[Rows, Learned], Rows] = lambda rows, fitted: rows
    fit: Callable[[Survey, Learned], Learned] = lambda survey, fitted: {}
    needs: tuple[Need, ...] = ()
    phrase: str = ""
    """What it does, to follow "after" in a summary."""


def _divided(rows: Rows, divisors: Array) -> Rows:
    return with_cells(rows, cells(rows) / divisors)


def _nonzero(scales: Array) -> Array:
    return np.where(scales > 0, scales, 1.0)


def proportions(rows: Rows, fitted: Learned) -> Rows:
    return _divided(rows, by_row(rows, row_sums(rows)))


def square_root(rows: Rows, fitted: Learned) -> Rows:
    return with_cells(rows, np.sqrt(cells(rows)))


def unit_length(rows: Rows, fitted: Learned) -> Rows:
    return _divided(rows, by_row(rows, np.sqrt(row_sums(rows, cells(rows) ** 2))))


def row_centred(rows: Array) -> Array:
    rows = rows - rows[:, :1]  # exact, so that a large offset costs no digits
    return rows - rows.mean(axis=1, keepdims=True)


def _row_scores(rows: Rows, fitted: Learned) -> Rows:
    """Centred rows of unit length. Sparse ones are only scaled, and the formula centres them."""
    if not is_sparse(rows):
        return unit_length(row_centred(rows), fitted)
    mean, zeros = row_sums(rows) / rows.shape[1], rows.shape[1] - np.diff(rows.indptr)
    squares = row_sums(rows, (rows.data - by_row(rows, mean)) ** 2) + zeros * mean**2
    return _divided(rows, by_row(rows, np.sqrt(squares)))


def _log_ratios(rows: Rows, fitted: Learned) -> Rows:
    """Centred log-ratios. Sparse rows keep their zeros, and the formula centres them."""
    if is_sparse(rows):
        return with_cells(rows, np.log1p(rows.data / fitted["pseudocount"]))
    return row_centred(np.log(rows + fitted.get("pseudocount", 0)))


def _fit_standardize(survey: Survey, fitted: Learned) -> Learned:
    mean, deviation = survey.moments()
    return {"mean": mean, "deviation": _nonzero(deviation)}


def _scaled(rows: Rows, shift: Array, scale: Array) -> Rows:
    """Sparse rows are not shifted. They only get here for distances that a shift leaves alone."""
    if not is_sparse(rows):
        rows = rows - shift
    return _divided(rows, by_column(rows, scale))


def _wisconsin(rows: Rows, fitted: Learned) -> Rows:
    """A species that no fitted sample has is at its maximum wherever it occurs."""
    maxima = by_column(rows, np.pad(fitted["maxima"], (0, rows.shape[1] - len(fitted["maxima"]))))
    return proportions(_divided(rows, np.where(maxima > 0, maxima, _nonzero(cells(rows)))), fitted)


def _fit_seuclidean(survey: Survey, fitted: Learned) -> Learned:
    mean, deviation = survey.moments()
    return {"shift": mean, "scale": np.sqrt(fitted["V"]) if "V" in fitted else _nonzero(deviation)}


def _fit_ranges(survey: Survey, fitted: Learned) -> Learned:
    """Unordered levels keep their codes, which are at least 1 apart."""
    low, high = np.nan_to_num(survey.extremes())
    return {"shift": low, "scale": np.where(fitted["unordered"], 1.0, _nonzero(high - low))}


def _fit_unit(survey: Survey, fitted: Learned) -> Learned:
    """A power of two near the widest range, so that high powers neither overflow nor vanish."""
    low, high = survey.extremes()
    return {"unit": np.ldexp(1.0, np.frexp(np.max(high - low))[1] - 1)}


def _fit_whitening(survey: Survey, fitted: Learned) -> Learned:
    size, width = survey.table.shape
    if "VI" in fitted:
        return {"shift": survey.means(), "whitening": _root_of_inverse(fitted["VI"])}
    singular = InputError(
        "Mahalanobis distance needs more samples than features, and no feature that is constant "
        f"or a combination of others. These {size:,} samples of {width:,} features have a "
        "covariance with no inverse. Drop such features, or use the seuclidean distance."
    )
    if size <= width:
        raise singular
    require_memory(32 * width**2, "The covariance of the features", "Use fewer features.")
    mean, deviation = survey.moments()
    scale = _nonzero(deviation)

    def products(rows: Array) -> Array:
        scores = (rows - mean) / scale
        return scores.T @ scores

    values, vectors = np.linalg.eigh(sum(survey.map(products, 8 * width)) / (size - 1))
    if values[0] <= 1e-13 * values[-1]:
        raise singular
    return {"shift": mean, "whitening": vectors / np.sqrt(values) / scale[:, None]}


def _root_of_inverse(inverse: Array) -> Array:
    scale = np.sqrt(_nonzero(inverse.diagonal()))
    values, vectors = np.linalg.eigh((inverse + inverse.T) / 2 / np.outer(scale, scale))
    if values[0] < -1e-8 * abs(values[-1]):
        raise InputError("VI must be the inverse of a covariance, with no negative eigenvalue.")
    return vectors * np.sqrt(np.maximum(values, 0)) * scale[:, None]


def _whitened(rows: Array, fitted: Learned) -> Array:
    out = np.zeros(rows.shape)
    matrix = frozen(np.ascontiguousarray(fitted["whitening"]))
    kernels.multiply_rows(rows - fitted["shift"], matrix, out)
    return out


def _on_sphere(radians: Array) -> Array:
    latitude, longitude = np.ascontiguousarray(radians.T)
    ring = np.cos(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


_COUNTS = (needs.non_negative, needs.non_empty)

PREPROCESSING = {
    None: Step(),
    "standardize": Step(
        lambda rows, fitted: _scaled(rows, fitted["mean"], fitted["deviation"]),
        _fit_standardize,
        phrase="standardizing each column",
    ),
    "proportions": Step(proportions, needs=_COUNTS, phrase="conversion to proportions"),
    "sqrt": Step(square_root, needs=(needs.non_negative,), phrase="square roots"),
    "wisconsin": Step(
        _wisconsin,
        lambda survey, _: {"maxima": survey.extremes()[1]},
        _COUNTS,
        "Wisconsin double standardization",
    ),
}

AS_COUNTS = Step(needs=_COUNTS)
NON_EMPTY = Step(needs=(needs.non_empty,))
PRESENCE = Step(lambda rows, fitted: presence(rows))
UNIT_LENGTH = Step(unit_length, needs=(needs.non_empty,))
HELLINGER = Step(lambda rows, f: square_root(proportions(rows, f), f), needs=_COUNTS)
CORRELATION = Step(_row_scores, needs=(needs.varied,))
LOG_RATIOS = Step(_log_ratios, needs=(needs.non_negative, needs.no_zeros))
DEVIATIONS = Step(lambda rows, f: _scaled(rows, f["shift"], f["scale"]), _fit_seuclidean)
RANGES = Step(DEVIATIONS.apply, _fit_ranges)
UNITS = Step(lambda rows, fitted: _divided(rows, fitted["unit"]), _fit_unit)
WHITENED = Step(_whitened, _fit_whitening)
RADIANS = Step(lambda rows, fitted: _on_sphere(rows))
DEGREES = Step(
    lambda rows, fitted: _on_sphere(np.radians(rows[:, fitted["axes"]])), needs=(needs.on_earth,)
)

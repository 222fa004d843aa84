"""`Distances`: checked dissimilarities with their ids. Every method starts from one."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cached_property
from numbers import Real
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

from mdskit.arrays import Array
from mdskit.errors import InputError
from mdskit.pairs.checks import checked_pairs, checked_square, checked_triangle
from mdskit.pairs.sources.source import Source
from mdskit.pairs.sources.stored import filled
from mdskit.samples.containers import count_samples, is_sparse, unwrap
from mdskit.samples.ids import GivenIds, as_ids, ids_of

if TYPE_CHECKING:
    import pandas as pd


class Distances:
    """Dissimilarities among samples. NaN is a missing pair, and zero is a real distance.

    `matrix` is a square array or frame, a SciPy condensed vector, a scikit-bio `DistanceMatrix`,
    a masked array, or a sparse matrix of the known pairs. It is neither changed nor copied.
    `symmetrize` averages the two halves and zeroes the diagonal. Without it, they may differ by
    rounding, or by `tolerance`. `fill` is a value for the missing pairs.
    """

    source: Source
    given_ids: GivenIds
    notes: list[str]
    """What was done to the input, in sentences for the summary."""
    warnings: list[str]
    """Doubts that were raised about the input. A map made from it records them."""
    metadata: pd.DataFrame | None = None
    """Columns that came with the samples but are not distances or features, indexed by id."""
    similarity: dict[str, Any] | None = None
    """The `rule` and `top` by which they were made from similarities."""

    def __init__(
        self,
        matrix: Any,
        *,
        ids: Iterable[object] | None = None,
        symmetrize: bool = False,
        fill: float | str | None = None,
        tolerance: float = 0.0,
    ) -> None:
        self.notes, self.warnings = [], []
        if isinstance(matrix, Distances):
            self.source, self.metadata = matrix.source, matrix.metadata
            self.similarity = matrix.similarity
            self.notes, self.warnings = list(matrix.notes), list(matrix.warnings)
            self.given_ids = matrix.given_ids if ids is None else as_ids(ids, len(matrix))
        else:
            values, given_ids = unwrap(matrix)
            self.given_ids = given_ids if ids is None else as_ids(ids, count_samples(values))
            self.source = _checked(values, self.given_ids, symmetrize, tolerance)
        if symmetrize:
            self.notes.append("The two halves were averaged, and the diagonal set to zero.")
        self._fill(fill)

    @classmethod
    def over(cls, source: Source, given_ids: GivenIds, notes: Iterable[str] = ()) -> Self:
        """Wrap a source that is already known to be valid."""
        self = cls.__new__(cls)
        self.source, self.given_ids, self.notes, self.warnings = source, given_ids, list(notes), []
        return self

    def _fill(self, fill: float | str | None) -> None:
        if fill is None or fill == "none":
            return
        if not isinstance(fill, Real) or not 0 <= float(fill) < math.inf:
            raise InputError(f'fill must be a distance of 0 or more, or "none", not {fill!r}.')
        if self.source.missing:
            self.notes.append(f"Missing pairs ({self.source.missing:,}) were set to {fill:g}.")
            self.source = filled(self.source, float(fill))

    @cached_property
    def ids(self) -> list[str]:
        return ids_of(self.given_ids, len(self))

    def __len__(self) -> int:
        return self.source.size

    def __repr__(self) -> str:
        missing = f", {self.source.missing:,} pairs missing" if self.source.missing else ""
        return f"<Distances among {len(self):,} samples{missing}>"

    def to_numpy(self) -> Array:
        """A new square float64 matrix, with NaN for missing pairs."""
        return self.source.square()

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.to_numpy(), index=self.ids, columns=self.ids, copy=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the square matrix, in the format that the extension names."""
        from mdskit.io.write.write_distances import write_distances

        write_distances(self, path)


def as_distances(value: Any) -> Distances:
    return value if isinstance(value, Distances) else Distances(value)


def _checked(values: Any, given_ids: GivenIds, symmetrize: bool, tolerance: float) -> Source:
    if values.ndim == 1:
        return checked_triangle(values, given_ids)
    if is_sparse(values):
        known = values.tocoo()
        size = values.shape[0]
        return checked_pairs(
            size, known.row, known.col, known.data, given_ids, symmetrize, tolerance
        )
    return checked_square(values, given_ids, symmetrize, tolerance)

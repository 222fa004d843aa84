"""`Map`: what every method returns."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.cluster import executor_for
from mdskit.compute.executor import Executor
from mdskit.compute.threads import workers
from mdskit.errors import InputError, require_count
from mdskit.pairs.distances import Distances
from mdskit.results.diagnosis.base import SHOWN_PAIRS, Diagnosis, Fitted, stacked
from mdskit.results.spectrum import Spectrum
from mdskit.results.summary import summary_lines, title
from mdskit.results.transform import placed
from mdskit.samples.ids import GivenIds, axis_names, ids_at, ids_of
from mdskit.samples.points import shared_rows
from mdskit.solvers.orientation import onto
from mdskit.solvers.placement.placer import Placer

if TYPE_CHECKING:
    import pandas as pd


@dataclass(eq=False, repr=False)
class Map:
    """Coordinates for each sample, and how far to trust them."""

    method: str
    coords: Array
    """n x dims, in the order of the input."""
    _diagnosis: Diagnosis
    _placer: Placer | None
    given_ids: GivenIds = None
    settings: dict[str, Any] = field(default_factory=dict)
    converged: bool = True
    n_iter: int = 0
    approximate: bool = False
    """Whether landmarks were used. `stress` is then estimated on pairs that the fit did not see."""
    starts: int | None = None
    agreement: tuple[int, int] | None = None
    """How many independent starts came within 0.1% of the best stress, and out of how many."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    aligned: bool = False
    """Whether it was turned onto another map, away from its own axes."""
    eigen: Spectrum | None = None
    distances: Distances | None = None
    """The input. A loaded map has none."""
    similarity: dict[str, Any] | None = None

    def __len__(self) -> int:
        return len(self.coords)

    @property
    def dims(self) -> int:
        return int(self.coords.shape[1])

    @cached_property
    def ids(self) -> list[str]:
        return ids_of(self.given_ids, len(self))

    @property
    def axis_names(self) -> list[str]:
        return axis_names(self.dims)

    @property
    def title(self) -> str:
        """The method's name in words."""
        return title(self)

    @property
    def stress(self) -> float:
        """Kruskal's Stress-1 of `coords`."""
        return self._diagnosis.stress

    @property
    def point_stress(self) -> Array:
        """Each sample's share of the squared residuals. They sum to 1."""
        return self._diagnosis.point_stress

    @property
    def nonmetric_r2(self) -> float:
        """vegan's non-metric fit: 1 - stress^2."""
        return 1 - self.stress**2

    @property
    def linear_r2(self) -> float:
        """vegan's linear fit: the squared correlation of distances and disparities."""
        return self._diagnosis.linear_fit

    @property
    def eigenvalues(self) -> Array | None:
        """Those of the axes, for classical and Isomap maps."""
        return None if self.eigen is None else self.eigen.leading

    @property
    def explained(self) -> Array | None:
        """Each eigenvalue over the sum of all positive ones, for classical and Isomap maps."""
        return None if self.eigen is None else self.eigen.explained

    def spectrum(self) -> pd.DataFrame:
        """All eigenvalues, with shares of the positive sum, the trace and the absolute sum."""
        import pandas as pd

        if self.eigen is None:
            raise InputError("Only classical and Isomap maps have eigenvalues. See mk.scree.")
        values = self.eigen.values
        columns = {
            "eigenvalue": values,
            "explained": values / values[values > 0].sum(),
            "share_of_trace": values / values.sum(),
            "share_of_absolute": values / np.abs(values).sum(),
        }
        return pd.DataFrame(columns, index=pd.RangeIndex(1, len(values) + 1, name="axis"))

    def residuals(self) -> Array:
        """Input minus map distance, n x n. At other levels than ratio, disparity minus distance."""
        return self._diagnosis.residuals()

    def shepard(self, max_pairs: int = SHOWN_PAIRS) -> pd.DataFrame:
        """Pairs in order of dissimilarity: all of them, or a sample of about `max_pairs`."""
        pairs = self._diagnosis.sample(require_count("max_pairs", max_pairs))
        return self._pair_frame(pairs.pick(np.lexsort((pairs.disparity, pairs.dissimilarity))))

    def worst_pairs(self, count: int = 10) -> pd.DataFrame:
        """The pairs that add most to the stress."""
        count = require_count("count", count)
        frame = self._pair_frame(
            stacked(self._diagnosis.over_pairs(lambda part: part.worst(count))).worst(count)
        )
        return frame.assign(residual=frame["disparity"] - frame["distance"])

    def worst_samples(self, count: int = 10) -> pd.Series:
        """The largest shares of the stress, by id."""
        import pandas as pd

        worst = np.argsort(-self.point_stress, kind="stable")[: require_count("count", count)]
        ids = pd.Index(ids_at(self.given_ids, worst), name="id")
        return pd.Series(self.point_stress[worst], ids, name="point_stress")

    def _pair_frame(self, pairs: Fitted) -> pd.DataFrame:
        import pandas as pd

        earlier, later = np.sort([pairs.first, pairs.second], axis=0).tolist()
        ends = {"a": ids_at(self.given_ids, earlier), "b": ids_at(self.given_ids, later)}
        values = {name: getattr(pairs, name) for name in ("dissimilarity", "disparity", "distance")}
        return pd.DataFrame(ends | values)

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.coords, pd.Index(self.ids, name="id"), self.axis_names, copy=True)

    def transform(
        self,
        new: Any,
        *,
        backend: Any = None,
        threads: int | None = None,
        progress: bool | None = None,
    ) -> Array:
        """Coordinates for new samples, which leave the map as it is.

        Give feature rows if the map came from features, or else their distances to the fitted
        samples. Columns are matched by label where both sides have labels.
        """
        return self.place(new, backend=backend, threads=threads, progress=progress)[0]

    def place(
        self,
        new: Any,
        *,
        backend: Any = None,
        threads: int | None = None,
        progress: bool | None = None,
    ) -> tuple[Array, list[str]]:
        """`transform`, with the new samples' ids."""
        executor = executor_for(backend)
        with workers(threads, progress), executor:
            coords, given_ids = self._placed(new, executor)
        return coords, ids_of(given_ids, len(coords))

    def _placed(self, new: Any, executor: Executor) -> tuple[Array, GivenIds]:
        assert self._placer is not None
        return placed(self._placer, self.coords, self.given_ids, new, executor)

    def _moved(self, rotation: Array, shift: Array) -> Self:
        """The same map at coords @ turn + shift, for a rigid motion."""
        placer = self._placer and self._placer.moved(rotation, shift)
        return replace(self, coords=self.coords @ rotation + shift + 0.0, _placer=placer)

    def aligned_to(self, target: Any) -> Self:
        """This map turned, reflected and shifted onto another, or onto known coordinates.

        Its size stays as it is. Samples are matched by id, and the two need share only some.
        """
        samples, there = shared_rows(
            target, self.given_ids, len(self), self.dims, "the map to align to"
        )
        there = np.pad(there[:, : self.dims], ((0, 0), (0, max(self.dims - there.shape[1], 0))))
        note = f"Turned onto another map by the {len(samples):,} samples that they share."
        turned = self._moved(*onto(there, self.coords[samples]))
        return replace(turned, aligned=True, notes=[*self.notes, note])

    def summary(self) -> str:
        return "\n".join([*summary_lines(self), *self._own_summary(), *self.notes])

    def _own_summary(self) -> list[str]:
        return []

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return f"<Map: {self.title} of {len(self):,} samples in {self.dims}-D>"

    def _repr_html_(self) -> str:
        from mdskit.plots.draw import notebook_html

        return notebook_html(self)

    def plot(self, kind: str = "map", ax: Any = None, **options: Any) -> Any:
        """Draw on Matplotlib `Axes`, and return them."""
        from mdskit.plots.draw import plot

        return plot(self, kind, ax, **options)

    def save(self, path: str | PathLike[str], **options: Any) -> None:
        """Write what the extension names. Figures and reports take the options of `plot`."""
        from mdskit.output import save

        save(self, [path], **options)

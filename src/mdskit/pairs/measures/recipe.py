"""`Recipe`: a distance and its preprocessing, with what they learned from the fitted table."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mdskit.errors import InputError
from mdskit.pairs.measures import needs
from mdskit.pairs.measures.catalog import Distance, Measure, measure_of
from mdskit.pairs.measures.needs import Fault, Need
from mdskit.pairs.measures.rows import Rows, Survey, as_rows
from mdskit.pairs.measures.steps import CORRELATION, LOG_RATIOS, PREPROCESSING, Learned, Step
from mdskit.pairs.sources.source import TILE_CELLS
from mdskit.samples.containers import is_sparse
from mdskit.samples.ids import GivenIds, named
from mdskit.samples.table import Table


@dataclass(eq=False)
class Recipe:
    distance: Distance
    params: dict[str, Any]
    preprocess: str | None
    feature_count: int
    feature_names: list[str] | None
    sparse: bool = False
    """Whether rows are prepared as CSR. New rows follow the fitted ones in this."""
    levels: dict[str, list[str]] = field(default_factory=dict)
    """For Gower, the levels of each text column. The table holds their positions."""
    learned: Learned = field(default_factory=dict)
    id_column: str | None = None
    layer: str | None = None
    """Where the fitted table had its ids and, in an AnnData, its features. New ones follow it."""

    @property
    def measure(self) -> Measure:
        return measure_of(self.distance, self.params)

    @property
    def fitted(self) -> Learned:
        return self.params | self.learned

    @property
    def name(self) -> str:
        if isinstance(self.distance, str):
            return self.distance
        return getattr(self.distance, "__name__", "custom")

    @property
    def title(self) -> str:
        """The distance as a paper would name it."""
        return self.measure.title or self.name

    @property
    def phrases(self) -> tuple[str, ...]:
        return (PREPROCESSING[self.preprocess].phrase,) if self.preprocess else ()

    def raw(self, table: Any) -> Rows:
        return as_rows(table, self.sparse)

    def preprocessed(self, table: Any) -> Rows:
        return PREPROCESSING[self.preprocess].apply(self.raw(table), self.fitted)

    def prepared(self, table: Any) -> Rows:
        return self.measure.step.apply(self.preprocessed(table), self.fitted)

    def fit(self, table: Table) -> None:
        """Check the table and learn from it, in a few passes that each hold one chunk."""
        self.sparse = is_sparse(table.values) and self._keeps_zeros(table.values)
        for survey, step in self._checked_stages(table):
            self.learned |= step.fit(survey, self.fitted)
        if self.measure.uses_products and not self.sparse:
            # A median that is one of the values keeps whole numbers whole, and so ties exact.
            first = self.prepared(table.values[: min(101, 3 + TILE_CELLS // self.feature_count)])
            self.learned["centre"] = np.sort(first, axis=0)[len(first) // 2].copy()

    def _keeps_zeros(self, table: Any) -> bool:
        measure = self.measure
        if measure.dense or (self.preprocess == "standardize" and not measure.shiftless):
            return False
        if measure.step is LOG_RATIOS and not self.params.get("pseudocount"):
            return False
        # Centring rows after the sums are taken would cost digits unless most cells are zero.
        mostly_zeros = 4 * table.nnz < table.shape[0] * table.shape[1]
        return mostly_zeros or measure.step not in (CORRELATION, LOG_RATIOS)

    def check(self, table: Table) -> None:
        list(self._checked_stages(table))

    def _checked_stages(self, table: Table) -> Iterator[tuple[Survey, Step]]:
        """Each step with a survey of its input, which has passed the step's checks."""
        known = needs.finite_where_known if self.measure.gaps else needs.finite
        survey, pending = Survey(table.values, self.raw, self.sparse), [known]
        title = f"the {self.name} distance"
        if self.preprocess is not None:
            step = PREPROCESSING[self.preprocess]
            self._require(table, survey, [known, *step.needs], f'preprocess="{self.preprocess}"')
            yield survey, step
            survey, pending = Survey(table.values, self.preprocessed, self.sparse), []
            title += f' (after preprocess="{self.preprocess}")'
        self._require(table, survey, [*pending, *self.measure.step.needs], title)
        yield survey, self.measure.step

    def _require(self, table: Table, survey: Survey, wanted: list[Need], step: str) -> None:
        fitted = self.fitted

        def inspect(rows: Rows) -> tuple[int, Fault | None]:
            return rows.shape[0], next(filter(None, (need(rows, fitted) for need in wanted)), None)

        start = 0
        for height, fault in survey.map(inspect) if wanted else ():
            if fault is not None:
                column = _column(table.feature_names, fault.column)
                problem = fault.problem.format(column=column, step=step)
                raise InputError(f"Sample {named(table.given_ids, [start + fault.row])} {problem}")
            start += height


def _column(names: GivenIds, column: int | None) -> str:
    return "" if column is None else named(names, [column])

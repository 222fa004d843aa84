"""The steps of every command that fits a map: check, read, select, fit and deliver."""

from dataclasses import dataclass
from typing import Any

import mdskit as mk
from mdskit.cli.flags.drawing import Drawing
from mdskit.cli.flags.fitting import Fitting, Pairs, Scale
from mdskit.cli.flags.running import backend_at
from mdskit.cli.flags.selecting import Selecting, is_from_table
from mdskit.cli.flags.studying import Studying
from mdskit.cli.flags.writing import Writing

_READERS = {"indscal": "read_subjects", "unfold": "read_table"}


@dataclass
class Common:
    """The groups of flags that every method takes."""

    selecting: Selecting
    fitting: Fitting
    writing: Writing
    drawing: Drawing
    studying: Studying


def fit(
    method: str,
    file: str | list[str],
    reading: dict[str, Any],
    common: Common,
    own: dict[str, Any],
    scale: Scale | None = None,
    pairs: Pairs | None = None,
    sample_weights: str | None = None,
) -> None:
    """`reading` holds the reader's options, and `own` those of the method alone."""
    selecting, fitting, writing, studying = (
        common.selecting,
        common.fitting,
        common.writing,
        common.studying,
    )
    pairs = pairs or Pairs()
    files = [file] if isinstance(file, str) else file
    writing.check(common.drawing, studying, *files, selecting.metadata, pairs.init, pairs.weights)
    studying.check_tested(method not in _READERS, writing.has_report)
    with fitting.workers(), backend_at(scale.scheduler if scale else None) as backend:
        metadata = selecting.read()
        read = getattr(mk, _READERS.get(method, "read"))
        # Metadata may be about an unfolding's rows or its columns, so it must not turn that table.
        data = read(file, metadata=None if method == "unfold" else metadata, **reading)
        shown = studying.names_columns or writing.has_report or sample_weights is not None
        selecting.check_used(shown or is_from_table(data), "--groups, --arrows or a report")
        kept = selecting.select(data, metadata)
        options = {name: value for name, value in own.items() if value is not None}
        options |= fitting.options() | pairs.options(kept.left_out)
        if scale is not None:
            options |= scale.options() | {"backend": backend}
        if sample_weights is not None:
            options["sample_weights"] = _sample_weights(sample_weights, kept.data, kept.metadata)
        target = writing.target()
        wanted = studying.options(kept.metadata, None if method in _READERS else kept.data)
        m = getattr(mk, method)(kept.data, **options)
        m = m if target is None else m.aligned_to(target)
        writing.deliver(m, common.drawing, wanted, fitting.seed, kept.notes)


def _sample_weights(column: str, d: Any, metadata: Any) -> Any:
    from mdskit.studies.study import known_about

    known = known_about(d.given_ids, len(d), d, metadata, ())
    known.variable(column)  # refuses a misspelt name
    return known.columns[column]

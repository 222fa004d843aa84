"""The steps of every command that fits a map: check, read, select, fit and deliver."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import mdskit as mk
from mdskit.cli.flags.declaring import refuse
from mdskit.cli.flags.drawing import Drawing
from mdskit.cli.flags.features import refuse_idle_taxonomy, refuse_several_distances
from mdskit.cli.flags.fitting import Fitting, MethodFlags, Scale
from mdskit.cli.flags.running import backend_at
from mdskit.cli.flags.selecting import Selecting, Selection, is_from_table
from mdskit.cli.flags.studying import Studying, columns
from mdskit.cli.flags.writing import Fitted, Writing
from mdskit.cli.named_columns import (
    check_categorical,
    named_columns,
    require_drawable,
    with_all_levels,
)
from mdskit.errors import concerning

_WITHOUT_MATRIX = ("indscal", "unfold")
"""Methods whose input is not one matrix of distances."""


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
    *groups: MethodFlags,
    scale: Scale | None = None,
    **own: Any,
) -> None:
    """`reading` holds the reader's options. The method's own come from `groups` and `own`."""
    fitting, writing, drawing = common.fitting, common.writing, common.drawing
    several, has_matrix = isinstance(reading.get("distance"), list), method not in _WITHOUT_MATRIX
    _check(file, reading, common, groups, has_matrix)
    if not (common.studying.names_columns or method == "dbrda"):
        refuse(writing, "tests", needs="--groups, --formula or --arrows")
    own = {name: value for name, value in own.items() if value is not None} | fitting.options()
    with fitting.workers(), backend_at(scale.scheduler if scale else None) as backend:
        if scale is not None:
            own |= scale.options() | {"backend": backend}
        needed = [name for group in groups for name in group.columns]
        selections, target, fits = (
            _read(method, file, reading, common, needed),
            writing.target(),
            [],
        )
        for kept in selections:
            with concerning(kept.data.name) if several else nullcontext():
                options = {k: v for group in groups for k, v in group.options(kept).items()}
                wanted = common.studying.options(kept.metadata, kept.data if has_matrix else None)
                if has_matrix:
                    require_drawable(drawing, kept)
                m = getattr(mk, method)(kept.data, **own, **options)
            fits.append(Fitted(m if target is None else m.aligned_to(target), wanted, kept.notes))
        if several:
            writing.compare(fits, drawing, fitting.seed)
        else:
            writing.deliver(fits[0].m, drawing, fits[0].wanted, fitting.seed, fits[0].notes)


def _check(
    file: str | list[str],
    reading: dict[str, Any],
    common: Common,
    groups: tuple[MethodFlags, ...],
    has_matrix: bool,
) -> None:
    """Refuse what can be refused before anything is read."""
    writing, drawing, studying = common.writing, common.drawing, common.studying
    inputs = [*([file] if isinstance(file, str) else file), common.selecting.metadata]
    inputs += [reading.get("tree"), reading.get("taxonomy")]
    writing.check(drawing, studying, *inputs, *(own for group in groups for own in group.files))
    if not studying.species:
        refuse_idle_taxonomy(reading, needs="--rank or --species")
    if not has_matrix:
        refuse_several_distances(reading)
    elif isinstance(reading.get("distance"), list):
        writing.check_several()
    shows_columns = writing.has_report or drawing.names_columns
    studying.check_tested(has_matrix, shows_columns or any(g.takes_categories for g in groups))
    if not (writing.has_report or any(g.takes_categories and not g.columns for g in groups)):
        check_categorical(drawing, studying, *(name for g in groups for name in g.columns))


def _read(
    method: str, file: Any, reading: dict[str, Any], common: Common, needed: list[str]
) -> list[Selection]:
    """The chosen samples, under each distance. `needed` are the columns that the method uses."""
    selecting, drawing, studying = common.selecting, common.drawing, common.studying
    metadata, seed = selecting.read(), common.fitting.seed
    reading = selecting.setting_aside(reading, *needed, *named_columns(drawing, studying))
    if method == "indscal":
        selections = [selecting.read_subjects(file, reading, metadata, seed)]
    elif method == "unfold":
        # Metadata may be about its rows or its columns, so it must not turn the table.
        selections = [selecting.select(mk.read_table(file, **reading), metadata)]
    else:
        selections = selecting.read_each(file, reading, metadata, seed)
    used = needed or studying.names_columns or drawing.names_columns or common.writing.has_report
    needs = "--groups, --color, --arrows or a report"
    selecting.check_used(bool(used) or is_from_table(selections[0].data), needs)

    for kept in selections:
        kept.categorical = columns(studying.categorical, kept.metadata, kept.data)
        coloured = filter(None, [studying.groups, drawing.color, drawing.shape])
        drawn = {name: name in kept.categorical for name in coloured}
        kept.metadata = with_all_levels(kept.metadata, metadata, drawn)
        if method not in _WITHOUT_MATRIX:
            kept.data.metadata = with_all_levels(kept.data.metadata, kept.own_metadata, drawn)
    return selections

"""The steps of every command that fits a map: check, read, select, fit and deliver."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import mdskit as mk
from mdskit.cli.flags.drawing import Drawing
from mdskit.cli.flags.features import refuse_idle_taxonomy
from mdskit.cli.flags.fitting import Fitting, Pairs, Scale
from mdskit.cli.flags.restricting import Restricting
from mdskit.cli.flags.running import backend_at
from mdskit.cli.flags.selecting import Selecting, Selection, is_from_table
from mdskit.cli.flags.studying import Studying, columns
from mdskit.cli.flags.writing import Fitted, Writing
from mdskit.cli.named_columns import named_columns, require_drawable, with_all_levels
from mdskit.errors import InputError, concerning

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
    own: dict[str, Any] | Callable[[Any, Any], dict[str, Any]],
    scale: Scale | None = None,
    pairs: Pairs | None = None,
    sample_weights: str | None = None,
    about: Iterable[str] = (),
    restricting: Restricting | None = None,
) -> None:
    """`reading` holds the reader's options, and `own` those of the method alone.

    `own` may be a function of the data and its metadata, whose columns `about` then names.
    """
    fitting, writing, drawing = common.fitting, common.writing, common.drawing
    pairs, files = pairs or Pairs(), [file] if isinstance(file, str) else file
    inputs = [*files, common.selecting.metadata, pairs.init, pairs.weights]
    restricting = restricting or Restricting()
    inputs += [*restricting.files, reading.get("tree"), reading.get("taxonomy")]
    writing.check(drawing, common.studying, *inputs)
    if not common.studying.species:
        refuse_idle_taxonomy(reading, needs="--rank or --species")
    if several := isinstance(reading.get("distance"), list):
        if method in _WITHOUT_MATRIX:
            raise InputError("This command takes one --distance. Give it once.")
        writing.check_several()
    common.studying.check_tested(
        method not in _WITHOUT_MATRIX,
        writing.has_report or drawing.names_columns or restricting.axes_from is not None,
    )
    with fitting.workers(), backend_at(scale.scheduler if scale else None) as backend:
        about = [*about, *restricting.columns, *filter(None, [sample_weights])]
        selections = _read(method, file, reading, common, about, used=callable(own) or bool(about))
        target, fits = writing.target(), []
        for kept in selections:
            with concerning(kept.data.name) if several else nullcontext():
                options = own(kept.data, kept.metadata) if callable(own) else own
                options = {name: value for name, value in options.items() if value is not None}
                options |= fitting.options() | pairs.options(kept.left_out)
                categorical = columns(common.studying.categorical, kept.metadata, kept.data)
                options |= restricting.options(kept, categorical)
                if scale is not None:
                    options |= scale.options() | {"backend": backend}
                if sample_weights is not None:
                    options["sample_weights"] = _sample_weights(sample_weights, kept)
                d = None if method in _WITHOUT_MATRIX else kept.data
                wanted = common.studying.options(kept.metadata, d)
                if d is not None:
                    require_drawable(drawing, d, wanted)
                m = getattr(mk, method)(kept.data, **options)
            fits.append(Fitted(m if target is None else m.aligned_to(target), wanted, kept.notes))
        if several:
            writing.compare(fits, drawing, fitting.seed)
        else:
            writing.deliver(fits[0].m, drawing, fits[0].wanted, fitting.seed, fits[0].notes)


def _read(
    method: str, file: Any, reading: dict[str, Any], common: Common, about: list[str], used: bool
) -> list[Selection]:
    """The chosen samples, under each distance. `used` says that the method needs metadata."""
    selecting, drawing, studying = common.selecting, common.drawing, common.studying
    metadata, seed = selecting.read(), common.fitting.seed
    if about := about + named_columns(drawing, studying, selecting.where):
        reading = reading | {"about": about}
    if method == "indscal":
        selections = [selecting.read_subjects(file, reading, metadata, seed)]
    elif method == "unfold":
        # Metadata may be about its rows or its columns, so it must not turn the table.
        selections = [selecting.select(mk.read_table(file, **reading), metadata)]
    else:
        selections = selecting.read_each(file, reading, metadata, seed)
    used |= studying.names_columns or drawing.names_columns or common.writing.has_report
    needs = "--groups, --color, --arrows or a report"
    selecting.check_used(used or is_from_table(selections[0].data), needs)

    numbered = ",".join(studying.categorical or ()).split(",")
    drawn = {
        name: name in numbered for name in (studying.groups, drawing.color, drawing.shape) if name
    }
    for kept in selections:
        kept.metadata = with_all_levels(kept.metadata, metadata, drawn)
        if method not in _WITHOUT_MATRIX:
            kept.data.metadata = with_all_levels(kept.data.metadata, kept.own_metadata, drawn)
    return selections


def _sample_weights(column: str, kept: Selection) -> Any:
    from mdskit.stats.arguments import known_about

    known = known_about(kept.data.given_ids, len(kept.data), kept.data, kept.metadata, ())
    return known.column(column)

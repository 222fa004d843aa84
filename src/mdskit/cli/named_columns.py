"""The columns of metadata that a command's flags name."""

import re
from contextlib import suppress
from typing import Any

from mdskit.cli.flags.declaring import changed
from mdskit.cli.flags.drawing import Drawing
from mdskit.cli.flags.selecting import Selection
from mdskit.cli.flags.studying import Studying
from mdskit.errors import InputError

_DESCRIBING = ("groups", "strata", "subject", "covariates", "categorical")
"""Not --arrows or --columns, which may name a feature without taking it out of the table."""


def named_columns(drawing: Drawing, studying: Studying, where: list[str] | None) -> list[str]:
    """Such a column of a table is about the samples, and is no feature. Spare names do no harm."""
    flags = changed(studying)
    texts = [*drawing.shown_columns(), *(drawing.paths or ())]
    for value in (flags[name] for name in _DESCRIBING if name in flags):
        texts += [value] if isinstance(value, str) else value
    texts += [re.split("!=|[=<>]", condition)[0].strip() for condition in where or ()]
    texts += formula_words(flags.get("formula"))
    return list(dict.fromkeys(name for text in texts for name in (text, *text.split(","))))


def formula_words(*formulas: str | None) -> list[str]:
    words = re.findall(r"`[^`]+`|[^\W\d][\w.]*", " ".join(filter(None, formulas)))
    return [word.strip("`") for word in words]


def require_drawable(drawing: Drawing, kept: Selection) -> None:
    """A misspelt column should not cost a whole fit."""
    if not drawing.shown_columns():
        return
    from mdskit.results.neighborhoods import MEASURES

    known = kept.known()
    for name in drawing.shown_columns(known.columns):
        if name not in MEASURES or name not in (drawing.color, drawing.size):
            known.variable(name, as_written=True)


def with_all_levels(kept: Any, whole: Any, names: dict[str, bool]) -> Any:
    """Some rows of metadata, whose groups keep the colours that they have in the `whole`.

    `names` are the columns that are drawn, and whether their numbers name groups.
    """
    if whole is None or kept is None or len(kept) == len(whole):
        return kept
    import pandas as pd

    from mdskit.samples.variables import variable_of

    kept = kept.copy()
    for name in names.keys() & set(whole.columns):
        with suppress(InputError):  # the study will say so, if it concerns the rows that are kept
            if (found := variable_of(whole[name], names[name])).levels:
                ordered = whole[name].dtype.kind in "iufM"
                values = pd.Categorical.from_codes(found.values, pd.Index(found.levels), ordered)
                kept[name] = pd.Series(values, whole.index).loc[kept.index]
    return kept

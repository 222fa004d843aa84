"""Flags that say how a file is laid out, and what its numbers mean."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import typer

from mdskit.cli.flags.declaring import changed, flag, number_or_word
from mdskit.io.formats import FORMATS

_flag = partial(flag, panel="Input")

File = Annotated[
    str,
    typer.Argument(
        metavar="FILE",
        help="A matrix, a list of pairs or a table of features. - is standard input.",
    ),
]


@dataclass
class Layout:
    """For any file. These are options of `mk.read_table` too."""

    format: Annotated[
        str | None, _flag(f"Overrides the guess: {', '.join(FORMATS)}.", value="NAME")
    ] = None
    samples: Annotated[
        str | None, _flag("Where a table has its samples.", value="rows|columns")
    ] = None
    layer: Annotated[
        str | None, _flag("For .h5ad: a layer or an obsm entry, in place of X.", value="NAME")
    ] = None

    def options(self) -> dict[str, Any]:
        return changed(self)


@dataclass
class Reading(Layout):
    """For a file that may hold distances."""

    similarity: Annotated[
        str | None, _flag("Convert similarities by this rule.", value="linear|sqrt|log")
    ] = None
    top: Annotated[float | None, _flag("The similarity of identical samples.")] = None
    symmetrize: Annotated[
        bool, _flag("Average the two halves, and zero the diagonal.", "--symmetrize")
    ] = False
    fill: Annotated[str | None, _flag("A distance for missing pairs.", value="NUMBER|none")] = None

    def options(self) -> dict[str, Any]:
        options = super().options()
        if self.fill is not None:
            options["fill"] = number_or_word(self.fill, float)
        return options

"""Flags that turn a table of features into distances."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from mdskit.cli.flags.declaring import changed, flag

_flag = partial(flag, panel="Distances from a table")


@dataclass
class Measuring:
    distance: Annotated[
        str | None,
        _flag(
            "euclidean (default), braycurtis, jaccard, hellinger, aitchison, gower, cosine, "
            "great-circle and more.",
            value="NAME",
        ),
    ] = None
    preprocess: Annotated[
        str | None, _flag("standardize, proportions, sqrt or wisconsin.", value="NAME")
    ] = None
    p: Annotated[float | None, _flag("Minkowski's power.", "--p")] = None
    pseudocount: Annotated[float | None, _flag("Added to every count under Aitchison.")] = None

    def options(self) -> dict[str, Any]:
        return changed(self)

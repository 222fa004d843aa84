"""The commands that fit a map, each with its own flags."""

from typing import Annotated, Any

import typer

from mdskit.cli.fit_steps import Common, fit
from mdskit.cli.flags.declaring import flag
from mdskit.cli.flags.features import Measuring
from mdskit.cli.flags.fitting import Level, Pairs, Scale, Search, Ties
from mdskit.cli.flags.reading import File, Layout, Reading
from mdskit.cli.flags.restricting import Restricting
from mdskit.errors import InputError


def classical(
    file: File,
    reading: Reading,
    measuring: Measuring,
    common: Common,
    scale: Scale,
    correction: Annotated[
        str | None, flag("Remove negative eigenvalues.", value="lingoes|cailliez")
    ] = None,
    sample_weights: Annotated[
        str | None, flag("Weigh samples by this column of the metadata.", value="COLUMN")
    ] = None,
) -> None:
    """Classical scaling, or PCoA: exact axes, each with its share explained. Also: pcoa."""
    options = reading.options() | measuring.options()
    own = {"correction": correction}
    fit("classical", file, options, common, own, scale, sample_weights=sample_weights)


def metric(
    file: File,
    reading: Reading,
    measuring: Measuring,
    common: Common,
    scale: Scale,
    pairs: Pairs,
    search: Search,
    restricting: Restricting,
    level: Annotated[
        str, flag("What may be done to the dissimilarities first.", value="ratio|interval|spline")
    ] = "ratio",
) -> None:
    """Metric scaling: the map whose distances are closest to the input's."""
    own = {"level": level, **search.options()}
    options = reading.options() | measuring.options()
    fit("metric", file, options, common, own, scale, pairs, restricting=restricting)


def nonmetric(
    file: File,
    reading: Reading,
    measuring: Measuring,
    common: Common,
    scale: Scale,
    pairs: Pairs,
    search: Search,
    restricting: Restricting,
    ties: Ties = "primary",
) -> None:
    """Non-metric scaling: the map that best keeps the distances' order. Also: nmds."""
    own = {"ties": ties, **search.options()}
    options = reading.options() | measuring.options()
    fit("nonmetric", file, options, common, own, scale, pairs, restricting=restricting)


def isomap(
    file: File,
    reading: Reading,
    measuring: Measuring,
    common: Common,
    scale: Scale,
    neighbors: Annotated[
        int | None, flag("Each sample's nearest neighbours. 10 by default.")
    ] = None,
    radius: Annotated[float | None, flag("Or take all within this distance as neighbours.")] = None,
) -> None:
    """Isomap: unroll a curved surface, by distances along it."""
    own = {"neighbors": neighbors, "radius": radius}
    fit("isomap", file, reading.options() | measuring.options(), common, own, scale)


def indscal(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...",
            help="A matrix for each subject, or one table of subject, id, id and value.",
        ),
    ],
    reading: Reading,
    measuring: Measuring,
    common: Common,
    search: Search,
    model: Annotated[
        str, flag("How subjects differ.", value="indscal|idioscal|identity")
    ] = "indscal",
    level: Level = "ratio",
    ties: Ties = "primary",
) -> None:
    """Several judges: one shared map, with each judge's weights on its axes."""
    own = {"model": model, **_level_options(level, ties), **search.options()}
    fit("indscal", files, reading.options() | measuring.options(), common, own)


def unfold(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A table of people by items.")],
    layout: Layout,
    common: Common,
    search: Search,
    level: Level = "ratio",
    by_row: Annotated[bool, flag("Give each row its own transform.", "--by-row")] = False,
    higher_is_closer: Annotated[
        bool, flag("For ratings, rather than ranks.", "--higher-is-closer")
    ] = False,
    ties: Ties = "primary",
) -> None:
    """Preferences: people and the items that they rank or rate, in one map."""
    own = {"by_row": by_row, "higher_is_closer": higher_is_closer, **_level_options(level, ties)}
    fit("unfold", file, layout.options(), common, own | search.options())


def _level_options(level: str, ties: str) -> dict[str, Any]:
    if ties == "secondary" and level != "ordinal":
        raise InputError("--ties would have no effect. It needs --level ordinal.")
    return {"level": level, "ties": ties}

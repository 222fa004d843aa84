"""The commands that fit a map, each with its own flags."""

from typing import Annotated, Any

import typer

from mdskit.cli.fit_steps import Common, fit
from mdskit.cli.flags.declaring import flag
from mdskit.cli.flags.features import Measuring
from mdskit.cli.flags.fitting import Level, Pairs, SampleWeights, Scale, Search, Ties
from mdskit.cli.flags.reading import File, Layout, Reading
from mdskit.cli.flags.restricting import Restricting


def classical(
    file: File,
    reading: Reading,
    measuring: Measuring,
    common: Common,
    scale: Scale,
    weighing: SampleWeights,
    correction: Annotated[
        str | None, flag("Remove negative eigenvalues.", value="lingoes|cailliez")
    ] = None,
) -> None:
    """Classical scaling, or PCoA: exact axes, each with its share explained. Also: pcoa."""
    options = reading.options() | measuring.options()
    fit("classical", file, options, common, weighing, scale=scale, correction=correction)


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
    options = reading.options() | measuring.options()
    fit("metric", file, options, common, pairs, search, restricting, scale=scale, level=level)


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
    options = reading.options() | measuring.options()
    fit("nonmetric", file, options, common, pairs, search, restricting, scale=scale, ties=ties)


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
    options = reading.options() | measuring.options()
    fit("isomap", file, options, common, scale=scale, neighbors=neighbors, radius=radius)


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
    options = reading.options() | measuring.options()
    fit("indscal", files, options, common, search, model=model, level=level, ties=ties)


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
    own: dict[str, Any] = {"by_row": by_row, "higher_is_closer": higher_is_closer}
    fit("unfold", file, layout.options(), common, search, level=level, ties=ties, **own)

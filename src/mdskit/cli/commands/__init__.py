"""The list of commands. Each imports numerical code only once it runs."""

from collections.abc import Callable
from typing import Annotated

import typer

from mdskit import __version__
from mdskit.cli.commands import assess, distances, fits, inspect, mantel, models, place, scree, show
from mdskit.cli.parsing import Command, Program, grouped

app = typer.Typer(
    cls=Program,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Example: mdskit metric cities.csv -o cities.png -o coords.csv",
)


def _add(function: Callable[..., None], *aliases: str) -> None:
    app.command(cls=Command)(grouped(function))
    for alias in aliases:
        app.command(alias, cls=Command, hidden=True)(grouped(function))


_add(fits.classical, "pcoa")
_add(fits.metric)
_add(fits.nonmetric, "nmds")
_add(fits.isomap)
_add(fits.indscal)
_add(fits.unfold)
_add(models.dbrda)
_add(models.varpart)
_add(mantel.mantel)
_add(place.place)
_add(show.show)
_add(assess.assess)
_add(scree.scree)
_add(distances.distances)
_add(inspect.inspect)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"mdskit {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Multidimensional scaling: turn distances between things into a map."""

"""The commands and their own flags. The work is in `running`, which is imported when one runs."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from mdskit import __version__
from mdskit.cli.options import (
    Drawing,
    Fitting,
    Format,
    Pairs,
    Progress,
    Reading,
    Samples,
    Scale,
    Scheduler,
    Search,
    Studying,
    Threads,
    Writing,
    flag,
    grouped,
    outputs,
)

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Example: mdskit metric cities.csv -o cities.png -o coords.csv",
)

File = Annotated[
    str,
    typer.Argument(
        metavar="FILE",
        help="A matrix, a list of pairs or a table of features. - is standard input.",
    ),
]
SavedMap = Annotated[Path, typer.Argument(metavar="MAP.npz", help="A map that was saved with -o.")]
Ties = Annotated[
    str,
    flag("Whether tied dissimilarities may get different distances.", value="primary|secondary"),
]
Level = Annotated[str, flag("What the numbers mean.", value="ratio|interval|ordinal")]


def command(*aliases: str) -> Callable[[Callable[..., None]], None]:
    def register(function: Callable[..., None]) -> None:
        app.command()(grouped(function))
        for alias in aliases:
            app.command(alias, hidden=True)(grouped(function))

    return register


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


@command("pcoa")
def classical(
    file: File,
    reading: Reading,
    fitting: Fitting,
    writing: Writing,
    studying: Studying,
    scale: Scale,
    correction: Annotated[
        str | None, flag("Remove negative eigenvalues.", value="lingoes|cailliez")
    ] = None,
    sample_weights: Annotated[
        str | None, flag("Weigh samples by this column of the metadata.", value="COLUMN")
    ] = None,
) -> None:
    """Classical scaling, or PCoA: exact axes, each with its share explained. Also: pcoa."""
    from mdskit.cli import running

    own = {"correction": correction, "sample_weights": sample_weights, **asdict(scale)}
    running.fit("classical", file, reading, fitting, writing, studying, own)


@command()
def metric(
    file: File,
    reading: Reading,
    fitting: Fitting,
    writing: Writing,
    studying: Studying,
    scale: Scale,
    pairs: Pairs,
    search: Search,
    level: Annotated[
        str, flag("What may be done to the dissimilarities first.", value="ratio|interval|spline")
    ] = "ratio",
) -> None:
    """Metric scaling: the map whose distances are closest to the input's."""
    from mdskit.cli import running

    own = {"level": level, **asdict(scale), **asdict(pairs), **asdict(search)}
    running.fit("metric", file, reading, fitting, writing, studying, own)


@command("nmds")
def nonmetric(
    file: File,
    reading: Reading,
    fitting: Fitting,
    writing: Writing,
    studying: Studying,
    scale: Scale,
    pairs: Pairs,
    search: Search,
    ties: Ties = "primary",
) -> None:
    """Non-metric scaling: the map that best keeps the distances' order. Also: nmds."""
    from mdskit.cli import running

    own = {"ties": ties, **asdict(scale), **asdict(pairs), **asdict(search)}
    running.fit("nonmetric", file, reading, fitting, writing, studying, own)


@command()
def isomap(
    file: File,
    reading: Reading,
    fitting: Fitting,
    writing: Writing,
    studying: Studying,
    scale: Scale,
    neighbors: Annotated[
        int | None, flag("Each sample's nearest neighbours. 10 by default.")
    ] = None,
    radius: Annotated[float | None, flag("Or take all within this distance as neighbours.")] = None,
) -> None:
    """Isomap: unroll a curved surface, by distances along it."""
    from mdskit.cli import running

    own = {"neighbors": neighbors, "radius": radius, **asdict(scale)}
    running.fit("isomap", file, reading, fitting, writing, studying, own)


@command()
def indscal(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...",
            help="A matrix for each subject, or one table of subject, id, id and value.",
        ),
    ],
    reading: Reading,
    fitting: Fitting,
    writing: Writing,
    studying: Studying,
    search: Search,
    model: Annotated[
        str, flag("How subjects differ.", value="indscal|idioscal|identity")
    ] = "indscal",
    level: Level = "ratio",
    ties: Ties = "primary",
) -> None:
    """Several judges: one shared map, with each judge's weights on its axes."""
    from mdskit.cli import running

    own = {"model": model, "level": level, "ties": ties, **asdict(search)}
    running.fit("indscal", files, reading, fitting, writing, studying, own)


@command()
def unfold(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A table of people by items.")],
    fitting: Fitting,
    writing: Writing,
    studying: Studying,
    search: Search,
    level: Level = "ratio",
    by_row: Annotated[bool, flag("Give each row its own transform.", "--by-row")] = False,
    higher_is_closer: Annotated[
        bool, flag("For ratings, rather than ranks.", "--higher-is-closer")
    ] = False,
    ties: Ties = "primary",
    samples: Samples = None,
    format: Format = None,
) -> None:
    """Preferences: people and the items that they rank or rate, in one map."""
    from mdskit.cli import running

    own = {
        "level": level,
        "by_row": by_row,
        "higher_is_closer": higher_is_closer,
        "ties": ties,
        **asdict(search),
    }
    running.fit(
        "unfold", file, Reading(samples=samples, format=format), fitting, writing, studying, own
    )


@command()
def place(
    saved: SavedMap,
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE",
            help="The new samples' features, or their distances to the fitted samples.",
        ),
    ],
    output: Annotated[
        list[Path] | None,
        outputs("Coordinates (.csv .tsv .xlsx .parquet) or a figure (.png .svg .pdf)."),
    ] = None,
    values: Annotated[
        str | None,
        flag(
            "What the file holds, for a map made from similarities.",
            panel="Input",
            value="similarities|distances",
        ),
    ] = None,
    samples: Samples = None,
    format: Format = None,
    threads: Threads = None,
    progress: Progress = None,
    scheduler: Scheduler = None,
    *,
    drawing: Drawing,
    studying: Studying,
) -> None:
    """Put new samples on a saved map, without changing it."""
    from mdskit.cli import placing, running
    from mdskit.compute.threads import workers

    with workers(threads, progress), running.backend_at(scheduler) as backend:
        new = placing.NewFile(file, values, samples, format)
        placing.place_file(saved, new, output or [], drawing, studying, backend)


@command()
def show(saved: SavedMap, writing: Writing, studying: Studying) -> None:
    """Summarise, draw or export a saved map."""
    from mdskit.cli import running

    running.show(saved, writing, studying)


@command()
def scree(
    file: File,
    reading: Reading,
    method: Annotated[
        str, flag("Which method to try.", value="classical|metric|nonmetric|isomap")
    ] = "metric",
    max_dims: Annotated[int, flag("The most dimensions to try.")] = 6,
    output: Annotated[
        list[Path] | None,
        outputs("A table (.csv .tsv .xlsx .parquet) or a figure (.png .svg .pdf)."),
    ] = None,
    seed: Annotated[int, flag("For random starts.", panel="Running")] = 0,
    threads: Threads = None,
    progress: Progress = None,
) -> None:
    """Stress by number of dimensions, for choosing how many to keep."""
    from mdskit.cli import running
    from mdskit.compute.threads import workers

    with workers(threads, progress):
        running.scree(file, reading, method, max_dims, seed, output or [])


@command()
def distances(
    file: File,
    reading: Reading,
    output: Annotated[
        list[Path] | None, outputs("The square matrix (.csv .tsv .txt .xlsx .parquet .npy).")
    ] = None,
    threads: Threads = None,
    progress: Progress = None,
) -> None:
    """Write the distance matrix itself."""
    from mdskit.cli import running
    from mdskit.compute.threads import workers

    with workers(threads, progress):
        running.write_distances(file, reading, output or [])

"""Flags that several commands share, in groups that are each one section of `--help`."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from mdskit.io.formats import FORMATS


def flag(help: str, *names: str, panel: str = "Method", value: str | None = None) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, metavar=value)


_input = functools.partial(flag, panel="Input")
_output = functools.partial(flag, panel="Output")
_group = functools.partial(flag, panel="Groups and tests")
_run = functools.partial(flag, panel="Running")

Format = Annotated[str | None, _input(f"Overrides the guess: {', '.join(FORMATS)}.", value="NAME")]
Samples = Annotated[str | None, _input("Where a table has its samples.", value="rows|columns")]
Threads = Annotated[int | None, _run("All cores by default. It never changes a result.")]
Progress = Annotated[bool | None, _run("Progress bars. By default, in a terminal.")]
Scheduler = Annotated[str | None, _run("Run the passes on this Dask cluster.", value="ADDRESS")]


def outputs(help: str) -> Any:
    return _output(
        f"{help} May be repeated. Without it, CSV goes to standard output.",
        "--output",
        "-o",
        value="PATH",
    )


@dataclass
class Reading:
    distance: Annotated[
        str | None,
        _input(
            "For a table of features: euclidean (default), braycurtis, jaccard, hellinger, "
            "aitchison, gower, cosine, great-circle and more.",
            value="NAME",
        ),
    ] = None
    samples: Samples = None
    preprocess: Annotated[
        str | None,
        _input("For a table: standardize, proportions, sqrt or wisconsin.", value="NAME"),
    ] = None
    p: Annotated[float | None, _input("Minkowski's power.", "--p")] = None
    pseudocount: Annotated[float | None, _input("Added to every count under Aitchison.")] = None
    similarity: Annotated[
        str | None, _input("Convert similarities by this rule.", value="linear|sqrt|log")
    ] = None
    top: Annotated[float | None, _input("The similarity of identical samples.")] = None
    symmetrize: Annotated[
        bool, _input("Average the two halves, and zero the diagonal.", "--symmetrize")
    ] = False
    fill: Annotated[str | None, _input("A distance for missing pairs.", value="NUMBER|none")] = None
    format: Format = None


@dataclass
class Fitting:
    dims: Annotated[int, flag("Dimensions of the map.")] = 2
    seed: Annotated[int, _run("For random starts and permutations.")] = 0
    threads: Threads = None
    progress: Progress = None


@dataclass
class Scale:
    landmarks: Annotated[
        str,
        _run("auto is exact up to 10,000 samples; none is always exact.", value="auto|none|COUNT"),
    ] = "auto"
    scheduler: Scheduler = None


@dataclass
class Search:
    starts: Annotated[
        int | None, flag("How many starts. By default, set by the number of samples.")
    ] = None
    max_iter: Annotated[int | None, flag("The most iterations of a start.")] = None
    tol: Annotated[float | None, flag("Stop when an iteration gains less than this share.")] = None


@dataclass
class Pairs:
    weights: Annotated[
        str | None,
        flag("A matrix of weights, or sammon for 1 / dissimilarity.", value="FILE|sammon"),
    ] = None
    init: Annotated[
        Path | None, flag("Start from this map, and keep its orientation.", value="FILE")
    ] = None


@dataclass
class Drawing:
    axes: Annotated[
        str | None, _output("Which axes a figure shows, such as 1,3.", value="LIST")
    ] = None
    labels: Annotated[bool | None, _output("Name the points. By default, if they are few.")] = None
    title: Annotated[str | None, _output("A title for figures and the report.", value="TEXT")] = (
        None
    )


@dataclass
class Writing(Drawing):
    output: Annotated[
        list[Path] | None,
        outputs(
            "Coordinates (.csv .tsv .xlsx .parquet), figure (.png .svg .pdf), report (.html), "
            ".json, QIIME 2 (.txt), PLINK (.mds) or the fitted map (.npz)."
        ),
    ] = None
    kind: Annotated[
        str, _output("What a figure shows: map, shepard, scree, stress or subjects.", value="KIND")
    ] = "map"
    align_to: Annotated[
        Path | None,
        _output("Turn the map onto an earlier one, or onto known coordinates.", value="FILE"),
    ] = None


@dataclass
class Studying:
    metadata: Annotated[
        Path | None, _group("A table about the samples, joined by id.", value="FILE")
    ] = None
    groups: Annotated[
        str | None, _group("Colour by this column, and test it by PERMANOVA.", value="COLUMN")
    ] = None
    strata: Annotated[
        str | None, _group("Permute only within this column's levels.", value="COLUMN")
    ] = None
    covariates: Annotated[
        list[str] | None, _group("Allow for these in the test.", value="COLUMNS")
    ] = None
    arrows: Annotated[
        list[str] | None, _group("Fit these to the map, and draw them.", value="COLUMNS")
    ] = None
    categorical: Annotated[
        list[str] | None, _group("Columns whose numbers name groups.", value="COLUMNS")
    ] = None
    species: Annotated[
        bool, _group("Draw a table's features as weighted averages.", "--species")
    ] = False
    ellipse: Annotated[str, _group("Each group's outline.", value="data|mean|hull|none")] = "data"
    ellipse_level: Annotated[float, _group("The ellipses' coverage.")] = 0.95
    permutations: Annotated[int, _group("For each test.")] = 999


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer a group's fields in place of the group, and hand them back to `command` as one."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @functools.wraps(command)
    def run(**flags: Any) -> None:
        made = {name: groups[name](*map(flags.pop, names)) for name, names in fields.items()}
        command(**flags, **made)

    spread = [each for name, p in own.items() for each in fields.get(name, {name: p}).values()]
    run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in spread])  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in spread}
    return run

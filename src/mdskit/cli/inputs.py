"""Turning the command's flags and files into the library's arguments."""

from dataclasses import asdict
from typing import Any

from mdskit.cli.options import Drawing, Reading, Studying, Writing
from mdskit.errors import InputError, listing
from mdskit.io.read import read_weights
from mdskit.io.read_coordinates import read_coordinates
from mdskit.pairs.distances import Distances
from mdskit.pairs.sources.features import Features
from mdskit.samples.table import Table


def reading_options(reading: Reading) -> dict[str, Any]:
    options = {name: value for name, value in asdict(reading).items() if value is not None}
    if "fill" in options:
        options["fill"] = _number_or(options["fill"], float)
    if not reading.symmetrize:
        del options["symmetrize"]
    return options


def _number_or(text: str, kind: type) -> Any:
    """Words are left for the library to accept or refuse."""
    try:
        return kind(text)
    except ValueError:
        return text.lower()


def method_options(flags: dict[str, Any], metadata: Any) -> dict[str, Any]:
    """A flag that was not given leaves the library's default."""
    options = {name: value for name, value in flags.items() if value is not None}
    if "landmarks" in options:
        count = _number_or(options["landmarks"], int)
        options["landmarks"] = None if count == "none" else count
    if "init" in options:
        options["init"] = read_coordinates(options["init"])
    if options.get("weights", "sammon") != "sammon":
        options["weights"] = read_weights(options["weights"])
    if column := options.get("sample_weights"):
        if metadata is None or column not in metadata:
            raise InputError(
                f"--sample-weights needs --metadata with a column {listing([column])}."
            )
        options["sample_weights"] = metadata[column]
    return options


def study_options(studying: Studying, metadata: Any, d: Distances | None) -> dict[str, Any]:
    """Nothing, unless a flag asks for it, because a study is slow to import."""
    if studying == Studying():
        return {}
    known = {
        *getattr(metadata, "columns", ()),
        *getattr(getattr(d, "metadata", None), "columns", ()),
    }

    def columns(given: list[str] | None) -> list[str]:
        return [
            name for text in given or [] for name in ([text] if text in known else text.split(","))
        ]

    return {
        "metadata": metadata,
        "groups": studying.groups,
        "strata": studying.strata,
        "covariates": columns(studying.covariates),
        "arrows": columns(studying.arrows),
        "categorical": columns(studying.categorical),
        "species": _own_table(d) if studying.species else None,
        "ellipse": studying.ellipse,
        "level": studying.ellipse_level,
        "permutations": studying.permutations,
    }


def _own_table(d: Distances | None) -> Table:
    if d is None or not isinstance(d.source, Features):
        raise InputError("--species needs a table of features as the input, not distances.")
    return Table(d.source.table, d.given_ids, d.source.feature_names)


def drawing_options(writing: Drawing) -> dict[str, Any]:
    options: dict[str, Any] = {"labels": writing.labels, "title": writing.title}
    if writing.axes is not None:
        options["axes"] = [_number_or(axis, int) for axis in writing.axes.split(",")]
    if isinstance(writing, Writing) and writing.kind != "map":
        options["kind"] = writing.kind
    return {name: value for name, value in options.items() if value is not None}

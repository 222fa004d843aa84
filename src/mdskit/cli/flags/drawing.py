"""Flags that say how figures look."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from mdskit.cli.flags.declaring import changed, column_names, flag, number_or_word

_flag = partial(flag, panel="Figures and the report")
_column = partial(_flag, value="COLUMN")


@dataclass
class Drawing:
    color: Annotated[str | None, _column("Colour by this column, with no test.")] = None
    shape: Annotated[str | None, _column("Give each of its values a shape.")] = None
    size: Annotated[str | None, _column("Size the points by it.")] = None
    palette: Annotated[
        str | None,
        _flag(
            "A colormap such as Dark2, or teal,orange, or clay=teal,peat=orange.", value="COLOURS"
        ),
    ] = None
    paths: Annotated[
        list[str] | None, _flag("Join the samples that agree in these.", value="COLUMNS")
    ] = None
    order: Annotated[str | None, _column("The numbers or dates that paths follow.")] = None
    axes: Annotated[str | None, _flag("Which axes to show, such as 1,3.", value="LIST")] = None
    labels: Annotated[
        bool | None, _flag("Name the points. By default, if they are few and have no groups.")
    ] = None
    title: Annotated[str | None, _flag("A title for figures and the report.", value="TEXT")] = None
    legend: Annotated[bool, _flag("Show a figure's legend.")] = True
    caption: Annotated[bool, _flag("Show the fit and the tests above a figure.")] = True
    figsize: Annotated[
        str | None, _flag("Such as 85mm, 180x120mm, or 7,5 in inches.", value="SIZE")
    ] = None
    dpi: Annotated[int | None, _flag("A figure's pixels per inch. 300 by default.")] = None
    columns: Annotated[
        list[str] | None, _flag("More metadata for the report to hold.", value="COLUMNS|all")
    ] = None

    @property
    def names_columns(self) -> bool:
        return bool(self.shown_columns() or self.columns)

    def shown_columns(self, known: Collection[str] = ()) -> list[str]:
        single = (self.color, self.shape, self.size, self.order)
        return [name for name in single if name is not None] + column_names(self.paths, known)

    def options(self, known: Collection[str] = ()) -> dict[str, Any]:
        """Those of `Map.save`. A `known` column may have a comma in its name."""
        options = changed(self)
        if self.axes is not None:
            options["axes"] = [number_or_word(axis, int) for axis in self.axes.split(",")]
        if self.palette is not None:
            options["palette"] = _palette(self.palette)
        for name in options.keys() & {"paths", "columns"}:
            names = column_names(options[name], known)
            options[name] = names[0] if len(names) == 1 else names
        return options


def _palette(text: str) -> str | list[str] | dict[str, str]:
    if "=" not in text:
        return [colour.strip() for colour in text.split(",")] if "," in text else text
    chosen, parts = {}, []
    for part in text.split(","):  # a level may hold a comma, and a colour cannot
        parts.append(part)
        if "=" in part:
            level, _, colour = ",".join(parts).rpartition("=")
            chosen[level.strip()], parts = colour.strip(), []
    return text if parts else chosen

"""Flags that say how figures look."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from mdskit.cli.flags.declaring import changed, flag, number_or_word

_flag = partial(flag, panel="Output")


@dataclass
class Drawing:
    axes: Annotated[str | None, _flag("Which axes a figure shows, such as 1,3.", value="LIST")] = (
        None
    )
    labels: Annotated[bool | None, _flag("Name the points. By default, if they are few.")] = None
    title: Annotated[str | None, _flag("A title for figures and the report.", value="TEXT")] = None

    def options(self) -> dict[str, Any]:
        options = changed(self)
        if self.axes is not None:
            options["axes"] = [number_or_word(axis, int) for axis in self.axes.split(",")]
        return options

"""The title and caption above a frame. The caption is wrapped afresh whenever the frame resizes."""

import re
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.text import Annotation
from matplotlib.transforms import Affine2D, Affine2DBase, Bbox

from mdskit.arrays import Array
from mdskit.plots.style import INK
from mdskit.plots.text import text_width, write

_BREAKS = (r"(?<=;) ", r"(?<=[,:]) ", r"(?<![=≈]) (?![=≈])")
"""Where a line may end, from best to worst. "p = 0.01" is never cut."""
_SPACING, _GAP = 1.3, 4


class Caption(Annotation):
    """Lines of results, above the frame where they can hide no point."""

    def __init__(self, ax: Axes, lines: Sequence[str], size: float, alone: bool) -> None:
        """They are no wider than the frame, or run to the edge of a figure that has it `alone`."""
        super().__init__("", (0, 1), (0, _GAP), "axes fraction", "offset points", va="bottom")
        write(self, "\n".join(lines), fontsize=size, color=INK, linespacing=_SPACING)
        self._frame, self._alone = ax, alone
        ax.add_artist(self).set_clip_on(False)

    def get_text(self) -> str:
        lines = super().get_text().split("\n")
        return "\n".join(part for line in lines for part in self._wrapped(line, _BREAKS))

    def get_tightbbox(self, renderer: Any = None) -> Bbox:
        """Its width follows the layout, so it must not push the layout too."""
        box = self.get_window_extent(renderer)
        return Bbox([[box.x0, box.y0], [box.x0 + 1, box.y1]])

    def height(self) -> float:
        """In points, with the gap below."""
        return _GAP + 1.1 * _SPACING * float(self.get_fontsize()) * len(self.get_text().split("\n"))

    def _wrapped(self, line: str, breaks: Sequence[str]) -> list[str]:
        if not breaks or self._fits(line):
            return [line]
        lines: list[str] = []
        for phrase in re.split(breaks[0], line):
            if lines and self._fits(longer := f"{lines[-1]} {phrase}"):
                lines[-1] = longer
            else:
                lines += self._wrapped(phrase, breaks[1:])
        return lines

    def _fits(self, line: str) -> bool:
        frame, figure = self._frame.bbox, self._frame.figure
        room = 72 * ((figure.bbox if self._alone else frame).x1 - frame.x0) / figure.dpi
        return text_width(line, self.get_fontproperties()) <= 0.96 * room


def add_title(ax: Axes, title: str, captions: list[Caption], **font: Any) -> None:
    """Above the tallest of `captions`, so that the titles of panels line up."""
    heading = ax.set_title(" ", y=1)
    write(heading, title, color=INK, x=0, y=1, ha="left", wrap=True, **font)
    heading.set_transform(_AboveCaptions(ax, captions))


class _AboveCaptions(Affine2DBase):
    def __init__(self, ax: Axes, captions: list[Caption]) -> None:
        super().__init__()
        self._ax, self._captions = ax, captions

    def get_matrix(self) -> Array:
        points = 5 + max((caption.height() for caption in self._captions), default=0)
        lift = points * self._ax.figure.dpi / 72
        return Affine2D(self._ax.transAxes.get_matrix()).translate(0, lift).get_matrix()

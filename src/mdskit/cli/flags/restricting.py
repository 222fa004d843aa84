"""Flags for robust fits and constraints."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from mdskit.cli.flags.declaring import changed, flag


@dataclass
class Restricting:
    robust: Annotated[
        bool, flag("Find gross errors among the pairs, and leave them out.", "--robust")
    ] = False
    fixed: Annotated[
        Path | None, flag("Hold these samples at these coordinates.", value="FILE")
    ] = None
    geometry: Annotated[
        str, flag("On a sphere, distances run along its surface.", value="flat|sphere")
    ] = "flat"
    axes_from: Annotated[
        str | None,
        flag(
            "Make the axes linear in these columns of the metadata, or in all of a file's.",
            value="A,B|FILE",
        ),
    ] = None

    @property
    def files(self) -> list[Any]:
        return [self.fixed, None if self.columns else self.axes_from]

    @property
    def columns(self) -> list[str]:
        """Those of the metadata that the fit needs."""
        if self.axes_from is None or Path(self.axes_from).is_file():
            return []
        return [name.strip() for name in self.axes_from.split(",")]

    def options(self, kept: Any, categorical: Sequence[str] = ()) -> dict[str, Any]:
        """For the `Selection`. The files may still hold samples that --where has left out."""
        import mdskit as mk
        from mdskit.io.read_coordinates import read_coordinates
        from mdskit.samples.table import Table
        from mdskit.stats.arguments import known_about

        options = changed(self)
        if self.fixed is not None:
            options["fixed"] = fixed = read_coordinates(self.fixed)
            if kept.left_out and fixed.given_ids is not None:
                rows = [k for k, name in enumerate(fixed.given_ids) if name not in kept.left_out]
                values, names = getattr(fixed, "coords", None), None
                if values is None:
                    values, names = fixed.values, fixed.feature_names
                options["fixed"] = Table(values[rows], [fixed.given_ids[k] for k in rows], names)
        if self.columns:
            known = known_about(
                kept.data.given_ids, len(kept.data), kept.data, kept.metadata, categorical
            )
            options["axes_from"] = {name: known.column(name) for name in self.columns}
        elif self.axes_from is not None:
            frame = mk.read_metadata(self.axes_from)
            declared = {name: "category" for name in categorical if name in frame}
            options["axes_from"] = frame.astype(declared)
        return options

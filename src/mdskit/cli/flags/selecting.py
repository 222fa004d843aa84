"""Flags that bring in what is known about the samples, and choose among them."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import mdskit as mk
from mdskit.cli.flags.declaring import flag, refuse

_flag = partial(flag, panel="Samples")


@dataclass
class Describing:
    metadata: Annotated[
        Path | None, _flag("A table about the samples, joined by id.", value="FILE")
    ] = None

    def read(self) -> Any:
        return self.metadata and mk.read_metadata(self.metadata)

    def check_used(self, used: bool, needs: str) -> None:
        if not used:
            refuse(self, "metadata", needs=needs)


@dataclass
class Selecting(Describing):
    where: Annotated[
        list[str] | None,
        _flag(
            "Keep only these samples: COLUMN=A,B, or with != < <= > >=, in quotes. "
            "If it is repeated, all must hold.",
            value="CONDITION",
        ),
    ] = None

    def check_used(self, used: bool, needs: str) -> None:
        super().check_used(used or bool(self.where), f"--where, {needs}")

    def select(self, data: Any, metadata: Any) -> "Selection":
        """`data` is `Distances`, a `Table`, or `Distances` for each subject."""
        if not self.where:
            return Selection(data, metadata, set(), [])
        from mdskit.cli.where import subset
        from mdskit.samples.ids import ids_of

        kept, left_out, notes = subset(data, self.where, metadata)
        if metadata is not None:  # it loses the same samples, by id or else by position
            ids = metadata.index if _parts(data)[0].given_ids else ids_of(None, len(metadata))
            metadata = metadata[[id not in left_out for id in ids]]
        return Selection(kept, metadata, left_out, notes)

    def read_distances(self, file: str, options: dict[str, Any]) -> Any:
        """For a command that has no other use for metadata."""
        metadata = self.read()
        d = mk.read(file, metadata=metadata, **options)
        self.check_used(is_from_table(d), "or a table whose samples it names")
        return self.select(d, metadata).data


@dataclass
class Selection:
    """The input and its metadata, after --where."""

    data: Any
    metadata: Any
    left_out: set[str]
    notes: list[str]
    """For the summary, where `data` does not carry them there itself."""


def is_from_table(data: Any) -> bool:
    """Whether metadata had a say in reading it, by telling samples from features."""
    from mdskit.pairs.sources.features import Features

    return any(isinstance(getattr(part, "source", None), Features) for part in _parts(data))


def _parts(data: Any) -> list[Any]:
    return list(data.values()) if isinstance(data, dict) else [data]

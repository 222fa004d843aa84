"""Writing files whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import BinaryIO

from mdskit.errors import InputError, listing

Writer = Callable[[BinaryIO], object]


def require_writable(path: Path, suffixes: Iterable[str], inputs: Iterable[Path] = ()) -> None:
    """Refuse a bad destination before any time is spent on what goes there."""
    name, suffixes = listing([path]), list(suffixes)
    if path.suffix.lower() not in suffixes:
        raise InputError(f"The extension of {name} must be one of {', '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise InputError(f"The folder for {name} does not exist. Create it first.")
    if path.exists():
        if not path.is_file():
            raise InputError(f"{name} is not an ordinary file. Give another name.")
        if any(given.exists() and path.samefile(given) for given in inputs):
            raise InputError(f"{name} is an input, so it is not overwritten. Give another name.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"There is no permission to write {name}. Give another name.")


def write_all(writers: Mapping[Path, Writer]) -> None:
    """Write each file beside its destination. Only when all are complete do they take its name."""
    drafts: dict[Path, Path] = {}
    try:
        for path, write in writers.items():
            path = path.resolve()  # a link keeps pointing at its file
            drafts[path] = draft = path.with_name(f".mdskit-{uuid.uuid4().hex}.tmp")
            with draft.open("xb") as file:
                if path.exists():
                    shutil.copymode(path, draft)
                write(file)
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)

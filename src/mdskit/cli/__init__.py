"""The `mdskit` command. It loads nothing numerical until a command runs."""

import gc
import os
import signal
import sys
import warnings
from typing import Any, NoReturn

from mdskit.errors import InputError

BAD_INPUT, FAILED, INTERRUPTED = 2, 1, 130


def main() -> None:
    """Run the command, and turn whatever goes wrong into one plain message."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are removed
    warnings.showwarning = _show_warning
    gc.set_threshold(100_000)  # imports make many objects and little garbage
    try:
        from mdskit.cli.commands import app

        app(prog_name="mdskit")
    except InputError as error:
        _fail(BAD_INPUT, f"Error: {error}")
    except (KeyboardInterrupt, SystemExit) as ending:
        if getattr(ending, "code", INTERRUPTED) != INTERRUPTED:  # Typer turns Ctrl-C into this
            raise
        _fail(INTERRUPTED, "Interrupted.")
    except BrokenPipeError:  # as when the output goes to `head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(FAILED)
    except OSError as error:
        where = f"{error.filename!r}: " if error.filename else ""
        _fail(FAILED, f"Error: {where}{error.strerror or error}")
    except MemoryError:
        _fail(FAILED, "Error: out of memory. Use --landmarks, or fewer samples.")
    finally:
        gc.freeze()  # spares the collections at exit


def say(text: str) -> None:
    """Print to standard error, with control characters from users' text made harmless."""
    plain = (c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
    print("".join(plain), file=sys.stderr)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    say(f"Warning: {message}")


def _fail(status: int, message: str) -> NoReturn:
    say(message)
    sys.exit(status)

"""Run a command, and print each module that is first imported in a task or on another thread.

A task counts on whichever thread it happens to run, so the outcome does not depend on timing.
"""

import sys
import threading
import traceback

from numba.core.dispatcher import Dispatcher

from mdskit.cli.commands import app
from mdskit.compute import progress, threads


def is_lone_task(frame):
    """It runs on the calling thread, but a larger input would make many of it."""
    return frame.f_code is threads.each.__code__ and len(frame.f_locals["items"]) == 1


def watch(event, details):
    if event != "import":
        return
    frames = [frame for frame, _ in traceback.walk_stack(sys._getframe(1))]
    modules = [frame.f_globals.get("__name__", "") for frame in frames]
    if any(frame.f_code is Dispatcher.compile.__code__ for frame in frames):
        return  # numba loads and compiles kernels under its own lock
    prepared = "mdskit.compute.progress" in modules  # tasks that share threads show no bars
    if (
        threading.current_thread() is not threading.main_thread()
        or any(frame.f_code is threads._unless_stopped.__code__ for frame in frames)
        or (any(map(is_lone_task, frames)) and not prepared)
    ):
        asker = next((name for name in modules if name.startswith("mdskit")), modules[0])
        print(f"{asker} imports {details[0]}")


sys.addaudithook(watch)
progress._QUIET_SECONDS = 0
app([*sys.argv[1:], "--threads", "2", "--progress"])

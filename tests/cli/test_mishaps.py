"""The command with no cache, on a full disk, and under Ctrl-C."""

import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from support import EXAMPLES, cloud, run_command

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, limits and terminals")


def test_with_nowhere_to_cache_kernels_the_command_still_runs(tmp_path):
    (blocked := tmp_path / "a file").touch()  # even root can make no folder in it
    nowhere = {
        "HOME": str(blocked / "home"),
        "NUMBA_CACHE_DIR": str(blocked / "cache"),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    done = run_command(
        "pcoa", EXAMPLES / "cities.csv", "-o", tmp_path / "map.png", env=os.environ | nowhere
    )
    assert done.returncode == 0 and (tmp_path / "map.png").exists()


@posix
def test_a_full_disk_damages_no_file(tmp_path):
    import resource

    (folder := tmp_path / "out").mkdir()
    for name in ("small.csv", "large.png"):
        (folder / name).write_text("precious")
    done = run_command(
        *(
            "classical",
            EXAMPLES / "cities.csv",
            "-o",
            folder / "small.csv",
            "-o",
            folder / "large.png",
        ),
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
    )
    assert done.returncode == 1 and "large.png" in done.stderr and "Traceback" not in done.stderr
    assert [path.read_text() for path in folder.iterdir()] == ["precious"] * 2


@posix
@pytest.mark.parametrize("landmarks", ["none", "9000"])
def test_a_long_fit_shows_a_bar_in_a_terminal_and_ends_cleanly_on_ctrl_c(landmarks, tmp_path):
    import pty

    np.save(tmp_path / "rows.npy", cloud(400_000 if landmarks == "9000" else 60_000, 30))
    screen, terminal = pty.openpty()
    line = [sys.executable, "-m", "mdskit", "metric", "rows.npy", "--distance", "manhattan"]
    line += ["--landmarks", landmarks, "-o", "map.csv"]
    with subprocess.Popen(
        line,
        cwd=tmp_path,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        # A shell's background jobs ignore Ctrl-C, and their children would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            shown = read_until(screen, b"%")
            process.send_signal(signal.SIGINT)
            shown += read_until(screen, b"Interrupted")
            assert process.wait(60) == 130
        finally:
            process.kill()
            os.close(screen)
            os.close(terminal)
    assert b"Traceback" not in shown
    assert [path.name for path in Path(tmp_path).iterdir()] == ["rows.npy"]


def read_until(screen, wanted):
    shown, deadline = b"", time.monotonic() + 120
    while wanted not in shown:
        assert select.select([screen], [], [], max(deadline - time.monotonic(), 0))[0], shown
        shown += os.read(screen, 4096)
    return shown

"""Threads, processes, odd installs, full disks and interruptions."""

import multiprocessing
import os
import select
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import EXAMPLES, cloud, run_command, square_distances
from threadpoolctl import threadpool_info

import mdskit as mk
from mdskit.compute.threads import checkpoint, each, workers
from mdskit.io.write.atomic import write_all

MATRIX = square_distances(cloud(1000))
METHODS = [mk.classical, mk.metric, mk.nonmetric, mk.isomap]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, limits and terminals")


def assert_as_alone(maps):
    for method, m in zip(METHODS * 2, maps, strict=True):
        assert_array_equal(m.coords, method(MATRIX).coords)


def test_fits_from_several_threads_at_once():
    before = [library["num_threads"] for library in threadpool_info()]
    with ThreadPoolExecutor(8) as pool:
        assert_as_alone(list(pool.map(lambda method: method(MATRIX), METHODS * 2)))
    assert [library["num_threads"] for library in threadpool_info()] == before


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    "start", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods()))
)
def test_fits_in_other_processes(start):
    mk.metric(MATRIX)
    with multiprocessing.get_context(start).Pool(2) as pool:
        running = [pool.apply_async(method, (MATRIX,)) for method in METHODS * 2]
        assert_as_alone([job.get(timeout=200) for job in running])


def test_fits_under_joblib():
    assert_as_alone(joblib.Parallel(2)(joblib.delayed(method)(MATRIX) for method in METHODS * 2))


def test_a_failing_task_stops_the_others_and_leaves_the_pool_usable():
    started = threading.Event()

    def task(item):
        if item:
            started.wait(10)
            raise ZeroDivisionError
        started.set()
        while True:
            checkpoint()

    with workers(2):
        with pytest.raises(ZeroDivisionError):
            each(task, [0, 1])
        assert each(abs, range(-3, 0)) == [3, 2, 1]


def test_with_nowhere_to_cache_kernels_the_command_still_runs(tmp_path):
    (blocked := tmp_path / "a file").touch()  # even root can make no folder in it
    nowhere = {
        "HOME": str(blocked / "home"),
        "NUMBA_CACHE_DIR": str(blocked / "cache"),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    done = run_command(
        "metric", EXAMPLES / "cities.csv", "-o", tmp_path / "map.png", env=os.environ | nowhere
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


def test_an_interrupted_write_damages_no_file(tmp_path):
    def interrupted(file):
        file.write(b"half")
        raise KeyboardInterrupt

    (tmp_path / "map.csv").write_text("precious")
    with pytest.raises(KeyboardInterrupt):
        write_all({tmp_path / "map.csv": interrupted})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


@posix
@pytest.mark.parametrize("landmarks", ["none", "9000"])
def test_a_long_fit_shows_a_bar_in_a_terminal_and_ends_cleanly_on_ctrl_c(landmarks, tmp_path):
    import pty

    np.save(tmp_path / "rows.npy", cloud(400_000 if landmarks == "9000" else 60_000, 30))
    screen, terminal = pty.openpty()
    line = [sys.executable, "-m", "mdskit", "metric", "rows.npy", "--distance", "manhattan"]
    line += ["--landmarks", landmarks, "-o", "map.csv"]
    with subprocess.Popen(
        line, cwd=tmp_path, stderr=terminal, env=os.environ | {"TERM": "xterm"}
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

"""No thread can meet a module that another is still importing, because tasks import nothing."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import EXAMPLES

WATCHER = Path(__file__).with_name("watch_imports.py")


@pytest.mark.parametrize(
    "line",
    [
        "pcoa large.npy -o map.html",
        "pcoa large.npy --distance canberra -o map.csv",
        "metric cities.csv --level spline -o map.csv",
        "nmds counts.csv --distance braycurtis --metadata sites.csv --groups soil -o map.json",
        "isomap large.npy --landmarks 50 -o map.csv",
    ],
)
def test_no_task_or_thread_imports_a_module_first(line, tmp_path):
    np.save(tmp_path / "large.npy", np.random.default_rng(0).random((1_200, 10)))
    words = [EXAMPLES / word if (EXAMPLES / word).exists() else word for word in line.split()]
    done = subprocess.run(
        [sys.executable, WATCHER, *words], cwd=tmp_path, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout == ""

"""Reading files: beside scikit-bio, and at ten times the cells."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

import mdskit as mk
from benchmarks.harness import heading, row, timed

# Arrow's allocations are hidden from tracemalloc, so ask the system, in a fresh process.
PEAK = """
import re, sys, mdskit as mk
def kilobytes(field):
    return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
mk.read(sys.argv[1])
before = kilobytes("VmRSS")
mk.read(sys.argv[2])
print(1024 * (kilobytes("VmHWM") - before))
"""


def square(n):
    ids = [f"s{i}" for i in range(n)]
    return pd.DataFrame(squareform(pdist(np.random.default_rng(0).random((n, 5)))), ids, ids)


def long(frame):
    first, second = np.tril_indices(len(frame), -1)
    values = frame.to_numpy()[first, second]
    return pd.DataFrame({"a": frame.index[first], "b": frame.index[second], "distance": values})


def phylip(frame, path):
    rows = (
        f"{id:10}" + "".join(f" {value:.6f}" for value in values[:i])
        for i, (id, values) in enumerate(zip(frame.index, frame.to_numpy(), strict=True))
    )
    path.write_text("\n".join([str(len(frame)), *rows]))


def plink(frame, path):
    frame.to_numpy().tofile(path)
    Path(str(path).replace(".bin", ".id")).write_text("".join(f"F\t{id}\n" for id in frame.index))


def counts(frame):
    return (frame * 20).astype(int).add_prefix("OTU_")


WRITERS = {
    "square.csv": (300, lambda frame, path: frame.to_csv(path)),
    "square.csv.gz": (200, lambda frame, path: frame.to_csv(path, float_format="%.4f")),
    "semicolons.csv": (200, lambda frame, path: frame.to_csv(path, sep=";", decimal=",")),
    "phylip.dist": (400, phylip),
    "pairs.csv": (300, lambda frame, path: long(frame).to_csv(path, index=False)),
    "pairs.parquet": (300, lambda frame, path: long(frame).to_parquet(path)),
    "table.csv": (300, lambda frame, path: counts(frame).iloc[1:].to_csv(path)),
    "square.xlsx": (80, lambda frame, path: frame.to_excel(path)),
    "square.npy": (1000, lambda frame, path: np.save(path, frame.to_numpy())),
    "plink.dist.bin": (1000, plink),
}


def beside_scikit_bio(folder, n=3000):
    from skbio import DistanceMatrix

    small, large = folder / "small.tsv", folder / "large.tsv"
    for path, size in ((small, 10), (large, n)):
        DistanceMatrix(square(size).to_numpy()).write(str(path))
    mk.read(small)
    ours, result = timed(lambda: mk.read(large))
    theirs, expected = timed(lambda: DistanceMatrix.read(str(large)))
    met = theirs / ours >= 2.5 and np.array_equal(result.to_numpy(), expected.data)
    job = f"Read a {n:,} x {n:,} text matrix"
    row(job, f"{ours:.2f} s", f"scikit-bio {theirs:.2f} s", f"{theirs / ours:.1f}x", "2.5x", met)
    if sys.platform == "linux":
        peak = int(subprocess.check_output([sys.executable, "-c", PEAK, small, large]))
        ratio, matrix = peak / (8 * n * n), f"the matrix, {8 * n * n / 1e6:.0f} MB"
        row("Its peak memory", f"{peak / 1e6:.0f} MB", matrix, f"{ratio:.1f}x", "3x", ratio <= 3)


def growth(folder):
    for name, (n, write) in WRITERS.items():
        times = []
        for size in (n, round(n * 10**0.5)):
            path = folder / f"{size}-{name}"
            write(square(size), path)
            times.append(timed(lambda path=path: mk.read(path), seconds=1)[0])
        ratio = times[1] / times[0]
        before, after = (f"{time:.3f} s" for time in times)
        row(f"{name} at 10x the cells", after, before, f"{ratio:.1f}x", "12x", ratio <= 12)


def run() -> None:
    heading("Reading files")
    with TemporaryDirectory() as folder:
        beside_scikit_bio(Path(folder))
        growth(Path(folder))

"""Fits on a real Dask cluster of several processes."""

import os
import signal

import dask.array as da
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from support import EXAMPLES, cloud, run_command, square_distances, with_gaps

import mdskit as mk
from mdskit.compute.cluster import _Held

ROWS = cloud(2600, 6)
MATRIX = square_distances(ROWS)


@pytest.fixture(scope="module")
def client():
    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "worker_dashboard_address": "127.0.0.1:0",
    }
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        yield client


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


JOBS = {
    "classical": lambda **o: mk.classical(MATRIX, **o),
    "metric": lambda **o: mk.metric(MATRIX, **o),
    "gaps and weights": lambda **o: mk.metric(with_gaps(MATRIX, 0.2), weights="sammon", **o),
    "features": lambda **o: mk.metric(
        mk.distances(cloud(12_100, 3)), landmarks=None, tol=1e-3, **o
    ),
    "pca": lambda **o: mk.classical(mk.distances(ROWS), **o),
    "landmarks": lambda **o: mk.nonmetric(mk.distances(ROWS), landmarks=300, **o),
    "stored landmarks": lambda **o: mk.metric(MATRIX, landmarks=300, **o),
    "isomap": lambda **o: mk.isomap(mk.distances(ROWS), landmarks=500, **o),
}


@pytest.mark.parametrize("job", JOBS)
def test_the_workers_give_the_local_result(client, job):
    before = tasks_run(client)
    here, there = JOBS[job](), JOBS[job](backend=client)
    assert tasks_run(client) > before
    assert_allclose(there.coords, here.coords, atol=1e-8)
    assert there.summary() == here.summary()


@pytest.mark.parametrize("method", [mk.classical, mk.metric])
def test_dask_and_zarr_arrays_are_accepted(client, method, tmp_path):
    da.from_array(ROWS, chunks=(700, 6)).to_zarr(tmp_path / "rows.zarr")
    rows = mk.distances(da.from_zarr(tmp_path / "rows.zarr"))
    landmarks = 300 if method is mk.metric else None
    assert_allclose(
        method(rows, landmarks=landmarks, backend=client).coords,
        method(mk.distances(ROWS), landmarks=landmarks).coords,
        atol=1e-4,
    )
    points = da.from_array(ROWS, chunks=(1300, 6))
    matrix = da.blockwise(cdist, "ij", points, "ik", points, "jk", concatenate=True, dtype=float)
    assert method(matrix.persist(), backend=client).stress == pytest.approx(method(MATRIX).stress)


def test_a_fit_survives_the_death_of_a_worker(client, monkeypatch):
    run_once, passes = _Held._run_once, []

    def die_on_the_way(*arguments):
        passes.append(1)
        if len(passes) == 9:
            os.kill(next(iter(client.run(os.getpid).values())), signal.SIGKILL)
        return run_once(*arguments)

    monkeypatch.setattr(_Held, "_run_once", die_on_the_way)
    assert_allclose(mk.metric(MATRIX, backend=client).coords, mk.metric(MATRIX).coords, atol=1e-8)
    assert len(passes) > 9


def test_the_command_takes_a_scheduler(client):
    plain = run_command("metric", EXAMPLES / "cities.csv")
    spread = run_command("metric", EXAMPLES / "cities.csv", "--scheduler", client.scheduler.address)
    assert (spread.returncode, spread.stdout) == (0, plain.stdout)

"""Fits side by side, in threads and processes."""

import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import joblib
import pytest
from numpy.testing import assert_array_equal
from support import cloud, square_distances
from threadpoolctl import threadpool_info, threadpool_limits

import mdskit as mk
from mdskit.compute.threads import checkpoint, each, workers

MATRIX = square_distances(cloud(1000))
METHODS = [mk.classical, mk.metric, mk.nonmetric, mk.isomap]


@cache
def alone(method):
    return method(MATRIX).coords


def assert_as_alone(maps):
    for method, m in zip(METHODS * 2, maps, strict=True):
        assert_array_equal(m.coords, alone(method))


@pytest.fixture
def wide_blas():
    with threadpool_limits(2, "blas"):
        yield


def test_fits_from_several_threads_at_once(wide_blas):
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

"""When a descent may say that it has converged."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mdskit.solvers.lbfgs import minimize

START = np.array([[3.0, -2.0]])


def bowl(points, _):
    return 1 + np.sum(points**2, axis=1), 2 * points


def descend(objective, preconditioner=0.5):
    return minimize(objective, START, preconditioner, tol=1e-12, max_iter=200)


@pytest.mark.parametrize("preconditioner", [1e-6, 1, 1e12, 1e40])
def test_a_first_step_of_the_wrong_scale_is_put_right(preconditioner):
    end = descend(bowl, preconditioner)
    assert end.converged[0]
    assert_allclose(end.points, 0, atol=1e-5)


@pytest.mark.parametrize("spoilt", [0, 1], ids=["loss", "slope"])
def test_a_step_into_nan_is_shortened(spoilt):
    def fenced(points, active):
        values = bowl(points, active)
        values[spoilt][points[:, 0] < -1e-3] = np.nan
        return values

    end = descend(fenced, 100)
    assert end.converged[0]
    assert_allclose(end.points, 0, atol=1e-5)


@pytest.mark.parametrize("factor", [-1, np.nan, np.inf])
def test_a_descent_that_finds_no_way_down_has_not_converged(factor):
    end = descend(lambda points, active: (bowl(points, active)[0], factor * points))
    assert not end.converged[0] and end.iterations[0] == 0
    assert_array_equal(end.points, START)


def test_a_descent_follows_a_kink_that_it_starts_on():
    def creased(points, active):
        loss, gradient = bowl(points, active)
        across = points @ [1, 1.5]
        return loss + 20 * abs(across), gradient + np.where(across < 0, -20, 20)[:, None] * [1, 1.5]

    end = descend(creased)
    assert end.converged[0] and end.loss[0] < 1 + 1e-6


def test_a_descent_far_behind_its_rival_gives_up_without_converging():
    def slow(points, _):
        return 100 + np.sum(points**4, axis=1), 4 * points**3

    alone, behind = (
        minimize(slow, START, 0.01, tol=1e-12, max_iter=200, rival=rival) for rival in (None, 1.0)
    )
    assert alone.converged[0] and not behind.converged[0]
    assert behind.iterations[0] < alone.iterations[0]

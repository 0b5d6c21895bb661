import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info

import texgeo
from texgeo.learning.algebra import Cholesky, add_gram
from texgeo.learning.folds import assign_folds
from texgeo.learning.metric import whitening
from texgeo.runtime.blas import one_blas_thread


@pytest.mark.parametrize("side", [1, 129, 1100])
def test_blocks_solve_the_system_alike_on_any_threads(rng, side):
    rows, right = rng.normal(size=(50, side)), rng.normal(size=(side, 300))
    solutions = []
    try:
        for threads in (1, 3):
            texgeo.set_num_threads(threads)
            system = np.eye(side)
            add_gram(system, rows)
            solutions.append(Cholesky(system).solve(right))
    finally:
        texgeo.set_num_threads(None)
    assert_array_equal(*solutions)
    assert_allclose((rows.T @ rows + np.eye(side)) @ solutions[0], right, atol=1e-9)


def test_whitening_inverts_the_shrunk_covariance(rng):
    within, target = np.cov(rng.normal(size=(200, 30))), rng.uniform(1, 2, 200)
    matrix = whitening(within, 0.25, target)
    assert_allclose(
        matrix.T @ (0.75 * within + np.diag(target) / 4) @ matrix, np.eye(200), atol=1e-5
    )


def test_folds_keep_groups_whole_and_leave_every_class_in_training(rng):
    classes, groups = rng.integers(6, size=200), rng.integers(12, size=200)
    folds = assign_folds(classes, groups, 5)
    assert all(len(set(folds[groups == group])) == 1 for group in range(12))
    assert all(len(set(classes[folds != fold])) == 6 for fold in range(5))
    assert set(folds) == set(range(5))


def test_a_class_within_one_group_is_held_out_in_runs():
    classes = np.array([0] * 10 + [1])
    assert assign_folds(classes, classes, 5).tolist() == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, -1]


def test_blas_stays_on_one_thread_until_the_last_caller_leaves():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def outlast():
        with one_blas_thread():
            entered.set()
            assert leaving.wait(10)
            time.sleep(0.05)
            return threads()

    before, entered, leaving = threads(), Event(), Event()
    with ThreadPoolExecutor(1) as pool, one_blas_thread():
        later = pool.submit(outlast)
        assert entered.wait(10)
        leaving.set()
    assert later.result() == {1}
    assert threads() == before

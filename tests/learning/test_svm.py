import numpy as np
import pytest
from scipy.optimize import LinearConstraint, minimize

from partlift.learning.svm import Svm, Vector

SIZE, GROUPS, COST = 12, 15, 0.4


def problem(seed):
    """Sparse constraints whose runs overlap, four to a group, and the same as a dense matrix."""
    rng = np.random.default_rng(seed)
    vectors, dense = [], np.zeros((4 * GROUPS, SIZE))
    for row in dense:
        starts, values = rng.integers(SIZE - 3, size=3), rng.normal(0.2, 1, (3, 4))
        vectors.append(Vector.of((starts, values)))
        np.add.at(row, starts[:, None] + np.arange(4), values)
    floor = np.where(np.arange(SIZE) < 4, 0.3, -np.inf)
    return vectors, dense, rng.uniform(0.2, 1, len(dense)), rng.normal(0, 0.2, SIZE), floor


def objective(weights, dense, margins, start):
    slacks = (margins - dense @ weights).reshape(GROUPS, -1).max(axis=1).clip(0)
    return np.sum((weights - start) ** 2) / 2 + COST * slacks.sum()


def reference(dense, margins, start, floor):
    return minimize(
        lambda x: np.sum((x[:SIZE] - start) ** 2) / 2 + COST * x[SIZE:].sum(),
        np.ones(SIZE + GROUPS),
        method="SLSQP",
        bounds=[(low, None) for low in (*floor, *np.zeros(GROUPS))],
        constraints=LinearConstraint(np.hstack([dense, np.repeat(np.eye(GROUPS), 4, axis=0)]), margins),
        tol=1e-10,
    ).fun


@pytest.mark.parametrize("seed", range(3))
def test_it_reaches_a_reference_solvers_objective(seed):
    vectors, dense, margins, start, floor = problem(seed)
    svm = Svm(start, floor, cache_bytes=1 << 16)
    for index, vector in enumerate(vectors):
        svm.add(index // 4, vector, margins[index], COST)
    reported = svm.solve(tolerance=1e-4, most_rounds=2000)
    assert (svm.weights >= floor.astype(np.float32)).all()
    assert reported == pytest.approx(objective(svm.weights, dense, margins, start), rel=1e-4)
    assert reported == pytest.approx(reference(dense, margins, start, floor), rel=1e-3)


def test_mining_into_a_cache_that_holds_too_few_reaches_it_too():
    vectors, dense, margins, start, floor = problem(0)
    room = 50
    svm = Svm(start, floor, cache_bytes=room * 4 * len(vectors[0].values))
    for _ in range(12):
        for index in np.flatnonzero(dense @ svm.weights < margins):
            svm.add(index // 4, vectors[index], margins[index], COST)
            assert len(svm) <= room < len(vectors)
        svm.solve(tolerance=1e-4, most_rounds=300)
    best = reference(dense, margins, start, floor)
    assert objective(svm.weights, dense, margins, start) == pytest.approx(best, rel=0.02)


def test_forgotten_constraints_leave_no_trace():
    vectors, _, margins, start, _ = problem(1)
    svm = Svm(start, np.full(SIZE, -np.inf), cache_bytes=1 << 16)
    for index, vector in enumerate(vectors):
        svm.add(index, vector, margins[index], COST)
    svm.solve()
    assert not np.allclose(svm.weights, start, atol=1e-2)
    svm.forget(lambda group: True)
    assert np.allclose(svm.weights, start, atol=1e-4)

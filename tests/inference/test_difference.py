import numpy as np
import pandas as pd
import pytest

import cmpi_widget as cw
from cmpi_widget.files.intake import as_space
from cmpi_widget.inference.permutation import Condition, permutation_test

QUICK = {"sample_size": 60, "n_samples": 10, "n_jobs": 1}


def p_value(clouds, units, rng):
    both = [
        Condition(as_space(X), np.arange(len(X)), u) for X, u in zip(clouds, units, strict=True)
    ]
    steps = permutation_test(both, 1, 40, rng)
    with pytest.raises(StopIteration) as end:
        while True:
            next(steps)
    return end.value.value.p_value


def test_donors_and_unequal_sizes_are_no_difference_but_ignoring_donors_makes_one():
    rng, with_units, without = np.random.default_rng(0), [], []
    for _ in range(40):
        clouds = [
            np.vstack(
                [cw.datasets.circle(size, noise=rng.uniform(0.02, 0.3), seed=rng) for _ in range(4)]
            )
            for size in (100, 250)
        ]
        with_units.append(p_value(clouds, [np.arange(4).repeat(len(X) // 4) for X in clouds], rng))
        without.append(p_value(clouds, [np.arange(len(X)) for X in clouds], rng))
    assert np.less_equal(with_units, 0.05).sum() <= 5 < np.less_equal(without, 0.05).sum()


def test_a_loop_that_one_condition_lacks_is_named():
    eight = cw.datasets.figure_eight(2500, noise=0.05)
    X, Y = eight[:500], eight[500:][eight[500:, 0] > 0]
    found = cw.difference(X, pd.DataFrame(Y), **QUICK)
    assert found.p_value <= 0.01
    shared, lost = found.features.itertuples()
    assert shared.shared and X[shared.row_x, 0] > -0.2 and shared.affinity > 0.3
    assert lost.real_x and not lost.real_y and X[lost.row_x, 0] < 0.2 and lost.change < -0.3
    assert len(found.plot().axes) == 2 and found.statement in repr(found)


def test_a_moved_or_turned_cloud_with_other_columns_is_no_difference():
    X, Y = np.split(cw.datasets.circle(1200), 2)
    plain, moved = cw.difference(X, Y, **QUICK), cw.difference(X, 3 * Y[:, ::-1] + 100, **QUICK)
    wider = cw.difference(X, np.pad(Y, ((0, 0), (0, 1))), **QUICK)
    assert plain.p_value == pytest.approx(moved.p_value) == pytest.approx(wider.p_value)
    assert plain.features.shared.tolist() == [True]
    assert moved.features.shared.tolist() == [False, False] and wider.features is None


def test_columns_are_matched_by_name_and_units_by_label():
    frame = pd.DataFrame(cw.datasets.circle(1200, dim=3) * [1, 1.5, 1], columns=list("abc"))
    frame["donor"] = [f"d{i % 12}" for i in range(1200)]
    X, Y = frame[::2], frame[1::2][["c", "donor", "a", "b"]]
    found = cw.difference(X, Y, "donor", **QUICK)
    assert "6 and 6 groups of rows that share no unit" in found.statement
    assert found.features.shared.tolist() == [True]
    with pytest.raises(ValueError, match="no label 'mouse'"):
        cw.difference(X, Y, "mouse", **QUICK)
    with pytest.raises(ValueError, match="one donor"):
        cw.difference(X, Y, (np.zeros(600), np.arange(600) % 6), **QUICK)


def test_loops_that_only_overlap_are_not_shared():
    found = cw.difference(cw.datasets.circle(400), cw.datasets.figure_eight(400), **QUICK).features
    assert (found.shared.sum(), found.real_x.sum(), found.real_y.sum()) == (0, 1, 2)

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import binomtest

import cmpi_widget as cw
from cmpi_widget.files.intake import as_space
from cmpi_widget.inference import balls
from cmpi_widget.inference.holdout import Split
from cmpi_widget.inference.order import block_rows
from cmpi_widget.inference.wording import p_equals

QUICK = {"sample_size": 80, "n_samples": 12, "n_jobs": 1}


def p_values(X, **options):
    return cw.cmpi(X, **QUICK | options).test(n_jobs=1).p_values


def recording(n, rng, step=0.25):
    angle = rng.normal(0.05, step, n).cumsum()
    return np.c_[np.cos(angle), np.sin(angle)] + rng.normal(0, 0.1, (n, 2))


def test_a_tally_is_the_sign_test_of_the_thinnest_ball():
    placed = balls.Balls(np.array([[2.0], [10.0]]), np.array([0.0]), 1.2, np.array([[0, 1]]))
    points = np.array([0.0] * 3 + [1.0] * 50 + [2.0] * 12 + [10.0] * 200)[:, None]
    found = balls.tally(placed, points, np.arange(len(points)))
    assert found == (12, 3)  # the fifty in both balls say nothing
    assert found.p_value == pytest.approx(binomtest(12, 15, alternative="greater").pvalue)
    assert balls.tally(placed, points, np.array([0, 53, 65])) == (1, 1)


@pytest.mark.parametrize("block", [1, 40])
def test_no_row_both_names_and_counts(block):
    split = Split.of(1000, block, np.random.default_rng(0))
    assert sorted([*split.naming, *split.counted]) == list(range(1000))


@pytest.mark.parametrize(
    ("X", "options", "real"),
    [
        (cw.datasets.figure_eight(1000), {}, 2),
        (cw.datasets.circle(1000, dim=40, noise=0.18), {}, 1),
        (squareform(pdist(cw.datasets.circle(600))), {"metric": "precomputed"}, 1),
        (cw.datasets.circle(600), {"weights": cw.robust.distance_to_measure}, 1),
        (cw.datasets.sphere(1000), {"degree": 2, "sample_size": 60}, 1),
        (cw.datasets.clusters(600), {"degree": 0}, 2),
        (recording(5000, np.random.default_rng(0)), {}, 1),
        (cw.datasets.head_direction()[0], {"sample_size": 160}, 1),
    ],
    ids=["two", "noisy", "matrix", "weights", "void", "clusters", "recording", "spikes"],
)
def test_real_features_and_no_others_are_significant(X, options, real):
    found = p_values(X, **options)
    assert list(found.index[found <= 0.01]) == list(found.index[found <= 0.05]) == [*range(real)]


def test_a_loop_that_lies_in_many_places_is_significant_once():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(0, 2 * np.pi, (2, 3000))
    doughnut = np.c_[(2 + np.cos(b)) * np.cos(a), (2 + np.cos(b)) * np.sin(a), np.sin(b)]
    assert (p_values(doughnut, sample_size=160) <= 0.05).sum() == 2


def test_structure_with_no_loop_is_not_rejected():
    rng = np.random.default_rng(0)
    for _ in range(3):
        angle = rng.uniform(0, 5, 1500)
        clouds = [
            cw.datasets.sphere(1500, seed=rng),
            rng.standard_t(2, (1500, 3)),
            np.c_[np.cos(angle), np.sin(angle)] + rng.normal(0, 0.03, (1500, 2)),
            4 * np.eye(3)[rng.integers(3, size=1500)] + rng.normal(0, 0.2, (1500, 3)),
        ]
        assert min(p_values(X, sample_size=40).min() for X in clouds) > 0.05


def test_the_search_is_paid_for():
    X = cw.datasets.circle(600)
    searched = cw.cmpi(X, n_samples=12, n_jobs=1)
    fixed = cw.cmpi(X, **searched.options, n_jobs=1)
    sizes = searched.sweep.sample_size.nunique()
    assert searched.test().p_value == pytest.approx(
        2 * sizes * fixed.test().p_value, rel=1e-9, abs=0
    )


def test_only_rows_that_remember_each_other_move_in_blocks():
    rng = np.random.default_rng(0)
    ring, groups = cw.datasets.circle(3000), np.arange(3000)[:, None] // 1000 * 9.0
    for independent in (ring, ring + groups, ring[np.argsort(ring[:, 0])]):
        assert block_rows(as_space(independent), "auto") == 1
    assert 10 < block_rows(as_space(recording(3000, rng)), "auto") < 300


def test_one_turn_in_order_gets_no_p_value_unless_the_order_means_nothing():
    angle = np.linspace(0, 2 * np.pi, 800, endpoint=False)
    result = cw.cmpi(np.c_[np.cos(angle), np.sin(angle)], **QUICK)
    with pytest.raises(ValueError, match=r'too few independent visits.*order="none"'):
        result.test()
    assert result.test(order="none").p_value < 0.01


def test_a_test_is_saved_with_its_result(tmp_path):
    result = cw.cmpi(cw.datasets.circle(500), **QUICK)
    assert result.significance is None
    test = result.test()
    result.save(tmp_path / "run.cmpi")
    loaded = cw.load(tmp_path / "run.cmpi")
    assert loaded.record.test == result.record.test
    assert "null hypothesis that the data has no loop" in loaded.significance.statement
    assert p_equals(test.p_value) in test.plot().axes[0].get_title("left")
    with pytest.raises(ValueError, match="needs the data"):
        loaded.test()


def test_p_values_are_rounded_up():
    texts = [p_equals(p) for p in (1, 0.05, 0.0501, 0.01, 3.21e-5, 0)]
    assert texts == ["p = 1", "p = 0.05", "p = 0.051", "p = 0.01", "p = 3.3e-05", "p < 1e-10"]


def test_one_cluster_with_outliers_copies_or_rounding_is_not_rejected():
    rng = np.random.default_rng(0)
    for _ in range(2):
        rounded = rng.normal(size=(1000, 2))
        rounded[:, 0] = rounded[:, 0].round()
        copies = rng.random((200, 2))[rng.integers(200, size=2000)]
        for X in (rng.standard_t(2, (2000, 10)), copies, rounded):
            assert p_values(X, degree=0).min() > 0.05

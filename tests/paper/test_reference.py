import numpy as np
import pytest
from scipy.spatial.distance import cdist

import cmpi_widget as cw
from tests.references import (
    gudhi_barcode,
    in_order,
    is_cycle,
    lifetime,
    ranked_image_barcode,
    restrict,
    small_cloud,
)


def jaccard(a, b):
    return max(min(a[1], b[1]) - max(a[0], b[0]), 0) / (max(a[1], b[1]) - min(a[0], b[0]))


@pytest.mark.parametrize("degree", [1, 2])
def test_scores_and_spots_follow_the_definitions(degree):
    """Without ties, births and deaths identify bars, so Definitions 2.2 to 3.1 apply literally."""
    matched = 0
    for seed in range(8):
        distances = small_cloud("sphere", 13, seed)
        rng = np.random.default_rng(seed)
        samples = [rng.integers(13, size=24) for _ in range(3)]
        bars = gudhi_barcode(distances, degree)
        if len(np.unique(bars)) < bars.size:
            continue
        weight, spot = np.zeros(len(bars)), np.zeros((len(bars), 2))
        for rows in map(np.unique, samples):
            own = dict(gudhi_barcode(restrict(distances, rows), degree).tolist())
            for birth, death in ranked_image_barcode(distances, rows, degree):
                (k,), bar = np.flatnonzero(bars[:, 1] == death), (birth, own[birth])
                affinity = jaccard(bars[k], bar) * jaccard(bar, (birth, death))
                weight[k] += affinity
                spot[k] += affinity * np.array([birth, own[birth] - birth])
        result = cw.prevalence(distances, metric="precomputed", samples=samples, degree=degree)
        found = result.features.sort_values("birth")
        np.testing.assert_allclose(found[["birth", "death"]], bars)
        np.testing.assert_allclose(found["prevalence"], weight / 3)
        spots = found[["sample_birth", "sample_persistence"]].to_numpy()
        np.testing.assert_allclose(spots[weight > 0] * weight[weight > 0, None], spot[weight > 0])
        assert np.isnan(spots[weight == 0]).all()
        matched += np.count_nonzero(weight)
    assert matched >= 3


@pytest.mark.parametrize("degree", [0, 1, 2])
@pytest.mark.parametrize("kind", ["random", "grid", "few-values"])
def test_every_bar_is_fully_prevalent_in_samples_of_all_rows(degree, kind):
    distances = small_cloud(kind, 24, 1)
    samples = [np.arange(24), np.arange(24)[::-1]]
    result = cw.prevalence(distances, metric="precomputed", samples=samples, degree=degree)
    np.testing.assert_array_equal(in_order(result.bars), gudhi_barcode(distances, degree))
    np.testing.assert_allclose(result.features["prevalence"], 1)


@pytest.mark.parametrize("degree", [0, 1, 2])
@pytest.mark.parametrize("affinity", ["A", "D"])
def test_one_sweep_agrees_with_matching_each_sample_to_the_whole(degree, affinity):
    X = cw.datasets.sphere(60, noise=0.1)
    options = {"degree": degree, "affinity": affinity}
    result = cw.prevalence(X, sample_size=40, n_samples=4, **options)
    expected = dict.fromkeys(map(tuple, result.bars), 0.0)
    for rows in result.samples:
        for match in cw.match(X, np.arange(60), rows, **options).itertuples():
            expected[match.birth_a, match.death_a] += match.affinity / 4
    assert max(expected.values()) > 0
    np.testing.assert_allclose(result.features["prevalence"], list(expected.values()))


def test_a_loop_in_noise_leads_and_is_located():
    X = cw.datasets.circle(1000, dim=30, noise=0.2)
    result = cw.prevalence(X, n_samples=20)
    first, *others = result.features.itertuples()
    assert first.prevalence > max(other.prevalence for other in others)
    assert first.persistence > 2 * max(other.persistence for other in others)
    cycle = result.cycle(0)
    assert is_cycle(cycle)
    turns = np.angle((X[cycle[:, 1], :2] @ [1, 1j]) / (X[cycle[:, 0], :2] @ [1, 1j]))
    assert abs(turns.sum()) == pytest.approx(2 * np.pi)
    assert result.image.values.sum() == pytest.approx(1)
    assert "1,000 rows" in repr(result)


def test_weights_change_the_filtration_and_cycles_follow():
    X, radii = cw.datasets.circle(14, noise=0.05, seed=1), np.full(14, 0.25)
    plain, weighted = (cw.prevalence(X, weights=w, n_samples=3) for w in (None, radii))
    np.testing.assert_allclose(weighted.bars, plain.bars + 0.5)
    assert lifetime(cdist(X, X), weighted.cycle(0)) == pytest.approx(plain.bars[0])


def test_it_draws_the_samples_of_cmpi():
    X, options = cw.datasets.circle(80), {"sample_size": 30, "n_samples": 3, "seed": 5}
    np.testing.assert_array_equal(
        cw.prevalence(X, **options).samples, cw.cmpi(X, **options).samples
    )


def test_a_cloud_without_bars_gives_an_empty_result():
    result = cw.prevalence(np.column_stack([np.arange(9.0), np.zeros(9)]))
    assert result.features.empty and not result.image.values.any()
    with pytest.raises(ValueError, match="no features"):
        result.cycle(0)


def test_a_large_cloud_is_refused_with_the_estimate():
    with pytest.raises(ValueError, match=r"100,000 rows .* GB .* cw\.cmpi"):
        cw.prevalence(np.zeros((100_000, 2)), metric="diffusion")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"checkpoint": "run"}, "checkpoint"), ({"samples": [[0, 1], [2, 99]]}, "row 99")],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        cw.prevalence(cw.datasets.circle(20), **options)

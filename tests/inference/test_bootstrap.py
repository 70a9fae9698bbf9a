import numpy as np
import pytest

import cmpi_widget as cw
from cmpi_widget.inference.bootstrap import resampled_rows

QUICK = {"sample_size": 60, "n_samples": 12, "n_jobs": 1}


def test_intervals_hold_the_large_populations_values_though_few_rows_bias_the_estimate():
    truth = cw.cmpi(cw.datasets.circle(50_000, noise=0.2), **QUICK | {"n_samples": 80}).features
    hits = []
    for seed in range(1, 5):
        found = cw.cmpi(cw.datasets.circle(150, noise=0.2, seed=seed), **QUICK).intervals(n_jobs=1)
        for name in ("prevalence", "birth", "death"):
            low, estimate, high = found.loc[0, [f"{name}_low", name, f"{name}_high"]]
            assert low < estimate < high < low + 0.8
            hits.append(low <= truth.loc[0, name] <= high)
    assert sum(hits) >= 11


def test_a_lower_level_gives_a_narrower_interval():
    result = cw.cmpi(cw.datasets.circle(500), **QUICK)
    half, most = (result.intervals(level, n_jobs=1).loc[0] for level in (0.5, 0.95))
    assert most.death_low < half.death_low < half.death_high < most.death_high
    with pytest.raises(ValueError, match="between 0 and 1"):
        result.intervals(95)


def test_blocks_of_time_are_resampled_whole():
    steps = np.diff(resampled_rows(100, 10, np.random.default_rng(0)).reshape(10, 10))
    assert set(steps.ravel() % 100) == {1}


def test_compare_says_how_far_apart_chance_puts_two_images():
    results = [cw.cmpi(cw.datasets.circle(400, seed=seed), **QUICK) for seed in range(5)]
    comparison = cw.compare([*results, results[0].image, results[1].image])
    real = comparison.distances.to_numpy()[np.triu_indices(5, 1)].mean()
    assert 0.5 < comparison.chance.to_numpy()[:5, :5].mean() / real < 2
    assert np.isnan(comparison.chance.loc[5, 6]) and "By chance alone" in repr(comparison)

"""Loops that only a few rows of a big cloud lie on."""

import numpy as np
import pytest
from scipy.spatial import KDTree

import cmpi_widget as cw
from benchmarks.rare import LOOPS, NO_LOOPS
from cmpi_widget.analysis.parts import parts_of
from cmpi_widget.files.intake import as_space
from cmpi_widget.geometry.strands import near_neighbours

QUICK = {"n_samples": 10, "sample_size": 80, "rare": True, "n_jobs": 1}


def hidden(*others):
    """A small loop in the first 300 rows, beside a large one."""
    small = cw.datasets.circle(300, noise=0.03, seed=1) / 10 + [1.3, 0]
    return np.vstack([small, cw.datasets.circle(30_000, noise=0.03), *others])


def test_a_rare_loop_is_a_feature_like_any_other(tmp_path):
    X = hidden()
    result = cw.cmpi(X, n_samples=10, n_jobs=1)
    assert (result.betti, list(result.record.rare)) == (2, [1])
    assert 0.005 < result.record.rare[1] < 0.015
    assert "rare" in result.answer and result.description[0].startswith("10 samples")
    assert result.cycle(1).max() < 300 <= result.cycle(0).min()
    assert cw.cmpi(X, **result.options).features.equals(result.features)
    assert cw.cmpi(X, **result.options | {"rare": False}).betti == 1

    result.save(tmp_path / "rare.cmpi")
    loaded = cw.load(tmp_path / "rare.cmpi", data=X)
    assert loaded.answer == result.answer and loaded.features.equals(result.features)
    assert np.array_equal(loaded.cycle(1), result.cycle(1))
    truth = np.exp(1j * np.arctan2(X[:300, 1], X[:300, 0] - 1.3))
    found = np.exp(1j * loaded.angles(1)["angle"].to_numpy()[:300])
    assert max(abs(np.mean(found / truth)), abs(np.mean(found * truth))) > 0.97


@pytest.mark.slow
def test_each_rare_loop_counts_once():
    other = cw.datasets.circle(1200, noise=0.03, seed=2) / 4 + [0, 3]
    assert cw.cmpi(hidden(other), **QUICK).betti == 3
    assert cw.cmpi(hidden(other), **QUICK | {"sample_size": 500}).betti == 3


@pytest.mark.parametrize("name", ["beside a crowd, 50 columns", "through a cluster, 10 columns"])
def test_three_rows_in_a_thousand_are_enough(name):
    assert cw.cmpi(LOOPS[name](100_000, np.random.default_rng(0)), **QUICK).betti == 1


@pytest.mark.slow
@pytest.mark.parametrize("name", NO_LOOPS)
def test_no_loop_is_made_up(name):
    assert not cw.cmpi(NO_LOOPS[name](20_000, np.random.default_rng(0)), **QUICK).record.rare


def test_the_luckiest_chance_hole_is_no_loop():
    X = NO_LOOPS["crowd, 2 columns"](100_000, np.random.default_rng(103))
    assert any(parts_of(as_space(X), 103))
    assert not cw.cmpi(X, **QUICK, seed=103).record.rare


def test_at_most_half_of_the_rows_are_read():
    space, read = as_space(hidden()), set()
    take = space.coordinates
    space.coordinates = lambda rows: read.update(rows.tolist()) or take(rows)
    assert any(parts_of(space, 0)) and len(read) <= len(space) / 2


def test_neighbours_on_a_curve_are_nearly_exact():
    X = cw.datasets.circle(3000, noise=0) + 1e8
    exact = KDTree(X).query(X, 11)[1][:, 1:]
    assert np.mean(np.sort(near_neighbours(X)) == np.sort(exact)) > 0.98

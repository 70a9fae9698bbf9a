"""Degree 2 against independent references."""

import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from cmpi_widget.homology.edges import Vertices
from cmpi_widget.homology.matching import pair_deaths
from cmpi_widget.homology.voids import barcode as voids
from cmpi_widget.homology.voids import flow
from tests import references
from tests.references import in_order, restrict, small_cloud


def member(distances, positions):
    return positions, voids.summarise(restrict(distances, positions))


def image_bars(summary, deaths):
    return in_order(zip(summary.bars[:, 0], deaths.value, strict=True))


def sphere(n, seed):
    points = np.random.default_rng(seed).normal(size=(n, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


@pytest.mark.parametrize("kind", references.KINDS)
def test_bars_agree_with_gudhi(kind):
    found = 0
    for seed, n in enumerate([9, 14, 20, 27, 35, 44, 54, 66]):
        distances = small_cloud(kind, n, seed)
        bars = voids.bars(distances)
        np.testing.assert_array_equal(in_order(bars), references.gudhi_barcode(distances, 2))
        found += len(bars)
    assert found > 0


def test_bars_agree_with_ripser_past_512_points():
    from ripser import ripser

    # Many small clouds and one point near them all, which keeps Ripser's complex small.
    distances = np.full((601, 601), 3.0)
    for seed, rows in enumerate(np.random.default_rng(0).permutation(600).reshape(20, 30)):
        distances[np.ix_(rows, rows)] = small_cloud("non-metric", 30, seed).astype(np.float32)
    distances[600] = distances[:, 600] = 2
    distances[600, 600] = 0
    expected = in_order(ripser(distances, 2, 2.5, distance_matrix=True)["dgms"][2])
    assert len(expected) > 2 * 64
    np.testing.assert_array_equal(in_order(voids.bars(distances)), expected)


@pytest.mark.parametrize(
    ("reference", "n", "seeds"),
    [(references.ranked_image_barcode, 14, 10), (references.oineus_image_barcode, 28, 3)],
)
def test_images_agree_with(reference, n, seeds):
    rng, shortened = np.random.default_rng(n), 0
    for distances in references.small_clouds(n, seeds):
        members = [member(distances, np.sort(rng.permutation(n)[: n * k // 7])) for k in (5, 6)]
        for (positions, summary), deaths in zip(
            members, voids.images(distances, members), strict=True
        ):
            expected = reference(distances, positions, 2)
            np.testing.assert_array_equal(image_bars(summary, deaths), expected)
            assert not (deaths.value > summary.bars[:, 1]).any()
            shortened += np.count_nonzero(deaths.value < summary.bars[:, 1])
    assert shortened > 0


def test_images_of_several_batches_of_tied_bars_agree_with_oineus():
    distances = np.ceil(30 * small_cloud("non-metric", 44, 0))
    positions, summary = member(distances, np.arange(3, 44))
    (deaths,) = voids.images(distances, [(positions, summary)])
    expected = references.oineus_image_barcode(distances, positions, 2)
    assert len(expected) > 64
    np.testing.assert_array_equal(image_bars(summary, deaths), expected)


def test_copies_of_points_leave_every_bar_its_own_death():
    """So ties are broken alike in a sample and in a union, bar by bar."""
    rng = np.random.default_rng(0)
    for distances in references.small_clouds(30, 2):
        summary = voids.summarise(distances)
        rows = np.sort(np.concatenate([np.arange(30), rng.integers(30, size=15)]))
        first, last = rows.searchsorted(range(30)), rows.searchsorted(range(30), "right") - 1
        a, b = voids.images(restrict(distances, rows), [(first, summary), (last, summary)])
        own = np.arange(len(summary.bars))
        expected = np.column_stack([own, own, summary.bars[:, 1]])
        np.testing.assert_array_equal(pair_deaths(a, b), expected)


def test_a_limit_changes_no_death_up_to_it_and_neither_does_the_matrix_layout():
    rows, compared = np.random.default_rng(0).permutation(60), 0
    for distances in references.small_clouds(60, 1):
        members = pickle.loads(
            pickle.dumps([member(distances, np.arange(k, 50 + k)) for k in (0, 9)])
        )
        whole = voids.images(distances, members)
        vertices = Vertices(np.triu(restrict(distances, rows.argsort())), rows.astype(np.uint32))
        for limit in np.unique(whole[0].value[whole[0].edge >= 0])[::10]:
            for full, cut in zip(whole, voids.images(vertices, members, limit), strict=True):
                early = full.value <= limit
                np.testing.assert_array_equal(np.array(cut)[:, early], np.array(full)[:, early])
                assert (cut.edge[~early] == -1).all()
                compared += early.sum()
    assert compared > 100


def test_one_edge_can_kill_more_voids_than_fit_in_a_batch():
    # Two poles joined to a complete bipartite graph, which has 12 × 12 loops.
    part = np.repeat([0, 1, 2], [13, 13, 2])
    distances = np.where(part[:, None] == part, 3.0, 1.0)
    distances[26, 27] = distances[27, 26] = 2
    np.fill_diagonal(distances, 0)
    positions, summary = member(distances, np.arange(28))
    np.testing.assert_array_equal(summary.bars, [[1, 2]] * 144)
    (deaths,) = voids.images(distances, [(positions, summary)])
    assert len(set(deaths.edge)) == 1 and len(set(deaths.simplex)) == 144


def test_a_flow_that_runs_out_of_room_starts_again(monkeypatch):
    distances = small_cloud("non-metric", 40, 0)
    expected, finished, one_pass = voids.bars(distances), [], flow._flow
    monkeypatch.setattr(flow, "_CELLS_PER_EDGE", 0)
    monkeypatch.setattr(flow, "_flow", lambda *a: finished.append(one_pass(*a)) or finished[-1])
    np.testing.assert_array_equal(voids.bars(distances), expected)
    assert not all(finished)


def test_gaps_of_rounding_error_are_no_bars():
    distances = small_cloud("few-values", 30, 0)
    rounded = distances * (1 + 1e-15 * small_cloud("non-metric", 30, 0))
    exact = in_order(voids.bars(distances))
    assert 0 < len(exact) < len(references.gudhi_barcode(rounded, 2))
    np.testing.assert_array_equal(in_order(voids.bars(rounded).round(9)), exact)


def test_a_representative_lives_as_long_as_its_bar():
    checked = 0
    for distances in references.small_clouds(19, 4):
        summary = voids.summarise(distances)
        cycles = voids.representatives(distances, summary, np.arange(len(summary.bars)))
        for bar, cycle in zip(summary.bars, cycles, strict=True):
            assert references.is_cycle(cycle)
            assert references.lifetime(distances, cycle) == tuple(bar)
            checked += 1
    assert checked > 30


def test_a_spheres_representative_is_small_and_encloses_the_centre():
    points = sphere(300, 0)
    distances = cdist(points, points)
    summary = voids.summarise(distances)
    longest = np.diff(summary.bars).argmax()
    (cycle,) = voids.representatives(distances, summary, [longest])
    assert references.is_cycle(cycle)
    assert distances[cycle, np.roll(cycle, 1, axis=1)].max() == summary.bars[longest, 0]
    assert len(np.unique(cycle)) < 100
    crossed = (np.linalg.solve(points[cycle].transpose(0, 2, 1), np.ones(3)) > 0).all(axis=1)
    assert crossed.sum() % 2 == 1  # by a ray from the centre


@pytest.mark.parametrize("n", [1, 2, 3, 5, 70])
@pytest.mark.parametrize("length", [0.0, 1.0])
def test_a_simplex_has_no_void(n, length):
    distances = length * (1 - np.eye(n))
    positions, summary = member(distances, np.arange(n))
    (deaths,) = voids.images(distances, [(positions, summary)])
    assert summary.bars.shape == (0, 2) and deaths.value.shape == (0,)

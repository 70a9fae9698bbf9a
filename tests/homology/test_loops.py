import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import cmpi_widget as cw
from cmpi_widget.homology.edges import Vertices, all_vertices, edges_among, sorted_edges
from cmpi_widget.homology.loops import annotations
from cmpi_widget.homology.loops import barcode as loops
from tests import references as ref
from tests.references import KINDS, in_order, restrict, small_cloud


def image_bars(distances, positions):
    summary = loops.summarise(restrict(distances, positions))
    (deaths,) = loops.images(distances, [(positions, summary)])
    return in_order(np.column_stack([summary.bars[:, 0], deaths.value]))


def half_of(n, seed):
    return np.sort(np.random.default_rng(seed).choice(n, 2 * n // 3, replace=False))


def lasting(bars):
    return bars[bars[:, 1] - bars[:, 0] > 1e-13 * bars[:, 1]]


@pytest.mark.parametrize("kind", KINDS)
def test_bars_agree_with_gudhi(kind):
    for seed, n in enumerate([1, 2, 3, 4, 9, 20, 20, 40, 40, 70]):
        distances = small_cloud(kind, n, seed) if n > 3 else 1 - np.eye(n)
        expected = lasting(ref.gudhi_barcode(distances, 1))
        np.testing.assert_array_equal(in_order(loops.bars(distances)), expected)


@pytest.mark.parametrize(("n", "dim"), [(60, 2), (320, 40), (321, 40), (530, 3), (600, 30)])
def test_barcode_agrees_with_ripser(n, dim):
    from ripser import ripser

    # Lengths that float32 holds exactly, so that both see the same ties.
    distances = squareform(pdist(cw.datasets.circle(n, dim=dim, noise=0.25, seed=n)).astype("f4"))
    expected = in_order(ripser(distances, distance_matrix=True)["dgms"][1])
    np.testing.assert_array_equal(in_order(cw.barcode(distances, metric="precomputed")), expected)


def test_tangled_loops_agree_with_ripser():
    from ripser import ripser

    n = 140
    # Random lengths need thousands of additions, over many blocks of relations.
    distances = squareform(1.0 + np.random.default_rng(n).permutation(n * (n - 1) // 2))
    expected = in_order(ripser(distances, distance_matrix=True)["dgms"][1])
    np.testing.assert_array_equal(in_order(loops.bars(distances)), expected)
    np.testing.assert_array_equal(image_bars(distances, np.arange(n)), expected)


def test_a_late_loop_among_far_outliers_is_found():
    corners = 1000 * np.array([[0, 0], [1, 0], [1, 1], [0, 1.0]])
    blob = np.random.default_rng(0).normal(size=(200, 2))
    bars = cw.barcode(np.vstack([blob, corners + 5000]))
    np.testing.assert_allclose(bars[-1], [1000, 1000 * np.sqrt(2)])


def test_rounding_makes_no_bars():
    grid = np.indices((6, 6, 3)).reshape(3, -1).T
    np.testing.assert_allclose(
        in_order(cw.barcode(0.1 * grid).round(9)), 0.1 * in_order(cw.barcode(grid)), atol=1e-9
    )


@pytest.mark.parametrize("kind", KINDS)
def test_images_agree_with_ranks(kind):
    for seed in range(4):
        distances, positions = small_cloud(kind, 15, seed), half_of(15, seed)
        expected = lasting(ref.ranked_image_barcode(distances, positions, 1))
        np.testing.assert_array_equal(image_bars(distances, positions), expected)


@pytest.mark.parametrize("kind", KINDS)
def test_images_agree_with_oineus(kind):
    for seed in range(3):
        distances, positions = small_cloud(kind, 40, seed), half_of(40, seed)
        expected = lasting(ref.oineus_image_barcode(distances, positions, 1))
        np.testing.assert_allclose(image_bars(distances, positions), expected, rtol=1e-12)


def test_the_image_of_everything_is_the_barcode_beyond_one_block_of_bits():
    distances = squareform(pdist(np.random.default_rng(0).normal(size=(600, 30))))
    bars = loops.bars(distances)
    assert len(bars) > 1024
    np.testing.assert_array_equal(image_bars(distances, np.arange(600)), in_order(bars))


@pytest.mark.parametrize("kind", KINDS)
def test_a_representative_lives_exactly_as_long_as_its_bar(kind):
    checked = 0
    for seed in range(3):
        distances = small_cloud(kind, 24, seed)
        summary = loops.summarise(distances)
        if len(summary.bars):
            cycles = loops.representatives(distances, summary, np.arange(len(summary.bars)))
            for bar, cycle in zip(summary.bars, cycles, strict=True):
                assert ref.is_cycle(cycle)
                assert ref.lifetime(distances, cycle) == tuple(bar)
                assert distances[*cycle[0]] == bar[0]
                checked += 1
    assert checked


@pytest.mark.parametrize("n", [2, 7, 64, 65, 130, 400])
@pytest.mark.parametrize("lengths", ["plain", "tied", "nearly tied", "wild"])
def test_edges_come_by_length_then_ends(n, lengths):
    rng = np.random.default_rng(n)
    count = n * (n - 1) // 2
    values = {
        "plain": rng.random(count),
        "tied": rng.integers(0, 4, count) / 4,
        "nearly tied": rng.integers(1, 4, count) / 4 + 2e-16 * rng.integers(0, 5, count),
        "wild": 10.0 ** rng.uniform(-300, 0, count),
    }[lengths]
    matrix, rows = squareform(values), rng.permutation(n).astype(np.uint32)[: max(2, n - 5)]
    u, v = np.triu_indices(len(rows), 1)
    length = matrix[rows[u], rows[v]]
    order = np.lexsort((v, u, length))
    for above, limit in [(-1, np.inf), (0.25, 0.75), (2, 3)]:
        inside = order[(length[order] > above) & (length[order] <= limit)]
        found = sorted_edges(Vertices(np.triu(matrix), rows), limit, above)
        np.testing.assert_array_equal(found, np.column_stack([u, v])[inside])
    rows.sort()
    np.testing.assert_array_equal(
        edges_among(sorted_edges(all_vertices(matrix), 0.5), n, rows),
        sorted_edges(Vertices(matrix, rows), 0.5),
    )


def test_too_many_loops_are_refused(monkeypatch):
    monkeypatch.setattr(annotations, "MOST_ENTRIES", 100)
    with pytest.raises(ValueError, match="too many to follow"):
        loops.bars(small_cloud("non-metric", 40, 0))

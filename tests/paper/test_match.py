from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import cmpi_widget as cw
from cmpi_widget.homology.matching import Deaths, last_overlap, pair_deaths
from tests.references import in_order, ranked_image_barcode

REFERENCE = np.load(Path(__file__).parents[1] / "reference-matches.npz")
CIRCLE = cw.datasets.circle(150, dim=3, noise=0.2, seed=1)


@pytest.mark.parametrize("case", range(20))
def test_matches_agree_with_the_papers_code(case):
    points, a, b, expected = (
        REFERENCE[f"{name}_{case}"] for name in ("points", "a", "b", "matches")
    )
    found = cw.match(points, a, b).drop(columns="image_death").to_numpy()
    found, expected = (rows[np.argsort(rows[:, 0])] for rows in (found, expected))
    np.testing.assert_allclose(found[:, :4], expected[:, :4], atol=1e-4)
    np.testing.assert_allclose(found[:, 4], expected[:, 4], atol=5e-3)


def test_a_sample_matches_itself_bar_for_bar():
    found = cw.match(CIRCLE, range(80), [*range(80), 3, 3])
    np.testing.assert_array_equal(found.affinity, 1)
    bars = found[["birth_a", "death_b"]].to_numpy()
    np.testing.assert_array_equal(in_order(bars), in_order(cw.barcode(CIRCLE[:80])))


@pytest.mark.parametrize("kind", "ABCD")
def test_affinities_are_products_of_jaccard_indices(kind):
    def jaccard(i, j):
        return max(min(i[1], j[1]) - max(i[0], j[0]), 0) / (max(i[1], j[1]) - min(i[0], j[0]))

    found = cw.match(CIRCLE, range(130), range(25, 150), affinity=kind)
    assert len(found) > 2
    for row in found.itertuples():
        a, b = (row.birth_a, row.death_a), (row.birth_b, row.death_b)
        image_a, image_b = (a[0], row.image_death), (b[0], row.image_death)
        bars, images = jaccard(a, b), jaccard(image_a, image_b)
        kept = jaccard(a, image_a) * jaccard(b, image_b)
        expected = {
            "A": bars * kept,
            "B": images * kept,
            "C": bars * images * kept,
            "D": bars * images,
        }
        assert row.affinity == pytest.approx(expected[kind])


def test_several_deaths_on_one_edge_pair_by_simplex():
    a = Deaths(
        np.array([1.0, 2, 2, np.nan, 3]), np.array([5, 9, 9, -1, 12]), np.array([0, 1, 2, -1, 0])
    )
    b = Deaths(np.array([2.0, 1, np.nan]), np.array([9, 5, -1]), np.array([2, 7, -1]))
    assert pair_deaths(a, b).tolist() == [[0, 1, 1], [2, 0, 2]]


def test_image_barcode_takes_repeated_rows_in_any_order():
    points, rows = CIRCLE[:16], [9, 2, 2, 14, 0, 5, 7, 11, 12, 3, 9, 15, 8]
    expected = ranked_image_barcode(squareform(pdist(points)), np.unique(rows), 1)
    assert len(expected)
    np.testing.assert_allclose(in_order(cw.image_barcode(points, rows)), expected)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([0, 150], "row 150"),
        ([-1, 2], "row -1"),
        ([], "non-empty"),
        ([0.5], "whole"),
        ([True], "mask"),
    ],
)
def test_bad_rows_are_named(rows, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cw.match(CIRCLE, rows, [1, 2, 3])


def test_a_huge_cloud_is_pointed_to_cmpi():
    with pytest.raises(ValueError, match=r"cw\.cmpi"):
        cw.barcode(np.zeros((100_000, 2)))


def test_the_last_overlap_is_that_of_some_two_bars():
    rng = np.random.default_rng(0)
    for _ in range(200):
        a, b = (
            np.cumsum(rng.integers(1, (20, 4), (k, 2)), 1, float) for k in rng.integers(5, size=2)
        )
        ends = [min(x[1], y[1]) for x in a for y in b if max(x[0], y[0]) < min(x[1], y[1])]
        assert last_overlap(a, b) == max(ends, default=0)

import numpy as np
import pytest
from ripser import ripser
from scipy.spatial.distance import pdist, squareform

from cmpi_widget.homology.loops import barcode as loops
from cmpi_widget.homology.loops import circular
from cmpi_widget.homology.loops.cocycles import integer_cocycles


@pytest.mark.parametrize("seed", range(30))
def test_a_basis_of_integer_cocycles(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(40, rng.choice([2, 4, 20])))
    lengths = pdist(points.round() if seed % 3 == 0 else points)
    distances, limit = squareform(lengths), np.quantile(lengths, rng.uniform(0.05, 0.4))
    cocycles = integer_cocycles(distances, limit)

    joined = distances <= limit
    bars = ripser(2.0 - joined - np.eye(40), distance_matrix=True, coeff=47)["dgms"][1]
    assert len(cocycles) == np.sum(bars[:, 0] == 1)
    u, v, w = np.nonzero(joined[:, :, None] & joined[:, None, :] & joined)
    assert not (cocycles[:, u, v] + cocycles[:, v, w] + cocycles[:, w, u]).any()
    tails, heads = np.nonzero(np.triu(joined, 1))
    coboundaries = (np.eye(40)[heads] - np.eye(40)[tails]).T
    rank = np.linalg.matrix_rank(np.vstack([coboundaries, cocycles[:, tails, heads]]))
    assert rank == np.linalg.matrix_rank(coboundaries) + len(cocycles)


def longest_bars_chart(points):
    distances = squareform(pdist(points))
    summary = loops.summarise(distances)
    bar = np.diff(summary.bars).argmax()
    [cycle] = loops.representatives(distances, summary, np.array([bar]))
    return circular.chart(distances, distances, summary.bars[bar, 1], cycle)


def test_a_regular_polygon_gets_even_angles():
    corners = np.exp(2j * np.pi * np.arange(11) / 11)
    phases = longest_bars_chart(np.column_stack([corners.real, corners.imag])).phases
    assert np.allclose(np.abs(np.angle(phases / np.roll(phases, 1))), 2 * np.pi / 11)


def test_the_projective_planes_loop_has_no_angle():
    x = np.random.default_rng(0).normal(size=(200, 3))
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    assert longest_bars_chart(np.einsum("ni,nj->nij", x, x).reshape(200, 9)) is None

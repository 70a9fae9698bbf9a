import numpy as np
import pytest
from ripser import ripser

from cmpi_widget import datasets, privacy

gudhi = pytest.importorskip("gudhi")


def test_a_known_distance():
    found = privacy.shift_invariant_distance([(0, 4), (1, 3)], [(10, 15), (11, 13)])
    assert float(found) == pytest.approx(0.5, abs=1e-6)
    assert found.shift == pytest.approx(10.5, abs=1e-6)


def test_flipping_only_shifts_the_log_diagrams():
    circle = datasets.circle(100, noise=0.05)
    before, after = (ripser(x)["dgms"] for x in (circle, privacy.flipped_positions(circle, 1)))
    for a, b in zip(privacy.log_diagrams(before), privacy.log_diagrams(after), strict=True):
        assert privacy.shift_invariant_distance(a, b).distance < 1e-5
    assert gudhi.bottleneck_distance(a, b) == pytest.approx(0.386, abs=1e-3)
    for a, b in zip(before, after, strict=True):
        assert privacy.log_bottleneck(a, b).distance < 1e-5


@pytest.mark.parametrize("seed", range(12))
def test_no_shift_on_a_fine_grid_does_better(seed):
    rng = np.random.default_rng(seed)
    a, b = (np.cumsum(rng.random((rng.integers(1, 7), 2)) * 2, axis=1) for _ in range(2))
    a, b = (np.round(bars) if seed % 3 == 0 else bars for bars in (a, b))
    costs = [gudhi.bottleneck_distance(a + s, b, 0) for s in np.arange(-4, 4, 0.01)]
    found = privacy.shift_invariant_distance(a, b)
    assert min(costs) - 0.0051 <= found.distance <= min(costs) + 1e-8
    assert gudhi.bottleneck_distance(a + found.shift, b, 0) <= found.distance + 1e-8
    rough = privacy.shift_invariant_distance(a, b, keep=2)
    assert abs(rough.distance - found.distance) <= rough.error_bound + 1e-8


def test_empty_infinite_and_bad_diagrams():
    assert privacy.shift_invariant_distance([], [(0, 3), (1, np.inf)]).distance == 1.5
    assert privacy.log_bottleneck([], [(0, np.inf)]).distance == 0
    with pytest.raises(ValueError, match="no later than its death"):
        privacy.shift_invariant_distance([(2, 1)], [])


@pytest.mark.filterwarnings("ignore::cmpi_widget.privacy.PrivacyWarning")
def test_a_larger_graph_pays_less_for_privacy():
    def cost(n, seed):
        circle = 0.4**0.5 * datasets.circle(n, noise=0, seed=seed)
        graph = privacy.dot_product_graph(np.insert(circle, 0, 0.5**0.5, axis=1), seed=10 + seed)
        release = privacy.edge_flip(graph, 1, insecure_seed=20 + seed)
        private = privacy.graph_shape(release, n_clusters=1, epsilon=1)
        return private.distance(privacy.graph_shape(graph, n_clusters=1)).distance

    small, large = (np.mean([cost(n, seed) for seed in range(3)]) for n in (500, 2000))
    assert small == pytest.approx(0.42, abs=0.12) and large == pytest.approx(0.22, abs=0.06)

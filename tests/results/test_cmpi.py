import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import norm

import cmpi_widget as cw
from cmpi_widget.analysis.pipeline import Analysis
from cmpi_widget.core import crossmatch
from cmpi_widget.core.options import Options
from tests.references import is_cycle, lifetime

CIRCLE = cw.datasets.circle(3000, dim=5, noise=0.2, seed=2)
SMALL = {"sample_size": 60, "n_samples": 10, "n_jobs": 1}
LENGTHS = ["birth", "death", "persistence"]


@pytest.fixture(scope="module")
def result():
    return cw.cmpi(CIRCLE, **SMALL)


def test_the_papers_torus():
    top = cw.cmpi(cw.datasets.ellipse_torus(), sample_size=150, n_jobs=1).features.iloc[0]
    assert top.prevalence > 0.8
    assert (top.birth, top.persistence) == pytest.approx((1.03, 0.37), abs=0.02)


def test_image_patches_have_one_prevalent_loop():
    prevalence = cw.cmpi(cw.datasets.image_patches(), sample_size=150, n_jobs=1).features.prevalence
    assert prevalence[0] > 0.3 > 0.1 > prevalence[1]


def test_dense_natural_patches_have_one_loop():
    path = Path(__file__).parents[3] / "shared/data/nk300c30Dct.mat"
    if not path.exists():
        pytest.skip("the third-party data sets are not beside this checkout")
    assert cw.cmpi(cw.read(path), n_jobs=1).betti == 1


@pytest.mark.parametrize(
    "cloud",
    [
        CIRCLE,
        CIRCLE[:100],
        np.indices((40, 30)).reshape(2, -1).T,
        np.indices((9, 9)).reshape(2, -1).T,
    ],
    ids=["spread", "overlapping", "tied", "tied and overlapping"],
)
def test_the_graph_holds_the_matches_of_every_pair(cloud):
    result = cw.cmpi(cloud, sample_size=50, n_samples=7, n_jobs=1)
    graph = result.graph
    for i, j in combinations(range(7), 2):
        own = (graph.sample[graph.edges] == (i, j)).all(axis=1)
        u, v = graph.edges[own].T
        found = zip(
            graph.birth[u],
            graph.death[u],
            graph.birth[v],
            graph.death[v],
            graph.affinity[own],
            strict=True,
        )
        expected = cw.match(cloud, result.samples[i], result.samples[j]).drop(columns="image_death")
        assert sorted(found) == sorted(map(tuple, expected.to_numpy()))
    assert len(graph.edges) > 10


def test_features_follow_their_definitions(result):
    graph, features = result.graph.to_networkx(), result.features
    assert features.prevalence.is_monotonic_decreasing
    assert features.prevalence.min() > 0
    for k, row in features.iterrows():
        inside = graph.subgraph(v for v, cluster in graph.nodes(data="cluster") if cluster == k)
        total = inside.size("weight")
        assert row.prevalence == pytest.approx(total / 45)
        assert row.support == len(inside) == len({graph.nodes[v]["sample"] for v in inside})
        for end in ("birth", "death"):
            mean = (
                sum(graph.nodes[v][end] * d for v, d in inside.degree(weight="weight")) / total / 2
            )
            assert row[end] == pytest.approx(mean)


@pytest.mark.parametrize("sigma", ["auto", 0.003, 0.5])
def test_the_image_integrates_gaussians_over_pixels(sigma):
    result = cw.cmpi(CIRCLE, sample_size=120, n_samples=25, sigma=sigma, resolution=150, n_jobs=1)
    image, features = result.image, result.features
    across, up = (
        np.diff(norm.cdf(np.linspace(*ends, 151), centres.to_numpy()[:, None], image.sigma))
        for ends, centres in [
            (image.extent[:2], features.birth),
            (image.extent[2:], features.persistence),
        ]
    )
    expected = (up.T * features.prevalence.to_numpy()) @ across
    np.testing.assert_allclose(image.values, expected / expected.sum(), atol=1e-13)
    assert image.values.min() >= 0


@pytest.mark.parametrize(
    ("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e8), (1e-250, 0), (1e250, 0)]
)
def test_scaling_and_shifting_change_only_the_units(result, scale, shift):
    moved = cw.cmpi(CIRCLE * scale + shift, **SMALL)
    features = moved.features.assign(**{name: moved.features[name] / scale for name in LENGTHS})
    pd.testing.assert_frame_equal(features, result.features, rtol=1e-4, atol=1e-6)
    np.testing.assert_allclose(moved.image.values, result.image.values, atol=1e-8)
    np.testing.assert_allclose(np.divide(moved.image.extent, scale), result.image.extent, atol=1e-6)
    np.testing.assert_array_equal(moved.cycle(0), result.cycle(0))


@pytest.mark.slow
def test_one_and_two_workers_give_identical_results():
    one, two = (cw.cmpi(CIRCLE, sample_size=150, n_samples=30, n_jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one.features, two.features, check_exact=True)
    np.testing.assert_array_equal(one.graph.edges, two.graph.edges)
    np.testing.assert_array_equal(one.image.values, two.image.values)


def test_frames_distances_and_functions_give_the_same_features():
    cloud = CIRCLE[:120]
    expected = cw.cmpi(cloud, **SMALL).features
    for X, metric in [
        (pd.DataFrame(cloud), "euclidean"),
        (squareform(pdist(cloud)), "precomputed"),
        (cloud, lambda x, y: np.linalg.norm(x - y)),
    ]:
        pd.testing.assert_frame_equal(cw.cmpi(X, metric=metric, **SMALL).features, expected)


def test_a_result_names_its_columns_as_text():
    frame = pd.DataFrame(CIRCLE[:200, :2], columns=["<img src=x>", "y"]).assign(tissue="lung")
    result = cw.cmpi(frame, **SMALL)
    assert "Coordinates: <img src=x>, y." in repr(result)
    assert "Coordinates: &lt;img src=x&gt;, y." in result._repr_html_()


def test_only_sampled_rows_are_compared():
    seen = set()

    def metric(x, y):
        seen.update((int(x[-1]), int(y[-1])))
        return np.linalg.norm(x[:-1] - y[:-1])

    numbered = np.column_stack([CIRCLE, np.arange(len(CIRCLE))])
    result = cw.cmpi(numbered, metric=metric, sample_size=20, n_samples=4, n_jobs=1)
    assert seen == set(np.concatenate(result.samples))


def test_a_cycle_is_born_and_dies_with_the_central_bar():
    result = cw.cmpi(CIRCLE[:300], sample_size=30, n_samples=12, n_jobs=1)
    graph = result.graph
    for k in result.features.index:
        centre, cycle = graph.members(k)[0], result.cycle(k)
        rows = np.unique(result.samples[graph.sample[centre]])
        assert is_cycle(cycle)
        assert np.isin(cycle, rows).all()
        life = lifetime(squareform(pdist(CIRCLE[rows])), np.searchsorted(rows, cycle))
        assert life == pytest.approx((graph.birth[centre], graph.death[centre]), rel=1e-14)
    np.testing.assert_array_equal(result.cycle(0)[:, 1], np.roll(result.cycle(0)[:, 0], -1))
    with pytest.raises(ValueError, match="feature's number"):
        result.cycle(len(result.features))


def test_a_line_has_no_features():
    result = cw.cmpi(np.linspace(0, 1, 200)[:, None] * [1, 2], n_jobs=1)
    assert result.features.empty
    assert result.betti == 0
    assert result.image.values.shape == (500, 500)
    assert not result.image.values.any()


def test_more_samples_compute_only_new_pairs_and_a_new_sigma_none(monkeypatch):
    computed, match_tile = [], crossmatch.match_tile
    monkeypatch.setattr(
        crossmatch, "match_tile", lambda *a: computed.extend(a[-1]) or match_tile(*a)
    )
    analysis = Analysis(CIRCLE)
    for options, total in [
        ({}, 45),
        ({"n_samples": 14}, 91),
        ({"sigma": 0.3, "affinity": "B"}, 91),
    ]:
        *_, last = analysis.run(Options(**SMALL | options))
        assert len(computed) == total
        fresh = cw.cmpi(CIRCLE, **SMALL | options)
        del computed[total:]
        pd.testing.assert_frame_equal(
            cw.Result(last.result()).features, fresh.features, check_exact=True
        )


def test_equal_weights_shift_the_bars(result):
    weighted = cw.cmpi(CIRCLE, weights=np.full(len(CIRCLE), 0.5), **SMALL)
    np.testing.assert_allclose(weighted.features.birth, result.features.birth + 1)
    np.testing.assert_allclose(weighted.features.prevalence, result.features.prevalence)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample_size": 3}, "sample_size"),
        ({"sample_size": 10**6}, "10,000"),
        ({"sample_size": "big"}, "sample_size"),
        ({"sample_size": 20.5}, "sample_size"),
        ({"n_samples": 1}, "n_samples"),
        ({"degree": 3}, "degree"),
        ({"degree": True}, "degree"),
        ({"metric": "eucledian"}, "Unknown metric"),
        ({"affinity": "E"}, "affinity"),
        ({"sigma": 0}, "sigma"),
        ({"sigma": np.nan}, "sigma"),
        ({"resolution": 0}, "resolution"),
        ({"seed": -1}, "seed"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"pca": 0}, "pca"),
        ({"progress": "yes"}, "progress"),
        ({"samples": 5}, "n_samples"),
        ({"samples": [[1, 2, 3]]}, "number of samples"),
        ({"samples": [[1, 2], [5000]]}, "row 5000"),
        ({"weights": np.ones(3)}, "each of 3000 rows"),
        ({"weights": -np.ones(3000)}, "not negative"),
        ({"metric": lambda x, y: np.nan, "sample_size": 10}, "gives nan"),
    ],
)
def test_senseless_options_are_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cw.cmpi(CIRCLE, **SMALL | options)


@pytest.mark.parametrize(
    ("cloud", "message"),
    [(np.eye(3) + 1, "Too few rows"), ([[0, np.nan]] * 9, "NaN"), ([[0, np.inf]] * 9, "(?i)inf")],
)
def test_bad_clouds_are_named(cloud, message):
    with pytest.raises(ValueError, match=message):
        cw.cmpi(cloud)


@pytest.mark.slow
def test_a_second_process_compiles_nothing_and_loads_no_front_end(result):
    script = (
        "import sys, cmpi_widget as cw\n"
        "assert 'numpy' not in sys.modules\n"
        f"cw.cmpi(cw.datasets.circle(3000), **{SMALL}).image.values\n"
        "assert not {'ipywidgets', 'bqplot', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    again = subprocess.run(
        [sys.executable, "-c", script], check=True, capture_output=True, text=True
    )
    assert "compiling" not in again.stderr

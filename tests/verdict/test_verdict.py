"""Which features are called real, at a given sample size."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage

import cmpi_widget as cw
from benchmarks import everyday
from benchmarks.shapes import BY_DEGREE, blur, ring
from cmpi_widget.verdict import evidence, ranking, spacings


def analyse(name, rows=2000, degree=1, **options):
    truth, draw = BY_DEGREE[degree][name]
    options = {"sample_size": 160, "n_samples": 16, "n_jobs": 1} | options
    return truth, cw.cmpi(draw(rows, np.random.default_rng(0)), degree=degree, **options)


@pytest.mark.parametrize(
    ("degree", "name"),
    [(degree, name) for degree, names in enumerate([
        ["two close blobs", "nine blobs", "blobs, heavy tails", "three blobs in R^200", "moons",
         "segment", "Cauchy in R^2", "square, rounded"],
        ["circle in R^10", "circle, heavy tails", "circle, rounded", "uneven torus", "window",
         "eight circles", "Gaussian in R^2", "Poisson counts", "two spheres", "square, rounded"],
        ["thick sphere", "two spheres", "cylinder", "cube"],
    ]) for name in names],
)  # fmt: skip
def test_the_count_is_the_betti_number(degree, name):
    truth, result = analyse(name, degree=degree, n_samples=8 if degree == 2 else 16)
    assert result.betti == truth == result.features["significant"].sum() + (degree == 0)


def test_a_prevalent_but_brief_loop_among_three_clusters_is_no_loop():
    X = cw.datasets.clusters(2000, dim=20, noise=0.035)
    result = cw.cmpi(X, sample_size=200, n_samples=16)
    assert result.features["prevalence"][0] > 3 * result.features["prevalence"][1]
    assert result.betti == 0


def test_far_parts_of_a_path_that_are_all_equally_far_close_no_loop():
    _, result = analyse("passing spot")
    assert result.features["prevalence"][0] > 0.1
    assert result.answer.startswith("No loop stands out from the noise.")


def test_a_feature_that_the_grouping_cut_in_two_is_weighed_whole():
    # Sample i has bars 2i and 2i + 1. The first are one loop, cut after sample 2.
    edges = np.array([(2 * i + j, 2 * k + j) for i, k in combinations(range(5), 2) for j in (0, 1)])
    cluster = np.array([1, 0, 1, 0, 1, 0, 2, 0, 2, 0])
    graph = SimpleNamespace(sample=np.arange(10) // 2, feature=cluster, edges=edges)
    assert ranking._rejoined(graph, 5).tolist() == [0, 1, 1, -1]


def test_noise_that_recurs_through_shared_rows_is_not_real_and_draws_advice():
    _, result = analyse("Gaussian in R^8", rows=100, sample_size=300)
    assert result.features["prevalence"][0] > 0.8
    assert (result.betti, result.conclusive) == (0, False)
    assert 'sample_size="auto"' in result.answer


@pytest.mark.parametrize(
    ("options", "advice"),
    [({"n_samples": 3}, "too few samples"), ({"sample_size": 20}, "distinct points")],
)
def test_a_small_run_cannot_rule_a_loop_out(options, advice):
    _, result = analyse("cube", **options)
    assert (result.betti, result.conclusive) == (0, False)
    assert advice in result.answer


def test_clear_cases_are_conclusive():
    assert analyse("noisy circle")[1].answer == "The data has 1 loop."
    assert analyse("Gaussian in R^8")[1].answer.startswith("No loop stands out from the noise.")


def test_a_marginal_loop_is_counted_but_inconclusive():
    X = cw.datasets.circle(2000, dim=50, noise=0.27)
    results = [cw.cmpi(X, sample_size=size, n_samples=20) for size in range(50, 130, 10)]
    marginal = [result for result in results if result.betti and not result.conclusive]
    assert marginal and results[-1].conclusive
    assert "stands only just above" in marginal[0].answer
    assert 'metric="diffusion"' in marginal[0].answer


@pytest.mark.parametrize("degree", range(3))
def test_scores_do_not_depend_on_units(degree):
    X = cw.datasets.sphere(300)
    small, large = (
        evidence.weigh(cw.cmpi(X * unit, degree=degree, sample_size=50, n_samples=8).record).scores
        for unit in (1e-9, 1e9)
    )
    assert small.max() > 0
    np.testing.assert_allclose(small, large, atol=1e-9)


def test_shared_lengths_agree_with_the_matches_of_each_pair():
    X = cw.datasets.figure_eight(500)
    result = cw.cmpi(X, sample_size=100, n_samples=5)
    longest = []
    for a, b in combinations(result.samples, 2):
        found = cw.match(X, a, b)
        shared = np.log(found["image_death"] / found[["birth_a", "birth_b"]].max(axis=1))
        longest.append(shared.nlargest(2).to_numpy())
    ranked = ranking.Ranking(result.record, ranking.sampling_of(result.record))
    np.testing.assert_allclose(ranked.within_pairs[:2], np.mean(longest, axis=0))
    assert ranked.strength[:2].sum() == pytest.approx(np.sum(longest) / len(longest))


def test_spacings_agree_with_single_linkage():
    X = np.random.default_rng(0).normal(size=(60, 2))
    summary = cw.cmpi(X, degree=0, samples=[np.arange(60)] * 2).record.summaries[0]
    edges, expected = [[] for _ in X], []
    for a, b, height, _ in linkage(X):
        parts = edges[int(a)], edges[int(b)]
        expected.append(max(map(np.mean, parts)) if min(map(len, parts)) >= 3 else height)
        edges.append([*parts[0], *parts[1], height])
    found = spacings.spacings(summary)[summary.bars[:, 1].argsort()]
    assert (found < np.sort(summary.bars[:, 1])).any()
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize("copies", [1, 50])
def test_overlap_counts_equal_rows_as_one_point(copies):
    X = np.tile(cw.datasets.circle(200), (copies, 1))
    found = evidence.weigh(cw.cmpi(X, sample_size=150, n_samples=5).record).sampling
    drawn = 1 - np.exp(-150 / 200)
    assert found.overlap == pytest.approx(drawn, abs=0.06)
    assert found.points == pytest.approx(200 * drawn, rel=0.06)


def test_weights_of_zero_change_nothing():
    X = cw.datasets.circle(2000, dim=50, noise=0.27)
    plain, weighted = (
        cw.cmpi(X, sample_size=60, n_samples=20, weights=w) for w in (None, np.zeros(2000))
    )
    assert plain.betti == 1
    assert (weighted.betti, weighted.conclusive) == (plain.betti, plain.conclusive)
    np.testing.assert_allclose(weighted.features["score"], plain.features["score"])


def test_a_real_loop_comes_before_more_prevalent_features():
    rng = np.random.default_rng(0)
    X = np.r_[everyday.arc(900, rng, 310), blur(ring(300, rng), rng, 0.1) + 3]
    result = cw.cmpi(X, sample_size=200, n_samples=12)
    table, graph = result.features, result.graph
    assert table["kind"][:2].tolist() == ["real", "bridged"]
    assert table["prevalence"][0] < table["prevalence"][1]
    assert result.cycle(0).min() >= 900 > result.cycle(1).max()
    np.testing.assert_array_equal(np.bincount(graph.feature + 1)[1:], table["support"])


def test_a_no_says_what_could_have_been_missed():
    _, result = analyse("cube")
    assert result.conclusive and "fewer than about 310 rows" in result.answer  # 25 in 160 of 2000


def test_a_few_noisy_rows_cannot_rule_a_loop_out():
    _, result = analyse("Poisson counts", rows=400)
    assert (result.betti, result.conclusive) == (0, False)
    assert "400 rows are few" in result.answer

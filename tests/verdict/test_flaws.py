"""Features that stand out but do not count: bridged ones, excursions and steps of rounding."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform

import cmpi_widget as cw
from benchmarks import everyday
from benchmarks.shapes import ball_surface, blur, ring
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.metrics import Space
from cmpi_widget.verdict.pool import Pool

JOB = {"sample_size": 120, "n_samples": 16, "n_jobs": 1}


def drawn(name, degree=1, rows=1200, seed=0):
    return everyday.BY_DEGREE[degree][name][1](rows, np.random.default_rng(seed))


def standing(result):
    return [kind for kind in result.features["kind"] if kind != "noise"]


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        *((name, ["bridged"]) for name in (
            "Swiss roll", "two moons", "letter C in R^30", "spiral", "helix", "six time points",
            "six time points in turn",
        )),
        *((name, ["real"]) for name in (
            "circle with a thin arc", "sixty time points", "circle, in order", "walk on a ring",
            "months of many years", "circle, sorted by a column", "circle, sorted by stage",
            "72 photographs", "rhythm of varying strength",
        )),
        ("circle beside a C", ["real", "bridged"]),
        ("circle with a broken bar", ["real", "bridged"]),
        ("figure eight, in order", ["real", "real"]),
        ("yes/no columns", ["bridged"] * 5),
    ],
)  # fmt: skip
def test_a_loop_counts_only_if_the_rows_go_round_it(name, kinds):
    result = cw.cmpi(drawn(name), **JOB)
    assert standing(result) == kinds
    assert result.betti == kinds.count("real")
    assert ((result.features["score"] >= 2.2) == (result.features["kind"] != "noise")).all()


@pytest.mark.parametrize(
    ("name", "rows", "kind"),
    [
        ("tight helix", 600, "bridged"),
        ("noisy helix", 900, "bridged"),
        ("noisy spiral", 600, "bridged"),
        ("spiral of five turns", 1500, "bridged"),
        ("Swiss roll", 600, "bridged"),
        ("cylinder", 600, "real"),
        ("circle in three batches", 900, "real"),
        ("six smooth strides", 1200, "real"),
    ],
)
def test_close_laps_make_no_loop_if_the_rows_unroll(name, rows, kind):
    assert standing(cw.cmpi(drawn(name, rows=rows), **JOB)) == [kind]


def test_a_circle_beside_a_tight_helix_still_counts():
    rng = np.random.default_rng(0)
    X = blur(
        np.r_[everyday.helix(900, rng, 5, 0.35), np.c_[ring(300, rng) + 3, [0] * 300]], rng, 0.02
    )
    assert standing(cw.cmpi(X, **JOB)) == ["real", "bridged"]


def test_the_gap_of_a_tight_helix_joins_two_laps_and_it_has_no_p_value():
    X = drawn("tight helix", rows=600)
    result = cw.cmpi(X, **JOB)
    [gap] = result.record.verdict.gaps[0]
    assert np.ptp(X[gap, 2]) == pytest.approx(0.5, abs=0.12)
    assert set(result.test().p_values) == {1}


def test_two_laps_in_time_order_that_miss_each_other_leave_doubt():
    X = blur(np.c_[everyday.laps(500, 2), np.linspace(0, 0.3, 500)], np.random.default_rng(0), 0.01)
    result = cw.cmpi(X, **JOB)
    assert (result.betti, result.conclusive) == (1, False) and "spiral" in result.answer


@pytest.mark.parametrize(("name", "kind"), [("jar", "bridged"), ("lopsided sphere", "real")])
def test_a_void_counts_only_if_the_rows_enclose_it(name, kind):
    result = cw.cmpi(drawn(name, 2), degree=2, **JOB | {"n_samples": 8})
    assert standing(result) == [kind]


@pytest.mark.parametrize(
    ("convert", "options"),
    [
        (np.asarray, {}),
        (sparse.csr_array, {"metric": "cityblock"}),
        (lambda X: squareform(pdist(X)), {"metric": "precomputed"}),
        (np.asarray, {"weights": np.linspace(0, 0.02, 800)}),
    ],
)
def test_the_gap_of_a_letter_c_joins_its_tips(convert, options, tmp_path):
    X = drawn("letter C", rows=800)
    result = cw.cmpi(convert(X), **JOB, **options)
    [gap] = result.record.verdict.gaps[0]
    tips = np.sort((np.degrees(everyday.angle_of(X[gap])) + 30) % 360 - 30)
    np.testing.assert_allclose(tips, [0, 300], atol=15)
    assert result.conclusive and f"rows {min(gap)} and {max(gap)}" in result.answer
    result.save(tmp_path / "c.cmpi")
    assert cw.load(tmp_path / "c.cmpi").record.verdict == result.record.verdict


def test_groups_in_a_ring_are_called_so():
    result = cw.cmpi(drawn("six time points"), **JOB)
    assert "no closed loop" in result.answer and "groups that lie in a ring" in result.answer
    assert len(result.record.verdict.gaps[0]) == 6


def test_the_tails_of_noise_mostly_close_no_gap():
    clouds = (everyday.toy("moons", 0.09)(1500, np.random.default_rng(seed)) for seed in range(4))
    assert sum(standing(cw.cmpi(X, **JOB)) == ["bridged"] for X in clouds) >= 3


def test_the_papers_ring_of_22_rings_is_closed():
    assert standing(cw.cmpi(cw.datasets.ellipse_torus(), **JOB | {"sample_size": 150})) == ["real"]


def test_the_corners_of_a_square_are_no_loop_however_often_they_repeat():
    X = np.random.default_rng(0).integers(2, size=(500, 2))
    assert cw.cmpi(X, **JOB).betti == 0


def test_the_loops_of_walks_are_excursions_whose_rows_are_named():
    named = 0
    for seed in range(5):
        X = drawn("random walk", rows=1500, seed=[seed, 1500])
        result = cw.cmpi(X, **JOB)
        assert result.betti == 0
        for k, (first, last) in result.record.verdict.excursions.items():
            named, death = named + 1, result.features["death"][k]
            assert f"{first} to {last}" in result.answer and last - first < 0.7 * len(X)
            assert cdist(X[result.cycle(k)[:, 0]], X[first:last]).min(axis=1).max() < death
    assert named


@pytest.mark.parametrize(("tail", "conclusive"), [(0, True), (300, False)])
def test_one_lap_is_sure_only_if_the_path_does_little_else(tail, conclusive):
    approach = np.c_[np.linspace(4, 1, tail), np.zeros(tail)]
    X = blur(np.r_[approach, everyday.laps(600, 1.1)], np.random.default_rng(0), 0.03)
    result = cw.cmpi(X, **JOB)
    assert (result.betti, result.conclusive) == (1, conclusive)
    assert ("chance crossing" in result.answer) != conclusive


@pytest.mark.parametrize(("spread", "conclusive"), [(1.2, False), (4, True)])
def test_no_loop_is_sure_only_if_noise_would_not_fill_one(spread, conclusive):
    rng = np.random.default_rng(0)
    X = blur(rng.normal(0, spread, (3000, 2)), rng, 1, 20)
    result = cw.cmpi(X, **JOB)
    assert (result.betti, result.conclusive) == (0, conclusive)


def test_a_loop_that_lies_anywhere_on_a_noisy_sphere_is_noise():
    rng = np.random.default_rng(0)
    X = blur(ball_surface(2000, rng), rng, 0.14, 50)
    result = cw.cmpi(X, sample_size=160, n_samples=20)
    assert result.features["prevalence"][0] > 0.1
    assert (result.betti, result.conclusive) == (0, True)


@pytest.mark.parametrize("name", [name for name in everyday.CLUSTERS if "round" in name])
def test_rounding_makes_no_clusters(name):
    X, truth = drawn(name, 0, 600), everyday.CLUSTERS[name][0]
    assert cw.cmpi(X, degree=0, **JOB).betti == truth
    if "one column" not in name:
        assert cw.cmpi(squareform(pdist(X)), metric="precomputed", degree=0, **JOB).betti == truth


def test_a_few_repeated_places_off_a_lattice_are_clusters():
    X = np.eye(3)[np.random.default_rng(0).integers(3, size=300)]
    assert cw.cmpi(X, degree=0, **JOB).betti == 3


def test_emptiness_counts_the_rows_that_lie_nearer_than_the_other_end():
    X = ring(200, np.random.default_rng(0))
    distances = squareform(pdist(X))
    tails, heads, lengths, emptiness = Pool(Space(Cloud(X)), np.arange(200)).steps((0.8, 1, 1.5))
    np.testing.assert_allclose(lengths, distances[tails, heads])
    nearer = [
        (distances[end] < distances[tails, heads][:, None]).sum(axis=1) - 1
        for end in (tails, heads)
    ]
    chance = 200 * (2 / 3) ** sum(nearer)
    far = nearer[0] > 12  # beyond the reach of the rule for thin arcs
    assert far.sum() > 100
    np.testing.assert_array_equal(emptiness[far] > 1, chance[far] < 0.0015)


def test_the_figure_draws_the_gap_of_a_bridged_loop():
    result = cw.cmpi(drawn("letter C", rows=500), **JOB)
    [cloud] = (ax for ax in result.plot().axes if ax.get_title("left") == "Cloud")
    [dashed] = (line for line in cloud.lines if line.get_linestyle() == "--")
    ends = result.layout.rows.searchsorted(result.record.verdict.gaps[0][0])
    np.testing.assert_allclose(dashed.get_xydata(), result.layout.positions[ends])


def test_a_blurrier_view_does_not_close_the_gaps_between_groups():
    X = drawn("six time points", rows=600)
    assert standing(cw.cmpi(X, n_samples=12, n_jobs=1)) == ["bridged"]

"""The search for a sample size, and even samples."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist, squareform

import cmpi_widget as cw
from benchmarks.shapes import BY_DEGREE, LOOPS
from cmpi_widget.analysis.run import Run
from cmpi_widget.files.intake import as_space
from cmpi_widget.geometry.spikes import directions_above_noise

DATA = Path(__file__).parents[3] / "shared" / "data"


def cloud(name, rows, degree=1):
    return BY_DEGREE[degree][name][1](rows, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("degree", "name", "rows"),
    [
        (0, "unequal blobs", 3000),
        (0, "strip", 60),
        (1, "noisy circle", 60),
        (1, "turning spot", 70),  # it closes only when a sample holds nearly every row
        (1, "passing spot", 70),
        (1, "eight circles", 1_000_000),
        (1, "two unequal circles", 1000),
        (1, "strip", 3000),
        (2, "torus", 1000),
    ],
)
def test_the_search_finds_the_betti_number(degree, name, rows):
    result = cw.cmpi(cloud(name, rows, degree), degree=degree, n_samples=10, n_jobs=1)
    assert result.betti == BY_DEGREE[degree][name][0]
    assert len(result.samples) == 10


def test_the_result_is_that_of_the_chosen_size_whatever_n_samples():
    X = cw.datasets.figure_eight(500)
    few, many = (cw.cmpi(X, n_samples=count, seed=3) for count in (9, 30))
    assert few.sample_size == many.sample_size
    assert many.features.equals(
        cw.cmpi(X, sample_size=many.sample_size, n_samples=30, seed=3).features
    )


def test_the_sweep_follows_a_feature_and_not_its_rank():
    # The thick ring leads in small samples, and the small, clean one in large samples.
    thick, clean = cw.datasets.circle(5000, noise=0.27), cw.datasets.circle(500, noise=0.01)
    result = cw.cmpi(np.vstack([thick, clean / 4 + 4]), n_samples=16)
    curves = result.sweep.pivot(index="sample_size", columns="feature", values="prevalence")
    assert result.betti == 2
    large, small = result.features["death"][:2].argsort()[::-1]
    assert curves[large].iloc[0] > curves[small].iloc[0]
    assert curves[large].iloc[-1] < curves[small].iloc[-1]
    own = curves.loc[result.sample_size]
    np.testing.assert_array_equal(own, result.features["prevalence"][: len(own)])


def test_even_samples_are_tried_when_uniform_ones_cannot_tell():
    X = cloud("circle beside a crowd", 100_000)
    assert cw.cmpi(X, n_samples=8, sampling="uniform", rare=False).betti == 0
    result = cw.cmpi(X, n_samples=8)
    assert result.betti == 1
    assert 'sampling="even"' in result.notes[-1]


def test_a_blank_search_ends_its_large_probes_early(monkeypatch):
    made, on_samples = [], Run.on_samples

    def counted(run, samples):
        made.append((run.options.sampling, len(samples[0]), len(samples)))
        return on_samples(run, samples)

    monkeypatch.setattr(Run, "on_samples", counted)
    assert cw.cmpi(np.random.default_rng(0).normal(size=(3000, 40)), n_samples=8).betti == 0
    assert max(count for _, size, count in made if size >= 320) == 5
    assert ("auto", 640, 5) in made and all(sampling != "even" for sampling, _, _ in made)


def test_a_shape_under_noise_in_many_columns_is_projected(tmp_path):
    X = cw.datasets.circle(800, dim=60, noise=0.35)
    result = cw.cmpi(X, n_samples=10, checkpoint=tmp_path / "run.checkpoint")
    assert (result.betti, result.options["pca"]) == (1, 2)
    assert "pca=2" in result.notes[-1]
    asked = cw.cmpi(X, n_samples=10, pca=2, sample_size=result.sample_size)
    assert asked.features.equals(result.features)
    result.save(tmp_path / "run.cmpi")
    assert cw.load(tmp_path / "run.cmpi", data=X).angles(0).equals(asked.angles(0))


@pytest.mark.parametrize(("rows", "columns"), [(100, 40), (500, 40), (200, 1000)])
@pytest.mark.parametrize("directions", [0, 3])
def test_directions_are_counted_above_flat_noise(rows, columns, directions):
    X = np.random.default_rng(rows).normal(size=(rows, columns))
    X[:, :directions] *= 4
    for scale in (1e-9, 1e9):
        assert directions_above_noise(as_space(scale * X), np.arange(rows)) == directions


def test_a_falling_spectrum_is_not_cut_off():
    curve = LOOPS["passing spot"][1](400, np.random.default_rng(0))
    for X in (curve, np.ones((400, 30))):
        assert directions_above_noise(as_space(X), np.arange(400)) == 0


def test_a_rare_loop_is_found_beside_a_common_one():
    X = np.vstack([cw.datasets.circle(20_000), cw.datasets.circle(500) + 3])
    assert cw.cmpi(X, n_samples=8).betti == 2


def test_an_even_sample_picks_the_farthest_row_each_time():
    X = LOOPS["circle beside a crowd"][1](1000, np.random.default_rng(0))
    options = {"sample_size": 30, "sampling": "even"}
    samples = cw.cmpi(X, n_samples=4, **options).samples
    for rows in samples:
        gaps = [cdist(X[rows[[i]]], X[rows[:i]]).min() for i in range(1, 30)]
        assert gaps == sorted(gaps, reverse=True) and gaps[-1] > 0
    assert len({tuple(rows) for rows in samples}) == 4
    again = cw.cmpi(squareform(pdist(X)), metric="precomputed", n_samples=2, **options).samples
    np.testing.assert_array_equal(again, samples[:2])


def test_an_unknown_sampling_is_refused():
    with pytest.raises(ValueError, match=r"sampling must be one of .*even"):
        cw.cmpi(cw.datasets.circle(), sampling="maxmin")


@pytest.mark.parametrize(("degree", "betti"), [(1, 1), (2, 2)])
def test_cyclo_octane(degree, betti):
    path = DATA / "pointsCycloOctane.csv"
    if not path.exists():
        pytest.skip("the cyclo-octane conformations are not beside this checkout")
    assert cw.cmpi(path, degree=degree, n_samples=10).betti == betti


@pytest.mark.parametrize(("degree", "largest"), [(1, 320), (2, 80)])
def test_equidistant_rows_end_the_search_early_but_hide_no_shape(degree, largest):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(1400, 768))
    shape = rng.normal(size=(1400, degree + 1))
    shaped = noise.copy()
    shaped[:, : degree + 1] += 9 * shape / np.linalg.norm(shape, axis=1, keepdims=True)
    empty, found = (
        cw.cmpi(X / np.linalg.norm(X, axis=1, keepdims=True), degree=degree, n_samples=8, n_jobs=1)
        for X in (noise, shaped)
    )
    assert (empty.betti, empty.conclusive, found.betti) == (0, True, 1)
    assert empty.sweep["sample_size"].max() == largest

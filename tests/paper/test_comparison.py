import numpy as np
import pytest
from scipy.stats import norm

import cmpi_widget as cw


def random_bars(count, seed=0):
    return np.cumsum(np.random.default_rng(seed).random((count, 2)), axis=1)


@pytest.mark.parametrize(("count", "sigma"), [(1, 0.1), (30, 0.01), (400, 0.1)])
def test_persistence_image_agrees_with_persim(count, sigma):
    imager = pytest.importorskip("persim").PersistenceImager(
        birth_range=(-0.5, 1.5),
        pers_range=(0, 2),
        pixel_size=1 / 64,
        kernel_params={"sigma": sigma**2},
    )
    bars = random_bars(count)
    image = cw.persistence_image(bars, sigma=sigma, resolution=128, extent=(-0.5, 1.5, 0, 2))
    expected = imager.transform(bars).T
    np.testing.assert_allclose(image.integrals(), expected, atol=1e-11)
    np.testing.assert_allclose(image.values, expected / expected.sum(), atol=1e-12)
    np.testing.assert_allclose(image.row_sums, image.values.sum(axis=1), atol=1e-12)


def test_weights_may_be_a_function_or_an_array_and_infinite_bars_are_left_out():
    bars = np.array([[0, np.inf], [1, 3], [2, 3]])
    grid = {"sigma": 0.1, "extent": (0.5, 2.5, 0.5, 2.5), "resolution": 2}
    for weights in (lambda birth, persistence: birth + 2 * persistence, [9, 5, 4]):
        image = cw.persistence_image(bars, weights=weights, **grid)
        np.testing.assert_allclose(image.integrals(), [[0, 4], [5, 0]], atol=1e-4)


def test_scaling_the_bars_scales_only_the_axes():
    small, large = (cw.persistence_image(random_bars(50) * k, resolution=40) for k in (1e-6, 1e6))
    np.testing.assert_allclose(small.values, large.values, atol=1e-12)
    np.testing.assert_allclose(np.multiply(small.extent, 1e12), large.extent)


def test_the_extent_holds_a_crowd_of_faint_spots():
    bars = np.array([[0, 1], *[[5, 5.5]] * 1000])
    image = cw.persistence_image(bars, weights=[1, *[0.001] * 1000])
    assert image.integrals().sum() > 0.97 * image.weights.sum()


@pytest.mark.parametrize("bars", [[], [[1, 1]], [[0, np.inf]], random_bars(500) + 100])
def test_an_image_with_nothing_in_view_is_zero(bars):
    image = cw.persistence_image(bars, sigma=0.1, extent=(0, 1, 0, 1), resolution=100)
    assert not image.values.any() and image.peaks() is None


@pytest.mark.parametrize(
    ("bars", "options", "message"),
    [
        ([[1, 0]], {}, "no later than its death"),
        ([[0, np.nan]], {}, "Bar 0"),
        ([0, 1], {}, r"\(k, 2\)"),
        ([random_bars(2), random_bars(3)], {}, "one degree"),
        ([[0, 1]], {"weights": [-1]}, "not negative"),
        ([[0, 1]], {"weights": [1, 1]}, "each of 1 bars"),
        ([[0, 1]], {"extent": (1, 0, 0, 1)}, "extent"),
        ([[0, 1]], {"sigma": 0}, "sigma"),
    ],
)
def test_bad_input_is_named(bars, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cw.persistence_image(bars, **options)


def test_distances_between_shifted_gaussians_have_their_closed_form():
    shifts = {"here": 0, "near": 0.1, "far": 3}
    images = {k: cw.persistence_image([[b, b + 1]], sigma=0.1) for k, b in shifts.items()}
    comparison = cw.compare(images)
    apart = np.abs(np.subtract.outer(*[list(shifts.values())] * 2))
    np.testing.assert_allclose(comparison.distances, 4 * norm.cdf(apart / 0.2) - 2, atol=1e-3)
    assert list(comparison.distances.columns) == list(shifts)


def test_compared_images_share_a_grid_that_ignores_empty_ones():
    X = cw.datasets.circle(100) * 1e-3
    options = {"sample_size": 40, "n_samples": 5}
    given = [
        cw.persistence_image(cw.barcode(X)),
        cw.prevalence(X, **options),
        cw.cmpi(X, **options),
    ]
    *images, empty = cw.compare([*given, cw.persistence_image([])]).images.values()
    assert len({(one.sigma, one.extent, one.resolution) for one in [*images, empty]}) == 1
    assert empty.sigma < 1e-3
    for image in images:
        assert image.integrals().sum() > 0.75 * image.weights.sum()


@pytest.mark.parametrize("images", [[], [np.zeros((5, 5))], np.zeros((5, 5))])
def test_compare_needs_images(images):
    with pytest.raises((ValueError, TypeError), match=r"images|results"):
        cw.compare(images)

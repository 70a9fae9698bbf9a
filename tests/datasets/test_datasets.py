import numpy as np
import pytest
from ripser import ripser

from cmpi_widget import datasets

MEASUREMENTS = {
    "cell_cycle": lambda cells: cells.X.toarray(),
    "circadian": lambda pair: pair[0].to_frame(),
    "head_direction": lambda pair: pair[0],
}
SEEDED = [name for name in datasets.__all__ if name not in ("ellipse_torus", "image_patches")]


@pytest.mark.parametrize("name", SEEDED)
def test_the_seed_fixes_the_cloud(name):
    def make(**options):
        return MEASUREMENTS.get(name, np.asarray)(getattr(datasets, name)(**options))

    assert make().ndim == 2
    assert np.array_equal(make(), make())
    assert not np.array_equal(make(seed=1), make())


@pytest.mark.parametrize(
    ("name", "loops"),
    [("circle", 1), ("figure_eight", 2), ("flat_torus", 2), ("doughnut", 2), ("sphere", 0)],
)
def test_shapes_have_their_loops(name, loops):
    bars = ripser(getattr(datasets, name)(noise=0), n_perm=250)["dgms"][1]
    assert np.sum(bars[:, 1] - bars[:, 0] > 0.8) == loops


@pytest.mark.parametrize("k", [1, 2, 5])
def test_clusters_are_apart(k):
    bars = ripser(datasets.clusters(200, k=k, noise=0.05), maxdim=0)["dgms"][0]
    assert np.sum(bars[:, 1] > 0.5) == k


def test_doughnut_is_uniform_by_area():
    outer = np.hypot(*datasets.doughnut(50_000, noise=0)[:, :2].T) > 2
    assert outer.mean() == pytest.approx(0.5 + 1 / (2 * np.pi), abs=0.01)


def test_noise_fills_every_column():
    points = datasets.circle(5000, dim=6, noise=0.25)
    assert points[:, 2:].std(axis=0) == pytest.approx([0.25] * 4, rel=0.05)


def test_ellipses_keep_their_area_and_follow_a_circle():
    images = datasets.ellipse_torus().reshape(22, 22, 64, 64)
    assert np.linalg.norm(images, axis=(2, 3)).max() == pytest.approx(1)
    areas = images.sum(axis=(2, 3))
    assert areas / images.max() == pytest.approx(np.full((22, 22), np.pi * 6.4**2), rel=0.01)
    x = images.sum(axis=2) @ (np.arange(64) + 0.5) / areas
    assert x[:, 3] == pytest.approx(32 + 64 / 3 * np.cos(np.arange(22) * np.pi / 11), abs=0.05)


def test_torus_noise_is_a_norm():
    noise = datasets.ellipse_torus(noise=0.1) - datasets.ellipse_torus()
    assert np.linalg.norm(noise, axis=1).mean() == pytest.approx(0.1, rel=0.01)


def test_patches_are_centred_unit_vectors():
    patches = datasets.image_patches()
    assert patches.shape == (pytest.approx(0.2 * 2 * 425 * 638, abs=100), 9)
    assert np.allclose(patches.sum(axis=1), 0)
    assert np.allclose(np.linalg.norm(patches, axis=1), 1)


@pytest.mark.parametrize("options", [{"n": 0}, {"n": 2.5}, {"dim": 1}, {"noise": -1}])
def test_senseless_options_are_named(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} must"):
        datasets.circle(**options)


def test_the_circadian_light_has_its_period():
    light, phase = datasets.circadian(40, period=20)
    spectrum = np.abs(np.fft.rfft(light - light.rolling(80, center=True, min_periods=1).mean()))
    assert 40 * 24 / spectrum.argmax() == pytest.approx(20, rel=0.03)
    assert phase.iloc[-1] / (2 * np.pi) == pytest.approx(48, rel=0.03)

"""Clouds whose points are images."""

import numpy as np

from cmpi_widget.datasets.shapes import Seed, add_noise

_STEPS, _SIDE, _OVERSAMPLING = 22, 64, 4
_SEMI_AXES = 6.4 * np.exp([0.25, -0.25])


def ellipse_torus(*, noise: float = 0.0, seed: Seed = 0) -> np.ndarray:
    """The torus of the CMPI paper: 484 flattened 64×64 images of an ellipse, of norm at most 1.

    Row 22 i + j has its centre at angle 2πi/22 on a circle, and is tilted by πj/22.

    Parameters
    ----------
    noise : float
        The expected norm of the Gaussian noise added to each image.
    seed : int or numpy.random.Generator

    Returns
    -------
    ndarray of shape (484, 4096)
    """
    steps = np.arange(_STEPS) / _STEPS
    centres = _SIDE / 2 * (1 + 1j) + _SIDE / 3 * np.exp(2j * np.pi * steps)
    points = np.array([_ellipse(centre, tilt) for centre in centres for tilt in np.pi * steps])
    points /= np.linalg.norm(points, axis=1).max()
    return add_noise(points, noise / _SIDE, np.random.default_rng(seed))


def _ellipse(centre: complex, tilt: float) -> np.ndarray:
    """The share of each pixel that the ellipse covers. Only a window about it is drawn."""
    reach = int(_SEMI_AXES[0]) + 2
    left, top, width = int(centre.real) - reach, int(centre.imag) - reach, 2 * reach
    fine = (np.arange(width * _OVERSAMPLING) + 0.5) / _OVERSAMPLING
    offsets = (left + fine + 1j * (top + fine[:, None]) - centre) * np.exp(-1j * tilt)
    inside = (offsets.real / _SEMI_AXES[0]) ** 2 + (offsets.imag / _SEMI_AXES[1]) ** 2 <= 1
    image = np.zeros((_SIDE, _SIDE))
    window = inside.reshape(width, _OVERSAMPLING, width, _OVERSAMPLING).mean(axis=(1, 3))
    image[top : top + width, left : left + width] = window
    return image.ravel()


def image_patches() -> np.ndarray:
    """About 108,000 high-contrast 3×3 patches of photographs, which gather about one loop.

    Of each photograph's patches of log intensity, less their mean, the fifth of largest norm are
    scaled to norm 1. The photographs are scikit-learn's `china.jpg` and `flower.jpg` (CC BY 2.0;
    credited in its `datasets/images/README.txt`).

    Returns
    -------
    ndarray of shape (patches, 9)
    """
    from sklearn.datasets import load_sample_images

    intensity = np.log1p(np.mean(load_sample_images().images, axis=-1))
    windows = np.lib.stride_tricks.sliding_window_view(intensity, (3, 3), axis=(1, 2))
    patches = windows.reshape(len(intensity), -1, 9)
    patches = patches - patches.mean(axis=2, keepdims=True)
    contrast = np.linalg.norm(patches, axis=2)
    kept = contrast > np.quantile(contrast, 0.8, axis=1, keepdims=True)
    return patches[kept] / contrast[kept][:, None]

"""Clouds as people have them: unprepared, and in their own order.

Each is (Betti number, draw(n, rng)), and goes to `cmpi` as it is drawn.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter
from sklearn import datasets

from benchmarks.shapes import ball_surface, blur, ring, views

TURN = 2 * np.pi


def toy(name, noise):
    make = getattr(datasets, f"make_{name}")
    return lambda n, rng: make(n, noise=noise, random_state=rng.integers(2**31))[0]


def arc(n, rng, degrees):
    return ring(n, rng, np.radians(degrees) * rng.random(n))


def thin_arc(n, rng, degrees, density):
    """A circle with a stretch that has only this share of the usual density."""
    knots = np.array([0, degrees * density, degrees * density + 360 - degrees])
    angle = np.interp(rng.random(n), knots / knots[-1], np.radians([0, degrees, 360]))
    return ring(n, rng, angle)


def spiral(n, rng, turns):
    along = turns * rng.random(n)
    return (1 + along[:, None]) * ring(n, rng, TURN * along)


def helix(n, rng, turns, pitch):
    along = turns * rng.random(n)
    return np.c_[ring(n, rng, TURN * along), pitch * along]


def stacked(n, rng, count, step):
    return np.c_[ring(n, rng), step * rng.integers(count, size=n)]


def time_points(n, rng, count):
    return ring(n, rng, TURN * rng.integers(count, size=n) / count)


def groups(n, rng, count, dim, sd):
    return blur(rng.normal(0, 3, (count, dim))[rng.integers(count, size=n)], rng, sd)


def broken_bar(n, rng):
    """A circle with a bar across it that is open in the middle."""
    bar = np.c_[rng.choice([-1, 1], n) * rng.uniform(0.2, 1, n), np.zeros(n)]
    return np.where(rng.random((n, 1)) < 0.8, ring(n, rng), bar)


def bowl(n, rng, rim):
    """The unit sphere below the height `rim`."""
    height = rng.uniform(-1, rim, (n, 1))
    return np.c_[np.sqrt(1 - height**2) * ring(n, rng), height]


def laps(n, count=1.0):
    return ring(n, None, TURN * count * np.arange(n) / n)


def lissajous(n, across, up):
    return np.c_[laps(n, across)[:, 1], laps(n, up)[:, 1]]


def sorted_by(points, key):
    return points[np.argsort(key(points), kind="stable")]


def angle_of(points):
    return np.arctan2(points[:, 1], points[:, 0])


def photographs(n, rng, side=24):
    """Pictures of a sharp-edged paddle that turns once."""
    x, y = np.meshgrid(*[np.linspace(-1, 1, side)] * 2)
    cos, sin = laps(n).T[:, :, None]
    along, across = cos * x.ravel() + sin * y.ravel(), cos * y.ravel() - sin * x.ravel()
    return blur(1.0 * ((np.abs(along - 0.4) < 0.5) & (np.abs(across) < 0.25)), rng, 0.02)


def remembering(n, rng, dim, memory):
    """Each row is `memory` times the one before, plus noise."""
    return lfilter([1], [1, -memory], rng.normal(size=(n, dim)), axis=0)


def walk(n, rng, dim):
    return remembering(n, rng, dim, 1)


def varying_rhythm(n, rng):
    """Thirty laps, each at a radius of its own."""
    radius = np.interp(np.arange(n), np.linspace(0, n, 30), rng.uniform(1, 3, 30))
    return blur(radius[:, None] * laps(n, 30), rng, 0.05)


def strides(n, rng, count):
    """A smooth rhythm in ten columns, whose laps never quite meet."""
    drift = gaussian_filter1d(rng.normal(size=(n, 10)), n / count / 6, axis=0)
    return blur(laps(n, count), rng, 0.005, 10) + 0.03 * drift / drift.std()


def gridded_doughnut(n, rng):
    side = int(n**0.5)
    tube, around = np.tile(laps(side), (side, 1)), np.repeat(laps(side), side, axis=0)
    return blur(np.c_[(2 + tube[:, :1]) * around, tube[:, 1]], rng, 0.01)


def ratings(n, rng, questions, levels=5):
    """Answers on a scale that all follow one trait."""
    opinion = rng.normal(size=(n, 1)) * 0.8 + rng.normal(0, 0.8, (n, questions))
    return np.clip(np.round(opinion + (levels + 1) / 2), 1, levels)


def cycling(n, rng, genes=60):
    return np.cos(TURN * (rng.random((n, 1)) - rng.random(genes)))


def maturing(n, rng, genes=60):
    return rng.choice([-1, 1], genes) * np.tanh(4 * (rng.random((n, 1)) - rng.random(genes)))


def expression(programme, rng, kinds=1, genes=800, depth_sd=0.5):
    """Mean counts of cells at varying depths, whose first genes follow the programme's logs."""
    n, driven = programme.shape
    logs = np.r_[rng.normal(0.7, 0.6, driven), rng.normal(-1, 1.3, genes - driven)]
    logs = logs + rng.normal(0, 0.5, (kinds, genes))[rng.integers(kinds, size=n)]
    logs[:, :driven] += programme
    return np.exp(logs + rng.normal(0, depth_sd, (n, 1)))


def overdispersed(means, rng, shape=10):
    return rng.poisson(means * rng.gamma(shape, 1 / shape, means.shape))


def with_dropouts(means, rng, share=0.2):
    return rng.poisson(means) * (rng.random(means.shape) > share)


def loud(points, rng, sd):
    return np.c_[points, rng.normal(2 * sd, sd, len(points))]


GAPS = {
    "Swiss roll": (0, toy("swiss_roll", 0.1)),
    "noisy Swiss roll": (0, toy("swiss_roll", 0.5)),
    "S curve": (0, toy("s_curve", 0.05)),
    "two moons": (0, toy("moons", 0.05)),
    "noisy moons": (0, toy("moons", 0.08)),
    "letter C": (0, lambda n, r: blur(arc(n, r, 300), r, 0.03)),
    "nearly closed C": (0, lambda n, r: blur(arc(n, r, 335), r, 0.03)),
    "letter C in R^30": (0, lambda n, r: blur(arc(n, r, 290), r, 0.12, 30)),
    "spiral": (0, lambda n, r: blur(spiral(n, r, 3), r, 0.05)),
    "noisy spiral": (0, lambda n, r: blur(spiral(n, r, 2), r, 0.12)),
    "helix": (0, lambda n, r: blur(helix(n, r, 3, 0.8), r, 0.04)),
    "tight helix": (0, lambda n, r: blur(helix(n, r, 5, 0.5), r, 0.02)),
    "spiral of five turns": (0, lambda n, r: blur(spiral(n, r, 5), r, 0.06)),
    "noisy helix": (0, lambda n, r: blur(helix(n, r, 4, 0.4), r, 0.045)),
    "cylinder": (1, lambda n, r: np.c_[ring(n, r), 2 * r.random(n)]),
    "circle in three batches": (1, lambda n, r: blur(stacked(n, r, 3, 0.2), r, 0.06)),
    "twenty clusters": (0, lambda n, r: groups(n, r, 20, 10, 0.5)),
    "forty clusters": (0, lambda n, r: groups(n, r, 40, 3, 0.1)),
    "six time points": (0, lambda n, r: blur(time_points(n, r, 6), r, 0.1, 10)),
    "six time points in turn": (0, lambda n, r: blur(laps(n, n / 6), r, 0.1)),
    "yes/no columns": (0, lambda n, r: np.c_[r.integers(2, size=(n, 3)), r.normal(0, 0.1, n)]),
    "only yes/no columns": (0, lambda n, r: r.integers(2, size=(n, 3))),
    "two ratings": (0, lambda n, r: ratings(n, r, 2, 3)),
    "four ratings": (0, lambda n, r: ratings(n, r, 4)),
    "sphere in R^30": (0, lambda n, r: blur(ball_surface(n, r), r, 0.13, 30)),
    "sphere in R^40": (0, lambda n, r: blur(ball_surface(n, r), r, 0.12, 40)),
    "sphere in R^60": (0, lambda n, r: blur(ball_surface(n, r), r, 0.1, 60)),
    "circle with a thin arc": (1, lambda n, r: blur(thin_arc(n, r, 90, 0.05), r, 0.05)),
    "lopsided circle": (1, lambda n, r: blur(ring(n, r, r.vonmises(0, 2, n)), r, 0.05)),
    "circle beside a C": (
        1,
        lambda n, r: blur(np.r_[ring(n // 2, r), arc(n // 2, r, 300) + 2], r, 0.04),
    ),
    "circle with a broken bar": (1, lambda n, r: blur(broken_bar(n, r), r, 0.02)),
    "sixty time points": (1, lambda n, r: blur(time_points(n, r, 60), r, 0.005)),
}

PATHS = {
    "random walk": (0, lambda n, r: walk(n, r, 3)),
    "walk in the plane": (0, lambda n, r: walk(n, r, 2)),
    "walk on a grid": (0, lambda n, r: r.choice([-1, 1], (n, 2)).cumsum(axis=0)),
    "walk with momentum": (0, lambda n, r: remembering(n, r, 2, 0.95).cumsum(axis=0)),
    "walk with long steps": (0, lambda n, r: r.standard_t(2.5, (n, 2)).cumsum(axis=0)),
    "tethered walk": (0, lambda n, r: remembering(n, r, 3, 0.99)),
    "noisy walk": (0, lambda n, r: blur(walk(n, r, 2), r, 1.0, 10)),
    "prices": (0, lambda n, r: np.exp(0.01 * (walk(n, r, 4) + walk(n, r, 1)))),
    "windows of a walk": (0, lambda n, r: sliding_window_view(walk(n, r, 1)[:, 0], 111)[:, ::10]),
    "circle, in order": (1, lambda n, r: laps(n)),
    "noisy circle, in order": (1, lambda n, r: blur(laps(n), r, 0.15, 10)),
    "a lap and a half": (1, lambda n, r: blur(laps(n, 1.5), r, 0.05)),
    "twelve noisy laps": (1, lambda n, r: blur(laps(n, 12), r, 0.1, 5)),
    "months of many years": (1, lambda n, r: blur(laps(n, n / 12), r, 0.04)),
    "rhythm of varying strength": (1, varying_rhythm),
    "six smooth strides": (1, lambda n, r: strides(n, r, 6)),
    "doughnut on a grid": (2, gridded_doughnut),
    "walk on a ring": (1, lambda n, r: blur(ring(n, r, 0.25 * walk(n, r, 1)[:, 0]), r, 0.1)),
    "two circles, in order": (2, lambda n, r: np.r_[laps(n // 2), laps(n // 2) + np.array([2, 0])]),
    "figure eight, in order": (2, lambda n, r: blur(lissajous(n, 1, 2) * [2, 1], r, 0.03)),
    "circle, sorted by a column": (
        1,
        lambda n, r: sorted_by(blur(ring(n, r), r, 0.1), lambda points: points[:, 0]),
    ),
    "circle, sorted by angle": (
        1,
        lambda n, r: sorted_by(blur(ring(n, r, r.vonmises(0, 1, n)), r, 0.15), angle_of),
    ),
    "circle, sorted by stage": (
        1,
        lambda n, r: sorted_by(blur(ring(n, r), r, 0.1), lambda p: 3 * np.floor(angle_of(p)) % 8),
    ),
    "turning spot, in order": (1, views),
    "72 photographs": (1, lambda n, r: photographs(72, r)),
}

UNITS = {
    "metres and millimetres": (1, lambda n, r: blur(ring(n, r), r, 0.05) * [1, 1000]),
    "circle and a loud column": (1, lambda n, r: loud(blur(ring(n, r), r, 0.05), r, 30)),
    "circle in three units": (1, lambda n, r: blur(ring(n, r), r, 0.1, 3) * [0.01, 50, 3]),
    "Gaussian in four units": (0, lambda n, r: r.normal(size=(n, 4)) * [1, 10, 100, 1000]),
    "counts, cycling": (1, lambda n, r: overdispersed(expression(cycling(n, r), r), r)),
    "counts, three cycling kinds": (
        3,
        lambda n, r: overdispersed(expression(cycling(n, r), r, kinds=3), r),
    ),
    "counts, maturing": (0, lambda n, r: overdispersed(expression(maturing(n, r), r), r)),
    "counts with dropouts, cycling": (
        1,
        lambda n, r: with_dropouts(expression(1.3 * cycling(n, r, 100), r, depth_sd=0.8), r),
    ),
    "counts with heavy dropouts, cycling": (
        1,
        lambda n, r: with_dropouts(expression(cycling(n, r), r), r, 0.35),
    ),
    "counts, five kinds": (0, lambda n, r: r.poisson(expression(np.zeros((n, 1)), r, kinds=5))),
}

CLUSTERS = {
    "rounded Gaussian": (1, lambda n, r: r.normal(0, 0.7, (n, 2)).round()),
    "Gaussian, one column rounded": (
        1,
        lambda n, r: np.c_[r.normal(0, 1.2, n).round(), r.normal(0, 0.5, n)],
    ),
    "Gaussian in two roundings": (1, lambda n, r: r.normal(0, 1, (n, 2)).round() * [0.5, 0.2]),
    "three ratings": (1, lambda n, r: ratings(n, r, 3)),
    "two rounded clusters": (
        2,
        lambda n, r: (r.normal(0, 0.7, (n, 2)) + 7 * r.integers(2, size=(n, 1))).round(),
    ),
    "two clusters and a loud column": (
        2,
        lambda n, r: loud(blur(r.integers(2, size=(n, 1)) * np.ones(2), r, 0.1), r, 500),
    ),
}

VOIDS = {
    "deep bowl": (0, lambda n, r: blur(bowl(n, r, 0.7), r, 0.03)),
    "jar": (0, lambda n, r: blur(bowl(n, r, 0.85), r, 0.02)),
    "six groups round a centre": (
        0,
        lambda n, r: blur(np.r_[np.eye(3), -np.eye(3)][r.integers(6, size=n)], r, 0.1),
    ),
    "lopsided sphere": (1, lambda n, r: blur(_lopsided(n, r), r, 0.03)),
}


def _lopsided(n, rng):
    points = rng.normal(size=(n, 3)) + np.array([0.8, 0, 0])
    return points / np.linalg.norm(points, axis=1, keepdims=True)


BY_DEGREE = (CLUSTERS, GAPS | PATHS | UNITS, VOIDS)

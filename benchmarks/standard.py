"""The 22 standard clouds behind the README's figure. Each is (loops, draw(n, rng))."""

import numpy as np

from benchmarks.shapes import ball_surface, blobs, blur, copies, ring, torus


def circle(sd, dim=2):
    return lambda n, rng: blur(ring(n, rng), rng, sd, dim)


def circles(count, spacing, sd, dim=2):
    return lambda n, rng: blur(copies(ring(n, rng), rng, count, spacing, wide=count), rng, sd, dim)


def in_clutter(share):
    """A circle, of whose rows this share is strewn over 1.5 times its bounding box."""

    def draw(n, rng):
        points, strewn = blur(ring(n, rng), rng, 0.05), int(share * n)
        box = 1.5 * points.min(axis=0), 1.5 * points.max(axis=0)
        return np.vstack([rng.uniform(*box, (strewn, 2)), points[strewn:]])

    return draw


def unequal_circles(n, rng):
    small = rng.random((n, 1)) < 1 / 3
    return ring(n, rng) * np.where(small, 0.35, 1) + small * [1.6, 0]


def doughnut(n, rng):
    outwards, height = ring(n, rng).T
    return np.c_[(2 + outwards[:, None]) * ring(n, rng), height]


STANDARD = {
    "circle": (1, circle(0.15)),
    "thick circle": (1, circle(0.3)),
    "circle, 20% clutter": (1, in_clutter(0.2)),
    "circle, 45% clutter": (1, in_clutter(0.45)),
    **{f"circle in R^50, sd {sd}": (1, circle(sd, 50)) for sd in (0.15, 0.22, 0.27)},
    **{f"circle in R^500, sd {sd}": (1, circle(sd, 500)) for sd in (0.12, 0.16)},
    "figure eight": (2, circles(2, 2, 0.08)),
    "figure eight in R^100": (2, circles(2, 2, 0.19, 100)),
    "big and small circle": (2, lambda n, r: blur(unequal_circles(n, r), r, 0.03)),
    "five circles": (5, circles(5, 2.5, 0.05)),
    "flat torus": (2, lambda n, r: blur(torus(n, r), r, 0.05)),
    "flat torus in R^50": (2, lambda n, r: blur(torus(n, r), r, 0.18, 50)),
    "doughnut": (2, lambda n, r: blur(doughnut(n, r), r, 0.05)),
    "sphere": (0, lambda n, r: blur(ball_surface(n, r), r, 0.03)),
    "square": (0, lambda n, r: r.random((n, 2))),
    "Gaussian in R^3": (0, lambda n, r: r.normal(size=(n, 3))),
    "Gaussian in R^50": (0, lambda n, r: r.normal(size=(n, 50))),
    "three clusters in R^20": (0, lambda n, r: 0.2 * blobs(n, r, 3, 20, 20)),
    "half circle in R^50": (0, lambda n, r: blur(ring(n, r, r.uniform(0, np.pi, n)), r, 0.15, 50)),
}

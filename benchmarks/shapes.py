"""Clouds of known topology, for `benchmarks.bank`. Each is (Betti number, draw(n, rng))."""

import numpy as np


def ring(n, rng, angle=None):
    angle = rng.uniform(0, 2 * np.pi, n) if angle is None else angle
    return np.c_[np.cos(angle), np.sin(angle)]


def ball_surface(n, rng, dim=3):
    points = rng.normal(size=(n, dim))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def blur(points, rng, sd, dim=None, tail=None):
    """Add Gaussian noise in `dim` dimensions, or Student's with `tail` degrees of freedom."""
    points = np.pad(points, ((0, 0), (0, (dim or points.shape[1]) - points.shape[1])))
    noise = rng.standard_t(tail, points.shape) if tail else rng.normal(size=points.shape)
    return points + sd * noise


def copies(points, rng, count, spacing, shares=None, wide=3):
    """Move each point to one of `count` places on a grid."""
    place = rng.choice(count, len(points), p=shares)
    points[:, :2] += spacing * np.c_[place % wide, place // wide]
    return points


def along(n, rng, starts, ends):
    """Uniform points on line segments."""
    starts, steps = np.array(starts, float), np.subtract(ends, starts)
    lengths = np.linalg.norm(steps, axis=1)
    which = rng.choice(len(starts), n, p=lengths / lengths.sum())
    return starts[which] + rng.random((n, 1)) * steps[which]


def tree(n, rng, dim=10):
    nodes, parents = [np.zeros(dim)], np.arange(7) // 2
    for axis, parent in enumerate(parents):
        nodes.append(nodes[parent] + rng.uniform(0.7, 1.5) * np.eye(dim)[axis])
    return along(n, rng, np.array(nodes)[parents], nodes[1:])


def window(n, rng, panes):
    """A square frame of panes × panes unit cells."""
    level = np.arange(panes + 1.0)
    starts, ends = np.c_[level, 0 * level], np.c_[level, 0 * level + panes]
    return along(n, rng, [*starts, *starts[:, ::-1]], [*ends, *ends[:, ::-1]])


def counts(position, rng, genes=60, depth=6.0, closed=True):
    """Log counts of genes that each peak somewhere on a cycle, or on half of one."""
    phase = (2 if closed else 1) * np.pi * position[:, None] - rng.uniform(0, 2 * np.pi, genes)
    size = rng.lognormal(0, 0.2, (len(position), 1))
    return np.log1p(rng.poisson(size * depth * np.exp(1.5 * (np.cos(phase) - 1))))


def spikes(n, rng, cells=40):
    """Which of some direction-tuned cells fired."""
    phase = rng.uniform(0, 2 * np.pi, (n, 1)) - np.linspace(0, 2 * np.pi, cells, endpoint=False)
    return (rng.random((n, cells)) < 0.03 + 0.85 * np.exp(2.5 * (np.cos(phase) - 1))).astype(float)


def delays(series, n):
    return np.lib.stride_tricks.sliding_window_view(series, 20)[:n]


def oscillation(n, rng):
    phase = np.cumsum(rng.normal(0.3, 0.03, n + 20))
    return delays(np.sin(phase) + 0.3 * rng.normal(size=n + 20), n)


def red_noise(n, rng):
    from scipy.signal import lfilter

    return delays(lfilter([1], [1, -0.7], rng.normal(size=n + 20)), n)


def views(n, rng, turn=1.0, pixels=200):
    """Evenly spaced frames of a narrow spot that goes round a ring of pixels, or part of it."""
    phase = 2 * np.pi * (turn * np.arange(n)[:, None] / n - np.arange(pixels) / pixels)
    return blur(np.exp(150 * (np.cos(phase) - 1)), rng, 0.02)


def trefoil(n, rng):
    t = rng.uniform(0, 2 * np.pi, n)
    return np.c_[ring(n, rng, t), 0.5 * ring(n, rng, 2 * t), 0.3 * ring(n, rng, 3 * t)]


def punctured(n, rng, centres, radius):
    points = rng.random((4 * n, 2))
    return points[(np.linalg.norm(points[:, None] - centres, axis=2) > radius).all(axis=1)][:n]


def mixture(n, rng, dim, count, spread):
    """Touching Gaussian clusters of unequal size and width, along a line."""
    which = rng.choice(count, n, p=rng.dirichlet(np.full(count, 4)))
    points = rng.normal(size=(n, dim)) * rng.uniform(0.3, 1, count)[which, None]
    points[:, 0] += spread * which
    return points


def cluttered(points, rng, share):
    count = int(share * len(points))
    points[:count] = rng.uniform(-1.5, 1.5, (count, points.shape[1]))
    return points


def repeated(points, rng):
    """A quarter of the rows, each about four times."""
    return points[rng.integers(len(points) // 4, size=len(points))]


def beside_a_crowd(points, rng):
    """Move all but 4√n of the points into one tight cluster."""
    count = len(points) - int(4 * len(points) ** 0.5)
    points[:count] = rng.normal(0, 0.1, (count, points.shape[1])) + np.eye(points.shape[1])[0]
    return points


def torus(n, rng, circles=2):
    return np.hstack([ring(n, rng) for _ in range(circles)])


def blobs(n, rng, count, dim, gap, shares=None):
    return blur(gap * np.eye(count)[rng.choice(count, n, p=shares)], rng, 1, max(dim, count))


def moons(n, rng):
    arc = ring(n, rng, rng.uniform(0, np.pi, n))
    return np.where(rng.random((n, 1)) < 0.5, arc, [1, 0.4] - arc)


LOOPS = {
    "clean circle": (1, lambda n, r: ring(n, r)),
    "noisy circle": (1, lambda n, r: blur(ring(n, r), r, 0.1)),
    "ellipse": (1, lambda n, r: blur(ring(n, r) * [2.5, 1], r, 0.1, 5)),
    "uneven circle": (1, lambda n, r: blur(ring(n, r, r.vonmises(0, 1.2, n)), r, 0.08)),
    "circle beside a crowd": (1, lambda n, r: beside_a_crowd(blur(ring(n, r), r, 0.05, 4), r)),
    "circle, heavy tails": (1, lambda n, r: blur(ring(n, r), r, 0.08, 10, tail=2)),
    "circle, repeated rows": (1, lambda n, r: repeated(blur(ring(n, r), r, 0.08), r)),
    "circle, rounded": (1, lambda n, r: np.round(5 * blur(ring(n, r), r, 0.1))),
    "circle, clutter in R^5": (1, lambda n, r: cluttered(blur(ring(n, r), r, 0.05, 5), r, 0.4)),
    "circle, unequal noise": (
        1,
        lambda n, r: blur(ring(n, r), r, r.uniform(0.05, 0.3, (n, 1)), 30),
    ),
    "circle in R^10": (1, lambda n, r: blur(ring(n, r), r, 0.28, 10)),
    "bent circle in R^20": (1, lambda n, r: blur(trefoil(n, r), r, 0.12, 20)),
    "cylinder": (1, lambda n, r: blur(np.c_[ring(n, r), r.uniform(0, 3, n)], r, 0.05)),
    "cycle of counts": (1, lambda n, r: counts(r.random(n), r)),
    "ring of spikes": (1, spikes),
    "oscillation": (1, oscillation),
    "turning spot": (1, views),
    "plate with a hole": (1, lambda n, r: punctured(n, r, [[0.5, 0.5]], 0.25)),
    "two unequal circles": (2, lambda n, r: blur(copies(ring(n, r), r, 2, 3, [0.8, 0.2]), r, 0.07)),
    "torus in R^10": (2, lambda n, r: blur(torus(n, r), r, 0.12, 10)),
    "uneven torus": (2, lambda n, r: blur(torus(n, r) * [1, 1, 0.7, 0.7], r, 0.04)),
    "three circles in R^30": (3, lambda n, r: blur(copies(ring(n, r), r, 3, 2.4), r, 0.12, 30)),
    "window": (4, lambda n, r: blur(window(n, r, 2), r, 0.03)),
    "window of nine panes": (9, lambda n, r: blur(window(n, r, 3), r, 0.03)),
    "three angles": (3, lambda n, r: blur(torus(n, r, 3), r, 0.03)),
    "eight circles": (8, lambda n, r: blur(copies(ring(n, r), r, 8, 2.6, wide=8), r, 0.04)),
    "segment": (0, lambda n, r: blur(r.random((n, 1)), r, 0.02, 3)),
    "Gaussian in R^2": (0, lambda n, r: r.normal(size=(n, 2))),
    "Gaussian in R^8": (0, lambda n, r: r.normal(size=(n, 8))),
    "Gaussian, falling spectrum": (0, lambda n, r: r.normal(size=(n, 100)) / np.arange(1, 101)),
    "cube": (0, lambda n, r: r.random((n, 3))),
    "strip": (0, lambda n, r: r.random((n, 2)) * [8, 1]),
    "square in R^40": (0, lambda n, r: blur(2 * r.random((n, 2)), r, 0.15, 40)),
    "square, rounded": (0, lambda n, r: np.round(12 * r.random((n, 2)))),
    "square, repeated rows": (0, lambda n, r: repeated(r.random((n, 2)), r)),
    "Cauchy in R^2": (0, lambda n, r: r.standard_cauchy((n, 2))),
    "heavy tails in R^10": (0, lambda n, r: r.standard_t(2, (n, 10))),
    "lognormal in R^3": (0, lambda n, r: r.lognormal(size=(n, 3))),
    "Poisson counts": (0, lambda n, r: r.poisson(r.uniform(0.2, 3, 30), (n, 30))),
    "coin flips": (0, lambda n, r: r.integers(2, size=(n, 24))),
    "path of counts": (0, lambda n, r: counts(r.random(n), r, closed=False)),
    "passing spot": (0, lambda n, r: views(n, r, turn=0.7)),
    "red noise": (0, red_noise),
    "tree": (0, lambda n, r: blur(tree(n, r), r, 0.06)),
    "mixture in R^2": (0, lambda n, r: mixture(n, r, 2, 4, 2.5)),
    "two spheres": (0, lambda n, r: blur(copies(ball_surface(n, r), r, 2, 3), r, 0.03)),
    "3-sphere": (0, lambda n, r: ball_surface(n, r, 4)),
}

CLUSTERS = {
    "two blobs": (2, lambda n, r: blobs(n, r, 2, 2, 6)),
    "two close blobs": (2, lambda n, r: blobs(n, r, 2, 2, 4.5)),
    "three blobs in R^20": (3, lambda n, r: blobs(n, r, 3, 20, 7)),
    "three blobs in R^200": (3, lambda n, r: blobs(n, r, 3, 200, 10)),
    "unequal blobs": (3, lambda n, r: blobs(n, r, 3, 5, 9, [0.7, 0.22, 0.08])),
    "nine blobs": (9, lambda n, r: copies(r.normal(size=(n, 2)), r, 9, 10)),
    "blobs, heavy tails": (3, lambda n, r: copies(r.standard_t(3, (n, 2)), r, 3, 16)),
    "blobs in clutter": (2, lambda n, r: cluttered(0.08 * blobs(n, r, 2, 2, 9), r, 0.1)),
    "moons": (2, lambda n, r: blur(moons(n, r), r, 0.05)),
    "nested circles": (2, lambda n, r: blur(ring(n, r) * r.choice([1, 2], (n, 1)), r, 0.05)),
    **{
        name: (1, LOOPS[name][1])
        for name in (
            *("noisy circle", "uneven circle", "segment", "Gaussian in R^2", "Gaussian in R^8"),
            *("cube", "strip", "square in R^40", "square, rounded", "square, repeated rows"),
            *("Cauchy in R^2", "heavy tails in R^10", "lognormal in R^3", "Poisson counts", "tree"),
        )
    },
}  # fmt: skip

VOIDS = {
    "sphere": (1, lambda n, r: blur(ball_surface(n, r), r, 0.05)),
    "thick sphere": (1, lambda n, r: blur(ball_surface(n, r), r, 0.15)),
    "sphere in R^30": (1, lambda n, r: blur(ball_surface(n, r), r, 0.12, 30)),
    "sphere in clutter": (1, lambda n, r: cluttered(blur(ball_surface(n, r), r, 0.03), r, 0.1)),
    "ellipsoid": (1, lambda n, r: blur(ball_surface(n, r) * [1.6, 1.2, 1], r, 0.04)),
    "torus": (1, lambda n, r: blur(torus(n, r), r, 0.04)),
    "two spheres": (2, LOOPS["two spheres"][1]),
    **{
        name: (0, LOOPS[name][1])
        for name in (
            *("noisy circle", "cylinder", "Gaussian in R^8", "cube", "square in R^40"),
            *("lognormal in R^3", "Poisson counts", "3-sphere"),
        )
    },
}

BY_DEGREE = (CLUSTERS, LOOPS, VOIDS)

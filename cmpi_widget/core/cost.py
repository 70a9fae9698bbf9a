"""What a job will cost, roughly: for the estimate shown, for refusals and for sizing tiles."""

import math
from typing import NamedTuple

from cmpi_widget import workers
from cmpi_widget.core.options import Options
from cmpi_widget.geometry.cloud import Cloud

TILE_SECONDS = 0.08
TYPICAL_SAMPLE_SIZE = 150  # stands in while the size is still to be chosen
_POOL_PAYS_AFTER = {True: 0.15, False: 3.0}  # seconds of work, by whether the pool is warm
_BYTES_PER_MATCH = 120  # at the peak of building the graph
_WORKER_BYTES = 200e6
_TRIFLING_BYTES = 100e6
# By degree: seconds for any sweep and for each distance, the points that double those, and bytes.
_SWEEPS = ((5e-5, 1.5e-9, math.inf, 8), (5e-5, 3e-9, 1500, 16), (3e-4, 5e-8, 400, 32))


class Cost(NamedTuple):
    seconds: float
    bytes: float


def sweep_cost(points: float, degree: int) -> Cost:
    """One sweep over this many points, and their distance matrix."""
    fixed, per_square, knee, size = _SWEEPS[degree]
    return Cost(fixed + per_square * points**2 * (1 + points / knee), size * points**2)


def pair_seconds(size: float, degree: int, seconds_per_distance: float) -> float:
    return sweep_cost(2 * size, degree).seconds + size**2 * seconds_per_distance


def tile_side(pair_seconds: float) -> int:
    """How many samples a square tile has on a side."""
    return min(max(math.isqrt(int(TILE_SECONDS / pair_seconds)), 1), 16)


def workers_pay(seconds: float, options: Options) -> bool:
    """Whether this much work goes to workers. It does if the user chose them, or if it is long."""
    if options.executor is not None:
        return True
    long = options.n_jobs != -1 or seconds > _POOL_PAYS_AFTER[workers.is_warm(-1)]
    return long and workers.worker_count(options.n_jobs) > 1


def estimate(cloud: Cloud, options: Options) -> Cost:
    """The wall time and the peak memory, over all local processes, of a run at one sample size."""
    if options.samples is not None:
        size = float(min(max(map(len, options.samples)), len(cloud)))
    else:
        drawn = options.sample_size if isinstance(options.sample_size, int) else TYPICAL_SAMPLE_SIZE
        size = -len(cloud) * math.expm1(-drawn / len(cloud))  # distinct rows
    columns = (
        0 if cloud.network or options.metric == "precomputed" else options.pca or cloud.shape[1]
    )
    if cloud.is_sparse:
        columns = min(columns, 256)
    pairs = math.comb(options.n_samples, 2)
    each = pair_seconds(
        size, options.degree, 1e-9 + 1e-10 * min(columns, 256) + 2.5e-11 * max(columns - 256, 0)
    )
    count = workers.worker_count(options.n_jobs, options.executor)
    local = 0 if options.executor is not None else min(count, pairs)
    if each * pairs < 1:
        count = local = 1

    tile = sweep_cost(2 * size, options.degree).bytes
    tile += 2 * tile_side(each) * 8 * size * (size + 3 * columns)
    sampled = 8 * columns * min(size * options.n_samples, len(cloud))
    graph = _BYTES_PER_MATCH * pairs * size / 4
    memory = sampled + graph + 16 * options.resolution**2 + max(local, 1) * tile
    return Cost(each * pairs / count, memory + (local * _WORKER_BYTES if local > 1 else 0))


def require_room(cloud: Cloud, options: Options) -> None:
    needed = estimate(cloud, options).bytes
    if needed > _TRIFLING_BYTES:
        workers.require_memory(needed, "This analysis", "Lower sample_size, n_samples or n_jobs.")

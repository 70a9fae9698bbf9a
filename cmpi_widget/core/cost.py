"""What a job will cost, roughly: for the estimate shown, for refusals and for sizing tiles."""

import math
from typing import NamedTuple

from cmpi_widget import workers
from cmpi_widget.core.options import Options
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.known import worth_keeping
from cmpi_widget.geometry.patches import WIDE_COLUMNS

TILE_SECONDS = 0.08
TABLE_ROWS = 4000
_CACHED_TABLE_ROWS = 1000  # a table up to this size stays in the processor's cache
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


def distinct_rows(cloud: Cloud, options: Options) -> float:
    """How many different rows a sample has."""
    if options.samples is not None:
        return float(min(max(map(len, options.samples)), len(cloud)))
    drawn = options.sample_size if isinstance(options.sample_size, int) else TYPICAL_SAMPLE_SIZE
    return -len(cloud) * math.expm1(-drawn / len(cloud))


def _columns(cloud: Cloud, options: Options) -> int:
    if cloud.network or options.metric == "precomputed":
        return 0
    return min(options.pca or cloud.shape[1], WIDE_COLUMNS if cloud.is_sparse else cloud.shape[1])


def distance_seconds(cloud: Cloud, options: Options) -> float:
    columns = _columns(cloud, options)
    # A further column takes 2.5e-11 s with AVX-512, and 6e-11 s without.
    return 1e-9 + 1e-10 * min(columns, WIDE_COLUMNS) + 4e-11 * max(columns - WIDE_COLUMNS, 0)


def table_pays(rows: float, size: float, pairs: int, seconds_per_distance: float) -> bool:
    """Whether samples overlap so much that all distances among their rows are best found once."""
    if rows > TABLE_ROWS or rows**2 > 2 * (pairs + 1) * size**2:
        return False
    return rows <= _CACHED_TABLE_ROWS or seconds_per_distance > 2e-8


def distances_needed(cloud: Cloud, options: Options, further_pairs: int = 0) -> float:
    """How many distances a run computes, with that many more pairs of its size."""
    size, pairs = distinct_rows(cloud, options), math.comb(options.n_samples, 2)
    rows = -len(cloud) * math.expm1(-size * options.n_samples / len(cloud))
    if worth_keeping(len(cloud), options.pca or cloud.shape[1]):
        return (len(cloud) if further_pairs else rows) ** 2 / 2
    once = table_pays(rows, size, pairs, distance_seconds(cloud, options))
    return (rows**2 / 2 if once else pairs * size**2) * (1 + further_pairs / max(pairs, 1))


def estimate(cloud: Cloud, options: Options) -> Cost:
    """The wall time and the peak memory, over all local processes, of a run at one sample size."""
    size, columns = distinct_rows(cloud, options), _columns(cloud, options)
    pairs = math.comb(options.n_samples, 2)
    each = pair_seconds(size, options.degree, distance_seconds(cloud, options))
    seconds = pairs * pair_seconds(size, options.degree, 0)
    seconds += distances_needed(cloud, options) * distance_seconds(cloud, options)
    count = workers.worker_count(options.n_jobs, options.executor)
    local = 0 if options.executor is not None else min(count, pairs)
    if seconds < 1:
        count = local = 1

    tile = sweep_cost(2 * size, options.degree).bytes
    tile += 2 * tile_side(each) * 8 * size * (size + 3 * columns)
    sampled = 8 * columns * min(size * options.n_samples, len(cloud))
    graph = _BYTES_PER_MATCH * pairs * size / 4
    memory = sampled + graph + 16 * options.resolution**2 + max(local, 1) * tile
    return Cost(seconds / count, memory + (local * _WORKER_BYTES if local > 1 else 0))


def require_room(cloud: Cloud, options: Options) -> None:
    needed = estimate(cloud, options).bytes
    if needed > _TRIFLING_BYTES:
        workers.require_memory(needed, "This analysis", "Lower sample_size, n_samples or n_jobs.")

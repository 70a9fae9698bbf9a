"""How long a whole run will take, from a trial of a few pairs.

A formula cannot tell: at one sample size, one cloud's pairs take ten times as long as another's.
"""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from cmpi_widget import workers
from cmpi_widget.analysis.pipeline import Analysis
from cmpi_widget.core import cost
from cmpi_widget.core.filtration import Filtration
from cmpi_widget.core.options import Options
from cmpi_widget.core.precompile import compile_beside_run
from cmpi_widget.core.sampling import samples_of
from cmpi_widget.core.tiles import match_tile, summarise_samples
from cmpi_widget.files.intake import metric_for
from cmpi_widget.geometry.patches import Measured, SparseEuclidean, Tabulated

# By degree: the size that a search mostly ends at, and its probes' work at that size.
_USUAL_SIZE, _PROBE_PAIRS, _PROBE_SAMPLES = (160, 160, 80), (1500, 700, 200), (200, 150, 300)
_TRIAL_PAIRS = np.array([[0, 1], [1, 2]])
_TRIAL_SECONDS = 0.02  # a longer pair is tried at a smaller size
_PRESORTED = 0.6  # what is left of a pair's time where all pairs share one sorted list of edges
_VERDICT_SECONDS = (0.02, 0.03, 0.02)


def forecast(analysis: Analysis, options: Options) -> cost.Cost:
    """The wall time and peak memory of `analysis.run`. A search that ends large takes longer."""
    with suppress(ValueError, TypeError, MemoryError):  # the run will say what is wrong
        return _from_trial(analysis, options)
    return cost.estimate(analysis.cloud, options)


def _from_trial(analysis: Analysis, options: Options) -> cost.Cost:
    options = replace(options, metric=metric_for(analysis.cloud, options.metric))
    views, degree = analysis.views_for(options), options.degree
    cloud, more_pairs, more_samples = views.cloud, 0, 0
    cost.require_room(cloud, options)
    if options.samples is None and isinstance(options.sample_size, str):
        first = views.preparations(options)[0]
        options = replace(options, prepare=first, sample_size=_USUAL_SIZE[degree])
        more_pairs, more_samples = _PROBE_PAIRS[degree], _PROBE_SAMPLES[degree]
    options, size = views.settled(options), cost.distinct_rows(cloud, options)
    compile_beside_run(degree, options.n_jobs)
    summary, pair, distance = _trial(views.filtration(options), size, options)

    if degree and len(cloud) < 5 * size:
        pair *= _PRESORTED
    matching = pair * math.comb(options.n_samples, 2)
    measuring = distance * cost.distances_needed(cloud, options, more_pairs)
    seconds = matching + measuring + summary * options.n_samples
    if cost.workers_pay(seconds, options):
        seconds /= workers.worker_count(options.n_jobs, options.executor)
    seconds += more_pairs * pair + more_samples * summary + _VERDICT_SECONDS[degree]
    return cost.Cost(seconds, cost.estimate(cloud, options).bytes)


def _trial(filtration: Filtration, size: float, options: Options) -> tuple[float, float, float]:
    """The seconds for a sample's bars, for a pair's matches and for a distance."""
    degree, space = options.degree, filtration.space
    distance = cost.distance_seconds(space.cloud, options)
    most = min(size, len(space) / 2)
    drawn = -len(space) * math.log1p(-most / len(space))  # rows are drawn with replacement
    while drawn > 20 and cost.pair_seconds(drawn, degree, distance) > _TRIAL_SECONDS:
        drawn /= 1.5
    uniform = replace(options, samples=None, n_samples=3, sampling="uniform")
    own = [np.unique(rows) for rows in samples_of(space, round(drawn), uniform)]
    rows = np.unique(np.concatenate(own))
    samples = {i: rows.searchsorted(sample) for i, sample in enumerate(own)}
    patch = filtration.restrict(rows)
    table = Tabulated(patch.square(np.arange(len(rows))))
    if isinstance(patch, Measured | SparseEuclidean):
        distance = _timed(patch.square, samples[0])[1] / (len(own[0]) ** 2 / 2)

    summaries, summarising = _timed(summarise_samples, table, samples, degree, samples)
    _, matching = _timed(match_tile, table, samples, degree, summaries, _TRIAL_PAIRS)
    tried = sum(map(len, own)) / len(own)
    growth = cost.pair_seconds(size, degree, 0) / cost.pair_seconds(tried, degree, 0)
    return growth * summarising / len(own), growth * matching / len(_TRIAL_PAIRS), distance


def _timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """The quicker of two calls, since the first may load or compile kernels."""
    times = []
    for _ in range(2):
        started = time.perf_counter()
        result = function(*arguments)
        times.append(time.perf_counter() - started)
    return result, min(times)

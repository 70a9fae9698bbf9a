"""`sample_size="auto"`: quick probes at doubling sizes, then the full run at the most telling."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cmpi_widget.core.evidence import weigh
from cmpi_widget.core.result import Result
from cmpi_widget.core.verdict import DOUBTFUL, Count

if TYPE_CHECKING:
    from cmpi_widget.core.analysis import Progress, Run

# By degree, the probes' sample sizes and numbers of samples.
_PROBES = (
    {20: 24, 40: 24, 80: 24, 160: 24, 320: 14, 640: 10, 1280: 8},
    {40: 24, 80: 24, 160: 20, 320: 12, 640: 8, 1280: 6},
    {40: 16, 80: 14, 160: 10, 320: 6, 640: 4},
)
# By degree, the sizes up to which the search always goes, and goes while it has no clear find.
_ALWAYS, _IF_UNCLEAR = (320, 320, 160), (640, 640, 320)
_USUAL = (160, 160, 80)  # the size at which nothing is shown, if nothing is found
_FOLLOWED = 8


class _Probe(NamedTuple):
    result: Result
    count: Count


def run_at_best_size(run: Run) -> Generator[Progress, None, Result]:
    """The result at the chosen size, with its history. The choice does not depend on n_samples."""
    degree, n_rows = run.options.degree, len(run.filtration.cloud)
    probes: list[_Probe] = []
    for size, n_samples in _PROBES[degree].items():
        if degree and size == 40 and n_rows >= 160:
            continue
        result = yield from run.at_size(size, n_samples)
        evidence = weigh(result)
        probes.append(_Probe(result, Count.of(evidence)))
        if evidence.overlap > 0.95 or not _worth_doubling(probes, size, degree, evidence.overlap):
            break
    final = yield from run.at_size(_best(probes, _USUAL[degree], n_rows).result.sample_size)
    return with_history(run, final, [probe.result for probe in probes])


def _worth_doubling(probes: list[_Probe], size: int, degree: int, overlap: float) -> bool:
    counts = [probe.count for probe in probes]
    most = max(count.real for count in counts)
    if most and overlap > 0.5 and counts[-1].real < most:
        return False  # shared rows are now drowning what was found
    if size < _ALWAYS[degree] or counts[-1].real > max(count.real for count in counts[:-1]):
        return True
    settled = any(count.real == most > 0 and count.clear for count in counts[-2:])
    return size < _IF_UNCLEAR[degree] and not settled


def _best(probes: list[_Probe], usual: int, n_rows: int) -> _Probe:
    """The smallest size that shows the most features plainly, or else shows them best."""
    most = max(probe.count.real for probe in probes)
    fullest = [probe for probe in probes if probe.count.real == most]
    if not most:
        # Shared rows brighten the image's noise, so only a doubtful feature justifies many.
        closest = max(probes, key=lambda probe: probe.count.rival)
        modest = [probe for probe in probes if probe.result.sample_size <= min(usual, n_rows)]
        return closest if closest.count.rival >= DOUBTFUL else (modest or probes[:1])[-1]
    best = max(fullest, key=lambda probe: probe.count.weakest)
    for probe in fullest:
        prevalent = probe.result.table["prevalence"][most - 1] >= 0.5
        if probe.count.clear and (prevalent or probe.count.weakest >= 0.6 * best.count.weakest):
            return probe
    return best


def with_history(run: Run, final: Result, others: Sequence[Result]) -> Result:
    """Follow the leading features of `final` through the results at other sample sizes."""
    followed = min(_FOLLOWED, len(final.table["support"]))
    curves = {final.sample_size: final.table["prevalence"][:followed]}
    for other in others:
        if followed and other.sample_size not in curves:
            curves[other.sample_size] = _prevalence_in(run, final, other, followed)
    rows = [(size, *entry) for size in sorted(curves) for entry in enumerate(curves[size])]
    return replace(final, history=np.array(rows, float).reshape(-1, 3))


def _prevalence_in(run: Run, final: Result, other: Result, followed: int) -> np.ndarray:
    """Match two typical samples of each result; a feature with no counterpart has prevalence 0."""
    from scipy.optimize import linear_sum_assignment

    sources = [(result, i) for result in (final, other) for i in _typical_samples(result)]
    steps = run.on_samples([result.samples[i] for result, i in sources])
    try:
        while True:
            next(steps)
    except StopIteration as end:
        bridge = end.value.graph

    feature = np.full(len(bridge.sample), -1)
    for number, (result, i) in enumerate(sources):
        # Bars are told by their deaths: in degree 0 their order differs from run to run.
        own, here = result.graph.sample == i, bridge.sample == number
        known = dict(zip(result.graph.death[own], result.graph.cluster[own], strict=True))
        feature[here] = [known.get(death, -1) for death in bridge.death[here]]
    (a, b), (left, right) = feature[bridge.edges].T, bridge.sample[bridge.edges].T
    across = (left < 2) & (right >= 2) & (a >= 0) & (a < followed) & (b >= 0)
    votes = np.zeros((followed, len(other.table["support"])))
    np.add.at(votes, (a[across], b[across]), bridge.affinity[across])
    ours, theirs = linear_sum_assignment(votes, maximize=True)
    prevalence = np.zeros(followed)
    prevalence[ours] = other.table["prevalence"][theirs] * (votes[ours, theirs] > 0)
    return prevalence


def _typical_samples(result: Result) -> list[int]:
    graph = result.graph
    weight = graph.centrality * (graph.cluster < _FOLLOWED)
    totals = np.bincount(graph.sample, weight, len(result.samples))
    return np.argsort(-totals, kind="stable")[:2].tolist()

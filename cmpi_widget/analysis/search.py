"""`sample_size="auto"`: quick probes at doubling sizes, then the full run at the most telling."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cmpi_widget.analysis.run import Run
from cmpi_widget.core.record import Record
from cmpi_widget.geometry.spikes import directions_above_noise
from cmpi_widget.verdict.evidence import weigh
from cmpi_widget.verdict.judge import CERTAIN, DOUBTFUL, Count
from cmpi_widget.workers import Progress

# By degree, the probes' sample sizes and numbers of samples.
_PROBES = (
    {20: 24, 40: 24, 80: 24, 160: 24, 320: 14, 640: 10, 1280: 8},
    {40: 24, 80: 24, 160: 20, 320: 12, 640: 8, 1280: 6},
    {40: 16, 80: 14, 160: 10, 320: 8, 640: 5},
)
# By degree, the sizes up to which the search always goes, and goes while it has no clear find.
_ALWAYS, _IF_UNCLEAR = (320, 320, 160), (640, 640, 320)
_USUAL = (160, 160, 80)  # the size at which nothing is shown, if nothing is found
_EVEN_SIZE, _EVEN_ROWS = 320, 1500  # even samples need many rows to pick from
_FOLLOWED = 8


@dataclass(frozen=True)
class _Probe:
    record: Record
    count: Count
    overlap: float

    @property
    def found(self) -> bool:
        return self.count.real > 0 and self.count.clear


def run_at_best_size(run: Run) -> Generator[Progress, None, Record]:
    """The record at the chosen size, with its history. The choice does not depend on n_samples."""
    degree, n_rows, notes = run.options.degree, len(run.filtration.cloud), []
    probes, best = yield from _search(run)
    if not best.found and (projected := _without_noise(run, probes[-1].record)):
        others, other = yield from _search(projected)
        if other.found and other.count.real >= best.count.real:
            run, probes, best = projected, others, other
            notes.append(f"Noise in many columns hid the shape, so pca={run.options.pca} was used.")

    size, sampling = best.record.sample_size, run.options.sampling
    # Degree 0 is left out: there, the thin places are what separates the clusters.
    if sampling == "auto" and degree and n_rows >= _EVEN_ROWS:
        # After a clear find, a quick look serves, and only a clear gain counts.
        even_size = _EVEN_SIZE // 2 if best.found else _EVEN_SIZE
        even = yield from _probe(run, even_size, sampling="even")
        more, as_many = even.count.real > best.count.real, even.count.real == best.count.real
        if (more and even.found) if best.found else (more or (as_many and even.found)):
            size, sampling = even_size, "even"
            notes.append('The samples are those of sampling="even": uniform ones showed less.')
    final = yield from run.at_size(size, sampling=sampling)
    final = replace(final, notes=(*final.notes, *notes))
    return with_history(run, final, [probe.record for probe in probes])


def _search(run: Run) -> Generator[Progress, None, tuple[list[_Probe], _Probe]]:
    """The probes at doubling sizes, and the best of them."""
    degree, n_rows = run.options.degree, len(run.filtration.cloud)
    probes: list[_Probe] = []
    for size in _PROBES[degree]:
        if degree and size == 40 and n_rows >= 160:
            continue
        probes.append((yield from _probe(run, size)))
        if not _worth_doubling(probes, degree):
            break
    return probes, _best(probes, min(_USUAL[degree], n_rows))


def _without_noise(run: Run, probe: Record) -> Run | None:
    """The same run on the few principal axes that rise above the noise, if there are such."""
    options = run.options
    if options.metric != "euclidean" or options.pca is not None or options.weights is not None:
        return None
    count = directions_above_noise(run.filtration.space, np.array(probe.samples))
    return run.after_pca(count) if count > options.degree else None


def _probe(run: Run, size: int, **changes: str) -> Generator[Progress, None, _Probe]:
    record = yield from run.at_size(size, n_samples=_PROBES[run.options.degree][size], **changes)
    evidence = weigh(record)
    return _Probe(record, Count.of(evidence), evidence.sampling.overlap)


def _worth_doubling(probes: list[_Probe], degree: int) -> bool:
    *earlier, last = probes
    size, before = last.record.sample_size, max((p.count.real for p in earlier), default=0)
    if last.overlap > 0.95 or (last.overlap > 0.5 and last.count.real < before):
        return False  # the rows are used up, or sharing them is drowning what was found
    if size < _ALWAYS[degree] or last.count.real > before:
        return True
    settled = any(probe.count.real == before > 0 and probe.count.clear for probe in probes[-2:])
    return size < _IF_UNCLEAR[degree] and not settled


def _best(probes: list[_Probe], usual: int) -> _Probe:
    """The smallest size that shows the most features plainly, or else shows them best."""
    # While samples share few rows, a real feature only gains with their size; a chance one fades.
    kept = [
        probe
        for probe, larger in zip(probes, [*probes[1:], probes[-1]], strict=True)
        if probe.count.weakest >= CERTAIN
        or larger.overlap > 0.2
        or larger.count.real >= probe.count.real
        or larger.count.rival >= DOUBTFUL
    ]
    most = max(probe.count.real for probe in kept)
    fullest = [probe for probe in kept if probe.count.real == most]
    if not most:
        # Shared rows brighten the image's noise, so only a doubtful feature justifies many.
        closest = max(kept, key=lambda probe: probe.count.rival)
        modest = [probe for probe in kept if probe.record.sample_size <= usual]
        return closest if closest.count.rival >= DOUBTFUL else (modest or kept[:1])[-1]
    best = max(fullest, key=lambda probe: probe.count.weakest)
    for probe in fullest:
        # In degree 0 even noise is that prevalent.
        prevalent = probe.record.degree and probe.record.table["prevalence"][most - 1] >= 0.5
        ample = probe.record.sample_size >= usual and probe.count.weakest >= best.count.weakest / 2
        if probe.count.clear and (prevalent or ample):
            return probe
    return best


def with_history(run: Run, final: Record, others: Sequence[Record]) -> Record:
    """Follow the leading features of `final` through the records at other sample sizes."""
    followed = min(_FOLLOWED, final.n_features)
    curves = {final.sample_size: final.table["prevalence"][:followed]}
    for other in others:
        if followed and other.sample_size not in curves:
            curves[other.sample_size] = _prevalence_in(run, final, other, followed)
    rows = [(size, *entry) for size in sorted(curves) for entry in enumerate(curves[size])]
    return replace(final, history=np.array(rows, float).reshape(-1, 3))


def _prevalence_in(run: Run, final: Record, other: Record, followed: int) -> np.ndarray:
    """Match two typical samples of each record; a feature with no counterpart has prevalence 0."""
    sources = [(record, i) for record in (final, other) for i in _typical_samples(record)]
    steps = run.on_samples([record.samples[i] for record, i in sources])
    try:
        while True:
            next(steps)
    except StopIteration as end:
        bridge = end.value.graph

    feature = np.full(len(bridge.sample), -1)
    for number, (record, i) in enumerate(sources):
        # Bars are told by their deaths: in degree 0 their order differs from run to run.
        own, here = record.graph.sample == i, bridge.sample == number
        known = dict(zip(record.graph.death[own], record.graph.feature[own], strict=True))
        feature[here] = [known.get(death, -1) for death in bridge.death[here]]
    (a, b), (left, right) = feature[bridge.edges].T, bridge.sample[bridge.edges].T
    across = (left < 2) & (right >= 2) & (a >= 0) & (a < followed) & (b >= 0)
    votes = np.zeros((followed, other.n_features))
    np.add.at(votes, (a[across], b[across]), bridge.affinity[across])
    prevalence = np.zeros(followed)
    while votes.any():
        ours, theirs = np.unravel_index(votes.argmax(), votes.shape)
        prevalence[ours] = other.table["prevalence"][theirs]
        votes[ours], votes[:, theirs] = 0, 0
    return prevalence


def _typical_samples(record: Record) -> list[int]:
    graph = record.graph
    weight = graph.centrality * (graph.feature < _FOLLOWED)
    totals = np.bincount(graph.sample, weight, len(record.samples))
    return np.argsort(-totals, kind="stable")[:2].tolist()

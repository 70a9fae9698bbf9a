"""`sample_size="auto"`: quick probes at doubling sizes, then the full run at the most telling."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cmpi_widget.analysis.run import Run
from cmpi_widget.analysis.views import is_unweighted
from cmpi_widget.core.bridge import Bank, counterparts
from cmpi_widget.core.record import Record
from cmpi_widget.geometry.projection import fitting_rows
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
_AXES_ROWS = 500
_FOLLOWED = 8


@dataclass(frozen=True)
class _Probe:
    record: Record
    count: Count
    overlap: float

    @property
    def found(self) -> bool:
        return self.count.real > 0 and self.count.clear


@dataclass(frozen=True)
class Choice:
    """A view of the cloud and a way to sample it, with the probes that were made there."""

    run: Run
    probes: list[_Probe]
    best: _Probe
    notes: tuple[str, ...] = ()

    def beats(self, other: Choice) -> bool:
        """After a clear find, only a clear gain counts."""
        gain = self.best.count.real - other.best.count.real
        if other.best.found:
            return gain > 0 and self.best.found
        return gain > 0 or (gain == 0 and self.best.found)


def choose(run: Run) -> Generator[Progress, None, Choice]:
    """The preparation, PCA, sampling and size that show the most. n_samples plays no part."""
    first, *others = (run.using(prepare=name) for name in run.views.preparations(run.options))
    choice = yield from _in_view(first)
    for view in others:
        if choice.best.found:
            size = max(choice.best.record.sample_size, _usual(run))
            if (yield from _probe(view, size)).count.real <= choice.best.count.real:
                continue
        if (other := (yield from _in_view(view))).beats(choice):
            choice = other

    if _may_be_even(run):
        even = choice.run.using(sampling="even")
        probe = yield from _probe(even, _EVEN_SIZE // 2 if choice.best.found else _EVEN_SIZE)
        note = 'The samples are those of sampling="even": uniform ones showed less.'
        if (other := Choice(even, choice.probes, probe, (*choice.notes, note))).beats(choice):
            choice = other
    return choice


def choose_view(run: Run) -> Generator[Progress, None, tuple[Run, tuple[str, ...]]]:
    """For another rule of size: the run as `choose` leaves it, and its notes.

    Nothing is probed where there is nothing to choose between.
    """
    first, *others = run.views.preparations(run.options)
    only = run.using(prepare=first)
    if not (others or _may_be_even(run) or _without_noise(only)):
        return only, ()
    choice = yield from choose(run)
    return choice.run, choice.notes


def _in_view(run: Run) -> Generator[Progress, None, Choice]:
    """The best size under one preparation, after a PCA if noise hides the shape."""
    choice = yield from _search(run)
    if not choice.best.found and (projected := _without_noise(run)):
        other = yield from _search(projected)
        if other.best.found and other.beats(choice):
            note = f"Noise in many columns hid the shape, so pca={projected.options.pca} was used."
            return replace(other, notes=(note,))
    return choice


def _search(run: Run) -> Generator[Progress, None, Choice]:
    """The probes at doubling sizes, and the best of them."""
    degree, n_rows = run.options.degree, len(run.views.cloud)
    probes: list[_Probe] = []
    for size in _PROBES[degree]:
        if degree and size == 40 and n_rows >= 160:
            continue
        probes.append((yield from _probe(run, size)))
        if not _worth_doubling(probes, degree):
            break
    return Choice(run, probes, _best(probes, min(_USUAL[degree], n_rows)))


def _usual(run: Run) -> int:
    """The usual size of a probe, or the smallest that holds as many rows as the cloud."""
    degree = run.options.degree
    return min(
        size for size in _PROBES[degree] if size >= min(_USUAL[degree], len(run.views.cloud))
    )


def _may_be_even(run: Run) -> bool:
    # Degree 0 is left out: there, the thin places are what separates the clusters.
    options = run.options
    return options.sampling == "auto" and options.degree > 0 and len(run.views.cloud) >= _EVEN_ROWS


def _without_noise(run: Run) -> Run | None:
    """The same run on the few principal axes that rise above the noise, if there are such."""
    options = run.options
    if options.metric != "euclidean" or options.pca is not None or not is_unweighted(options):
        return None
    if run.views.cloud.signal or run.views.cloud.network:
        return None
    count = directions_above_noise(run.filtration.space, fitting_rows(run.views.cloud, _AXES_ROWS))
    return run.using(pca=count) if count > options.degree else None


def _probe(run: Run, size: int) -> Generator[Progress, None, _Probe]:
    record = yield from run.using(n_samples=_PROBES[run.options.degree][size]).at_size(size)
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
    ours, theirs = (Bank.typical(record, np.arange(_FOLLOWED), 2) for record in (final, other))
    steps = run.on_samples([*ours.samples, *theirs.samples])
    try:
        while True:
            next(steps)
    except StopIteration as end:
        bridge = end.value.graph
    prevalence = np.zeros(followed)
    for k, (same, _) in counterparts(ours, theirs, bridge, np.arange(followed)).items():
        prevalence[k] = other.table["prevalence"][same]
    return prevalence

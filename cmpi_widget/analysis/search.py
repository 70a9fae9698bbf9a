"""`sample_size="auto"`: quick probes at doubling sizes, then the full run at the most telling."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cmpi_widget.analysis.run import Run
from cmpi_widget.analysis.views import is_unweighted
from cmpi_widget.core.bridge import Bank, counterparts
from cmpi_widget.core.record import Record
from cmpi_widget.core.sampling import samples_of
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
_WIDEST_SPACING = 0.4  # of an even sample, as a share of its diameter
_GLIMPSE, _FAINT = 5, 1.1  # a large probe ends after so many samples, if no score reaches this
# By degree, the bars per point of rows that are all about equally far apart, as unit vectors in
# many columns are. Their homology takes tens of times longer with each doubling.
_CROWDED = (np.inf, 5, 2)
_CROWDED_SHARE = 0.7  # of the usual size shows that they hold nothing, in a fifth of the time
_AXES_ROWS = 500
_FOLLOWED = 8
_ALL_VERTICES = 5  # a sample of this many times a network's size holds nearly all of it


@dataclass(frozen=True)
class _Probe:
    record: Record
    count: Count
    overlap: float

    @property
    def found(self) -> bool:
        return self.count.real > 0 and self.count.clear

    @property
    def standing(self) -> int:
        """How many features stand out, with those that are bridged or excursions."""
        return self.count.real + self.count.set_aside

    @property
    def is_crowded(self) -> bool:
        record = self.record
        return len(record.barcodes[0]) > _CROWDED[record.degree] * record.sample_size

    def is_blank(self, score: float = DOUBTFUL) -> bool:
        """Whether nothing that could count reaches this score."""
        return not self.count.real and self.count.clear and self.count.rival < score


@dataclass(frozen=True)
class Choice:
    """A view of the cloud and a way to sample it, with the probes that were made there."""

    run: Run
    probes: list[_Probe]
    best: _Probe
    notes: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        share = _CROWDED_SHARE if _is_lost_in_noise([self.best]) else 1
        return round(share * self.best.record.sample_size)

    @property
    def is_plain(self) -> bool:
        """Whether it is a clear find at a size that is quick to run."""
        return self.best.found and self.size <= _ALWAYS[self.run.options.degree]

    def beats(self, other: Choice) -> bool:
        """After a clear find, only a clear gain counts: in features, or in a plain look at them."""
        if other.best.count.set_aside and self.best.count.real <= other.best.standing:
            return False  # a gap in one view is a gap in all, though a blurrier view hides it
        gain = self.best.count.real - other.best.count.real
        if other.best.found:
            return self.best.found and (gain, self.is_plain) > (0, other.is_plain)
        # Of two unclear finds, a slow one must at least be the stronger.
        ours, theirs = self.best.count.weakest, other.best.count.weakest
        sooner = self.size <= _ALWAYS[self.run.options.degree] < other.size and ours > theirs
        return gain > 0 or (gain == 0 and (self.best.found or sooner))


class _Search:
    """Every view is tried at quick sizes before any is tried at slow ones."""

    def __init__(self, run: Run) -> None:
        self._views = [run.using(prepare=name) for name in run.views.preparations(run.options)]
        self._degree, self._n_rows = run.options.degree, len(run.views.cloud)
        self._probes: dict[tuple[Any, ...], _Probe] = {}
        self._projected: dict[Run, Run | None] = {}

    def over_views(self, limit: int) -> Generator[Progress, None, Choice]:
        """The best view. Sizes beyond `limit` are tried only while the count grows."""
        first, *others = self._views
        choice = yield from self._in_view(first, limit)
        for view in others:
            if choice.is_plain:
                glance = yield from self.probe(view, max(choice.size, self._usual()), True)
                if glance.count.real <= choice.best.count.real:
                    continue
            if (other := (yield from self._in_view(view, limit))).beats(choice):
                choice = other
        return choice

    def probe(
        self, run: Run, size: int, hopeless: bool = False
    ) -> Generator[Progress, None, _Probe]:
        """If nothing has shown so far, a few samples come first, and may settle the matter."""
        full = _PROBES[self._degree][size]
        key = run.options.prepare, run.options.pca, run.options.sampling, size
        if key not in self._probes:
            few = hopeless or self._degree == 2  # where pairs are slow, a second look is cheap
            for n_samples in sorted({min(_GLIMPSE, full) if few else full, full}):
                record = yield from run.using(n_samples=n_samples).at_size(size)
                evidence = weigh(record)
                probe = _Probe(record, Count.of(evidence), evidence.sampling.overlap)
                if (hopeless or probe.is_crowded) and probe.is_blank(_FAINT):
                    break
            self._probes[key] = probe
        return self._probes[key]

    def _in_view(self, run: Run, limit: int) -> Generator[Progress, None, Choice]:
        """The best size under one preparation, after a PCA if noise hides the shape."""
        choice = yield from self._over_sizes(run, limit)
        if choice.is_plain:
            return choice
        if run not in self._projected:
            self._projected[run] = _without_noise(run)
        if projected := self._projected[run]:
            other = yield from self._over_sizes(projected, limit)
            if other.best.found and other.beats(choice):
                note = "Noise in many columns hid the shape, so pca={} was used."
                return replace(other, notes=(note.format(projected.options.pca),))
        return choice

    def _over_sizes(self, run: Run, limit: int) -> Generator[Progress, None, Choice]:
        """The probes at doubling sizes, and the best of them."""
        degree, probes = self._degree, list[_Probe]()
        for size in _PROBES[degree]:
            if degree and size == 40 and self._n_rows >= 160:
                continue
            # Whole numbers of edges tie, so in small samples a lattice's equal loops swap places.
            if degree and size < _USUAL[degree] and run.views.cloud.network:
                continue
            hopeless = size > _USUAL[degree] and all(probe.is_blank() for probe in probes)
            probes.append((yield from self.probe(run, size, hopeless)))
            if not _worth_doubling(probes, degree, limit):
                break
        # A small lattice's cells are told from its loops only once samples hold every vertex.
        whole = degree and run.views.cloud.network and _ALL_VERTICES * self._n_rows
        if (
            whole
            and not any(probe.found for probe in probes)
            and size < whole <= max(_PROBES[degree])
        ):
            probes.append((yield from self.probe(run, max(_PROBES[degree]), False)))
        return Choice(run, probes, _best(probes, min(_USUAL[degree], self._n_rows)))

    def _usual(self) -> int:
        """The usual size of a probe, or the smallest that holds as many rows as the cloud."""
        least = min(_USUAL[self._degree], self._n_rows)
        return min(size for size in _PROBES[self._degree] if size >= least)


def choose(run: Run) -> Generator[Progress, None, Choice]:
    """The preparation, PCA, sampling and size that show the most. n_samples plays no part."""
    search, degree = _Search(run), run.options.degree
    choice = yield from search.over_views(_ALWAYS[degree])
    if not choice.best.found:
        choice = yield from search.over_views(_IF_UNCLEAR[degree])
    size = _EVEN_SIZE // 2 if choice.best.found else _EVEN_SIZE
    if _may_be_even(run) and _has_room_for_holes(even := choice.run.using(sampling="even"), size):
        probe = yield from search.probe(even, size, choice.best.is_blank())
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


def _has_room_for_holes(even: Run, size: int) -> bool:
    """Whether an even sample's points lie much closer than its width.

    Under noise in many columns they are all about equally far apart: no hole can show, and their
    homology is very slow to compute.
    """
    space = even.filtration.space
    distances = space.distances(np.unique(next(samples_of(space, size, even.options))))
    spacings = np.sort(distances, axis=1)[:, 1:2]
    return bool(spacings.size and np.median(spacings) < _WIDEST_SPACING * distances.max())


def _is_lost_in_noise(probes: list[_Probe]) -> bool:
    return probes[-1].is_crowded and all(probe.is_blank() for probe in probes)


def _worth_doubling(probes: list[_Probe], degree: int, limit: int) -> bool:
    *earlier, last = probes
    size, before = last.record.sample_size, max((p.count.real for p in earlier), default=0)
    fading = last.count.real < before or last.standing < max(p.standing for p in probes)
    if last.overlap > 0.95 or (last.overlap > 0.5 and fading):
        return False  # the rows are used up, or sharing them is drowning what was found
    if _is_lost_in_noise(probes):
        return False
    if size < _ALWAYS[degree] or last.count.real > before:
        return True
    settled = any(probe.count.real == before > 0 and probe.count.clear for probe in probes[-2:])
    return size < limit and not settled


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
        if closest.count.rival >= DOUBTFUL:
            return closest
        # What does not count is still worth showing, but not worth a slow run.
        quick = [probe for probe in kept if probe.record.sample_size <= 2 * usual]
        return next((p for p in (*modest[::-1], *quick) if p.standing), (modest or kept[:1])[-1])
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

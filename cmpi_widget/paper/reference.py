"""The reference method: the bars of all of X, scored by their matches in samples of X."""

import os
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Event
from typing import Any

import numpy as np

from cmpi_widget.analysis.pipeline import Analysis, with_choices
from cmpi_widget.analysis.stopping import Stop, sweep
from cmpi_widget.analysis.subjects import subject, subject_kind
from cmpi_widget.checks import check_rows, whole_number
from cmpi_widget.core import cost
from cmpi_widget.core.dispatch import gather
from cmpi_widget.core.filtration import Filtration
from cmpi_widget.core.options import Options, documents_options, fewest_points
from cmpi_widget.core.record import Scored
from cmpi_widget.core.sampled import Sampled, copy_of
from cmpi_widget.core.sampling import samples_of
from cmpi_widget.files.intake import as_data, metric_for
from cmpi_widget.formatting import measured_table
from cmpi_widget.geometry.metrics import Metric
from cmpi_widget.homology.degrees import in_degree
from cmpi_widget.homology.matching import affinities, pair_deaths
from cmpi_widget.paper.barcodes import require_sweep, whole_matrix
from cmpi_widget.results.face import Face
from cmpi_widget.workers import Progress, finish


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ReferenceRecord(Scored):
    sampled: Sampled  # one sample, of all the rows
    summary: Any  # of all of X
    order: np.ndarray  # each feature's row in the summary's bars

    def spots(self) -> tuple[np.ndarray, np.ndarray]:
        """On the scale of the samples' bars."""
        matched = self.table["support"] > 0
        spots = np.column_stack([self.table["sample_birth"], self.table["sample_persistence"]])
        return spots[matched], self.table["prevalence"][matched]


class Reference(Face[ReferenceRecord]):
    """What `prevalence` found. A feature is a finite bar of all of X (Definition 2.4).

    In `features`, `support` counts the samples with a match. `sample_birth` and
    `sample_persistence` are the mean of those matches, weighted by affinity: the bar's spot in the
    image, or NaN.
    """

    @property
    def bars(self) -> np.ndarray:
        """The (k, 2) births and deaths of the features."""
        return self.record.summary.bars[self.record.order]

    def cycle(self, k: int) -> np.ndarray:
        """Where a feature lies in the data.

        Parameters
        ----------
        k : int
            The feature's number in `features`.

        Returns
        -------
        ndarray of shape (m, degree + 1)
            Simplices, as row numbers of X.
        """
        record = self.record
        bar = record.order[[record.check_feature(k)]]
        matrix = record.sampled.square(0)
        (cycle,) = in_degree(self.degree).representatives(matrix, record.summary, bar)
        return cycle.astype(np.int64)

    def plot(self) -> Any:
        """A matplotlib figure: the diagram of X coloured by prevalence, and the image."""
        from cmpi_widget.figures.strips import plot_reference

        return plot_reference(self)

    def __repr__(self) -> str:
        caption = (
            f"{self.record.n_features:,} bars of all {self.n_rows:,} rows in degree {self.degree}, "
            f"scored in {len(self.samples)} samples of {self.sample_size}."
        )
        table = measured_table(self.features.head()).to_string()
        return f"{caption}\n{table}" if self.record.n_features else caption


@documents_options
def prevalence(
    X: Any,
    *,
    sample_size: int | str = "auto",
    n_samples: int = 50,
    samples: Any = None,
    sampling: str = "auto",
    degree: int = 1,
    metric: Metric = "euclidean",
    prepare: str | None = "auto",
    pca: int | None = None,
    wrap: Any = None,
    weights: Any = None,
    affinity: str = "A",
    sigma: float | str = "auto",
    resolution: int = 500,
    seed: int = 0,
    n_jobs: int = -1,
    executor: Any = None,
    checkpoint: str | os.PathLike | None = None,
    progress: bool | str = "auto",
) -> Reference:
    """The prevalence score of every bar of X (Reani and Bobrowski), and the prevalence image.

    All of X is held as one distance matrix, so a large X is refused: use `cmpi` there. The same
    seed and size give the same samples as in `cmpi`.

    Parameters
    ----------
    X : array-like, DataFrame, sparse matrix, AnnData or path
        A row per point.
    sample_size : int, "auto" or "paper", default "auto"
        Rows per sample. Here "auto" is 150, or the number of rows if that is less.
    checkpoint : None
        This method has no pairs to resume from.
    {options}
    progress : bool or "auto", default "auto"
        Whether to show a bar. "auto" shows it on long calls only.

    Returns
    -------
    Reference
    """
    return finish(ReferenceRun(X, Options.among(locals())).run(), progress)


class ReferenceRun:
    """Scores one cloud's bars against any number of sets of samples."""

    def __init__(self, X: Any, options: Options, cancel: Event | None = None) -> None:
        cloud, degree = as_data(X, options.metric), options.degree
        options = replace(options, metric=metric_for(cloud, options.metric))
        if options.checkpoint is not None:
            raise ValueError("The reference method has no pairs to resume from. Drop checkpoint.")
        whole_number(f"The number of rows in degree {degree}", len(cloud), fewest_points(degree))
        for i, rows in enumerate(options.samples or ()):
            check_rows(f"samples[{i}]", rows, len(cloud))
        require_sweep(len(cloud), degree)
        kind = subject_kind(cloud, options.metric, degree, options.wrap)
        cloud = subject(cloud, kind, options.metric, [np.arange(len(cloud))])
        self._analysis, self._rows = Analysis(cloud), np.arange(len(cloud))
        self.options, self.cancel = options, cancel

    @property
    def filtration(self) -> Filtration:
        return self._analysis.views.filtration(self.options)

    def run(self) -> Iterator[Progress]:
        asked, size = self.options, self.options.sample_size
        if isinstance(size, str) and asked.samples is None:
            uniform = self._analysis.views.settled(asked).sampling
            self.options = yield from self._analysis.settle(
                replace(asked, sampling=uniform), self.cancel
            )
        if self.options.samples is not None:
            record = yield from self.on_samples(self.options.samples)
        elif size == "paper":
            tried = yield from sweep(self.at_size, len(self._rows))
            record = tried[Stop.of(tried).sample_size]
        else:
            usual = min(cost.TYPICAL_SAMPLE_SIZE, len(self._rows))
            record = yield from self.at_size(size if isinstance(size, int) else usual)
        yield Progress("Done", finished=True, result=lambda: Reference(with_choices(record, asked)))

    def at_size(self, size: int) -> Generator[Progress, None, ReferenceRecord]:
        options = replace(self.options, sample_size=size)
        return self.on_samples(list(samples_of(self.filtration.space, size, options)))

    def on_samples(
        self, samples: Sequence[np.ndarray]
    ) -> Generator[Progress, None, ReferenceRecord]:
        options, module = self.options, in_degree(self.options.degree)
        yield Progress(f"Finding the bars of all {len(self._rows):,} rows")
        matrix, whole = self._matrix, self._summary
        subsets = [np.unique(rows) for rows in samples]
        # In degree 0 every sample takes the order of its elders from the whole.
        tasks = (
            (matrix[np.ix_(rows, rows)], whole.ranks[rows] if module.NEEDS_ELDERS else None)
            for rows in subsets
        )
        stage = Progress(f"Finding the bars of samples of {len(samples[0])}", 0, len(samples))
        seconds = sum(cost.sweep_cost(len(rows), options.degree).seconds for rows in subsets)
        summaries = yield from gather(module.summarise, tasks, stage, seconds, options, self.cancel)

        yield Progress("Following the samples' bars in the whole")
        barcodes = [summary.bars for summary in summaries]
        limit = min(whole.bars.max(initial=0), max(bars.max(initial=0) for bars in barcodes))
        members = [(self._rows, whole), *zip(subsets, summaries, strict=True)]
        own, *images = module.images(matrix, members, limit)
        matches = [pair_deaths(own, deaths) for deaths in images]
        table = _score(whole.bars, barcodes, matches, options.affinity)
        order = np.lexsort((-table["persistence"], -table["prevalence"]))
        return ReferenceRecord(
            options=self._analysis.views.settled(options).plain(),
            n_rows=len(self._rows),
            samples=list(samples),
            barcodes=barcodes,
            table={name: column[order] for name, column in table.items()},
            sampled=self._sampled,
            summary=whole,
            order=order,
        )

    @cached_property
    def _sampled(self) -> Sampled:
        return copy_of(self.filtration, [self._rows])

    @cached_property
    def _matrix(self) -> np.ndarray:
        if self.options.weights is None:
            return whole_matrix(self.filtration.space, self.options.degree)
        return self.filtration.square(self._rows)

    @cached_property
    def _summary(self) -> Any:
        return in_degree(self.options.degree).summarise(self._matrix)


def _score(
    bars: np.ndarray, barcodes: list[np.ndarray], matches: list[np.ndarray], affinity: str
) -> dict[str, np.ndarray]:
    """Each bar's mean affinity to the samples, and the mean of the sample bars that it matches."""
    partners = np.concatenate(
        [own[found[:, 1].astype(int)] for own, found in zip(barcodes, matches, strict=True)]
    )
    bar, _, image_death = np.concatenate(matches).T
    bar = bar.astype(int)
    strength = affinities(bars[bar], partners, image_death, affinity)

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(bar, values, len(bars)).astype(float)

    weight = total(strength)
    divisor = np.where(weight > 0, weight, np.nan)
    return {
        "prevalence": weight / len(barcodes),
        "birth": bars[:, 0],
        "death": bars[:, 1],
        "persistence": bars[:, 1] - bars[:, 0],
        "support": total(strength > 0).astype(int),
        "sample_birth": total(strength * partners[:, 0]) / divisor,
        "sample_persistence": total(strength * (partners[:, 1] - partners[:, 0])) / divisor,
    }

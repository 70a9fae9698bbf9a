"""The one pipeline behind the function, the widget and the command line."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from threading import Event
from typing import Any

import numpy as np

from cmpi_widget import workers
from cmpi_widget.core.auto import run_at_best_size, with_history
from cmpi_widget.core.cost import require_room
from cmpi_widget.core.crossmatch import CrossMatch
from cmpi_widget.core.filtration import Filtration
from cmpi_widget.core.graph import build_graph
from cmpi_widget.core.options import Options, check_rows, fewest_points
from cmpi_widget.core.result import Result
from cmpi_widget.core.sampling import samples_of
from cmpi_widget.core.stopping import search
from cmpi_widget.core.tiles import Tile
from cmpi_widget.core.verdict import judge
from cmpi_widget.inputs.cloud import as_cloud
from cmpi_widget.inputs.metrics import Space


@dataclass(frozen=True)
class Progress:
    """How far a run is. `result()` clusters the pairs so far, and is None before the first."""

    stage: str
    done: int = 0
    total: int = 0
    seconds_left: float | None = None
    finished: bool = False
    result: Callable[[], Any] = lambda: None


class Analysis:
    """Runs on one cloud. It keeps the last run's pairs, so the next computes only what is new."""

    def __init__(self, X: Any) -> None:
        self.cloud = as_cloud(X, precomputed=None)
        self._filtration: tuple[Options, Filtration] | None = None
        self._jobs: list[CrossMatch] = []

    def run(self, options: Options, cancel: Event | None = None) -> Iterator[Progress]:
        """Yield progress after every tile; the last is `finished`. `cancel` raises Cancelled."""
        run = self.start(options, cancel)
        if options.samples is not None:
            result = yield from run.on_samples(options.samples)
        elif isinstance(options.sample_size, int):
            result = yield from run.at_size(options.sample_size)
        elif options.sample_size == "paper":
            selection = yield from search(run.at_size, len(self.cloud))
            result = with_history(run, selection.result, list(selection.results.values()))
        else:
            result = yield from run_at_best_size(run)
        final = replace(result, verdict=judge(result))
        yield Progress("Done", final.pairs, final.pairs, 0.0, True, lambda: final)

    def start(self, options: Options, cancel: Event | None = None) -> "Run":
        if len(self.cloud) < fewest_points(options.degree):
            raise ValueError(
                f"Too few rows: degree {options.degree} needs at least "
                f"{fewest_points(options.degree)}, and the data has {len(self.cloud)}. Rows are "
                "points; if the columns are, transpose the data."
            )
        for i, rows in enumerate(options.samples or ()):
            check_rows(f"samples[{i}]", rows, len(self.cloud))
        require_room(self.cloud, options)
        earlier, self._jobs = self._jobs, []
        return Run(self._filtration_for(options), options, cancel, earlier, self._jobs)

    def _filtration_for(self, options: Options) -> Filtration:
        if self._filtration is not None:
            before, filtration = self._filtration
            if (before.metric, before.pca) == (options.metric, options.pca):
                if before.weights is not options.weights:
                    filtration = Filtration(filtration.space, options.weights)
                self._filtration = options, filtration
                return filtration
        space = Space(self.cloud, metric=options.metric, pca=options.pca)
        self._filtration = options, Filtration(space, options.weights)
        return self._filtration[1]


class Run:
    """One request. A search for the sample size makes several cross-matches within it."""

    def __init__(
        self,
        filtration: Filtration,
        options: Options,
        cancel: Event | None,
        earlier: list[CrossMatch],
        jobs: list[CrossMatch],
    ) -> None:
        self.filtration, self.options, self.cancel = filtration, options, cancel
        self._earlier, self._jobs = earlier, jobs
        self._checkpoint = None
        if options.checkpoint is not None:
            from cmpi_widget.core.checkpoint import Checkpoint

            self._checkpoint = Checkpoint(options.checkpoint, filtration.cloud, options)

    def after_pca(self, components: int) -> "Run":
        """This run, without weights, on the data's leading principal components."""
        run = copy(self)
        run.options = replace(self.options, pca=components)
        # Pairs are inherited only within one filtration.
        known = (job.filtration for job in self._earlier if job.filtration.space.pca == components)
        same = (f for f in known if f.given is None and f.space.metric == self.options.metric)
        run.filtration = next(same, None) or Filtration(
            Space(self.filtration.cloud, pca=components)
        )
        return run

    def at_size(self, size: int, **changes: Any) -> Generator[Progress, None, Result]:
        """Cross-match samples of this size. `changes` may give another n_samples or sampling."""
        options = replace(self.options, sample_size=size, **changes)
        require_room(self.filtration.cloud, options)
        samples = []
        for rows in samples_of(self.filtration.space, size, options):
            samples.append(rows)
            if options.sampling == "even":
                self._stop_if_cancelled()
                yield Progress(f"Spreading samples of {size}", len(samples), options.n_samples)
        return (yield from self.on_samples(samples))

    def on_samples(self, samples: Sequence[np.ndarray]) -> Generator[Progress, None, Result]:
        """Cross-match these samples. The result has no verdict yet."""
        job = self._job_for(samples)
        size = max(map(len, samples))
        for _ in job.summarise(self.options, self.cancel):
            self._stop_if_cancelled()
            yield Progress(f"Finding the bars of samples of {size}", 0, job.total)
        if self._checkpoint:
            self._checkpoint.restore(job)
        started, inherited = time.monotonic(), job.done
        for tile in job.match(self.options, self.cancel):
            if self._checkpoint:
                self._checkpoint.keep(tile)
            left = (time.monotonic() - started) * (job.total - job.done) / (job.done - inherited)
            so_far = partial(self._result, job, len(job.tiles))
            yield Progress(f"Matching samples of {size}", job.done, job.total, left, False, so_far)
        return self._result(job, len(job.tiles))

    def _stop_if_cancelled(self) -> None:
        if self.cancel is not None and self.cancel.is_set():
            raise workers.Cancelled

    def _job_for(self, samples: Sequence[np.ndarray]) -> CrossMatch:
        job = CrossMatch(self.filtration, samples, self.options.degree)
        related = [
            other
            for other in (*self._earlier, *self._jobs)
            if (other.filtration, other.degree) == (job.filtration, job.degree)
            and np.array_equal(other.samples[0], job.samples[0])
        ]
        if related:
            job.inherit(max(related, key=lambda other: other.done))
        self._jobs.append(job)
        return job

    def _result(self, job: CrossMatch, tile_count: int) -> Result:
        tiles: list[Tile] = job.tiles[:tile_count]
        barcodes = [job.summaries[i].bars for i in range(len(job.samples))]
        cloud = self.filtration.cloud
        return Result(
            options=self.options.plain(),
            n_rows=len(cloud),
            columns=cloud.columns,
            notes=cloud.notes,
            samples=job.samples,
            barcodes=barcodes,
            pairs=sum(len(tile.pairs) for tile in tiles),
            graph=build_graph(barcodes, tiles, self.options.affinity),
            filtration=self.filtration,
            summaries=job.summaries,
        )

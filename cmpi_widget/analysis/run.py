"""One request to the pipeline: cross-matches at any size, which reuse earlier work."""

import time
from collections.abc import Generator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any

import numpy as np

from cmpi_widget import workers
from cmpi_widget.core.checkpoint import Checkpoint
from cmpi_widget.core.cost import require_room
from cmpi_widget.core.crossmatch import CrossMatch
from cmpi_widget.core.filtration import Filtration
from cmpi_widget.core.graph import build_graph
from cmpi_widget.core.options import Options
from cmpi_widget.core.record import Record
from cmpi_widget.core.sampling import samples_of
from cmpi_widget.core.tiles import Tile
from cmpi_widget.geometry.metrics import Space
from cmpi_widget.workers import Progress


class Run:
    """One request. A search for the sample size makes several cross-matches within it."""

    def __init__(
        self,
        filtration: Filtration,
        options: Options,
        cancel: Event | None,
        earlier: list[CrossMatch],
        jobs: list[CrossMatch],
        checkpoint: Checkpoint | None = None,
    ) -> None:
        self.filtration, self.options, self.cancel = filtration, options, cancel
        self._earlier, self._jobs = earlier, jobs
        self._checkpoint = checkpoint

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

    def at_size(self, size: int, **changes: Any) -> Generator[Progress, None, Record]:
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

    def on_samples(self, samples: Sequence[np.ndarray]) -> Generator[Progress, None, Record]:
        """Cross-match these samples. The record has no verdict yet."""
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
            so_far = partial(self._record, job, len(job.tiles))
            yield Progress(f"Matching samples of {size}", job.done, job.total, left, False, so_far)
        return self._record(job, len(job.tiles))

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

    def _record(self, job: CrossMatch, tile_count: int) -> Record:
        tiles: list[Tile] = job.tiles[:tile_count]
        barcodes = [job.summaries[i].bars for i in range(len(job.samples))]
        cloud, pairs = self.filtration.cloud, sum(len(tile.pairs) for tile in tiles)
        graph = build_graph(barcodes, tiles, self.options.affinity)
        return Record(
            options=self.options.plain(),
            n_rows=len(cloud),
            columns=cloud.columns,
            notes=cloud.notes,
            samples=job.samples,
            barcodes=barcodes,
            table=graph.feature_columns(pairs),
            pairs=pairs,
            graph=graph,
            filtration=self.filtration,
            summaries=job.summaries,
            sampled=job.sampled,
        )

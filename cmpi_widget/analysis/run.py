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
from cmpi_widget.analysis.views import Views
from cmpi_widget.core.checkpoint import Checkpoint
from cmpi_widget.core.cost import require_room
from cmpi_widget.core.crossmatch import CrossMatch
from cmpi_widget.core.filtration import Filtration
from cmpi_widget.core.graph import build_graph
from cmpi_widget.core.options import Options
from cmpi_widget.core.record import Record
from cmpi_widget.core.sampling import samples_of
from cmpi_widget.core.tiles import Tile
from cmpi_widget.workers import Progress


class Run:
    """One request. A search for the sample size makes several cross-matches within it."""

    def __init__(
        self,
        views: Views,
        options: Options,
        cancel: Event | None,
        earlier: list[CrossMatch],
        jobs: list[CrossMatch],
        checkpoint: Checkpoint | None = None,
    ) -> None:
        self.views, self.options, self.cancel = views, options, cancel
        self._earlier, self._jobs = earlier, jobs
        self._checkpoint = checkpoint

    @property
    def filtration(self) -> Filtration:
        return self.views.filtration(self.options)

    def using(self, **changes: Any) -> Run:
        """This request under other options, such as another view of the cloud."""
        run = copy(self)
        run.options = replace(self.options, **changes)
        return run

    def at_size(self, size: int) -> Generator[Progress, None, Record]:
        """Cross-match samples of this size."""
        options = replace(self.views.settled(self.options), sample_size=size)
        require_room(self.views.cloud, options)
        samples = []
        for rows in samples_of(self.filtration.space, size, options):
            samples.append(rows)
            if options.sampling == "even":
                self.stop_if_cancelled()
                yield Progress(f"Spreading samples of {size}", len(samples), options.n_samples)
        return (yield from self.on_samples(samples))

    def on_samples(self, samples: Sequence[np.ndarray]) -> Generator[Progress, None, Record]:
        """Cross-match these samples. The record has no verdict yet."""
        rows, threads = (
            np.unique(np.concatenate(samples)),
            workers.worker_count(self.options.n_jobs),
        )
        for share in self.filtration.space.measure(rows, threads):
            self.stop_if_cancelled()
            yield Progress("Measuring distances", int(100 * share), 100)
        job = self._job_for(samples)
        size = max(map(len, samples))
        for _ in job.summarise(self.options, self.cancel):
            self.stop_if_cancelled()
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

    def stop_if_cancelled(self) -> None:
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
        cloud, pairs = job.filtration.cloud, sum(len(tile.pairs) for tile in tiles)
        graph = build_graph(barcodes, tiles, self.options.affinity)
        return Record(
            options=self.views.settled(self.options).plain(),
            n_rows=len(cloud),
            columns=cloud.columns,
            notes=cloud.notes,
            samples=job.samples,
            barcodes=barcodes,
            table=graph.feature_columns(pairs),
            pairs=pairs,
            graph=graph,
            filtration=job.filtration,
            summaries=job.summaries,
            sampled=job.sampled,
        )

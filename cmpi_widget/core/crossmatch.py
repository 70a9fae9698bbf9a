"""Algorithm 1: the bars of every sample, then the matches of every pair, in tiles."""

import math
from collections.abc import Callable, Iterator, Sequence
from threading import Event
from typing import Any

import numpy as np

from cmpi_widget import workers
from cmpi_widget.core import cost
from cmpi_widget.core.elders import prim_seniority
from cmpi_widget.core.filtration import Filtration
from cmpi_widget.core.options import Options
from cmpi_widget.core.precompile import compile_beside_run
from cmpi_widget.core.sampled import Sampled
from cmpi_widget.core.tiles import Tile, match_tile, summarise_samples
from cmpi_widget.geometry.euclidean import mirrored
from cmpi_widget.geometry.patches import Patch, Stored, Tabulated
from cmpi_widget.homology.degrees import in_degree

_SECONDS_PER_SENT_DISTANCE = 8e-9
_NO_PATCH = Tabulated(np.empty((0, 0)))
_SECONDS_TO_FEED = {True: 0.006, False: 0.02}  # a tile to a worker, by whether it is the pool's


class CrossMatch:
    """The state of one job. It can be resumed, and it can inherit an earlier job's work."""

    def __init__(self, filtration: Filtration, samples: Sequence[np.ndarray], degree: int) -> None:
        self.filtration, self.samples, self.degree = filtration, list(samples), degree
        self.rows = np.unique(np.concatenate(self.samples))
        self.positions = [np.searchsorted(self.rows, np.unique(rows)) for rows in self.samples]
        self.summaries: dict[int, Any] = {}
        self.tiles: list[Tile] = []
        self.total, self.done = math.comb(len(self.samples), 2), 0
        self._size = max(map(len, self.positions))
        self._matched = np.zeros((len(self.samples),) * 2, bool)
        self._patch = filtration.restrict(self.rows).detached()  # it may become a table later
        self.sampled = Sampled(filtration.cloud, self.rows, self._patch, self.positions)

    def inherit(self, earlier: CrossMatch) -> None:
        """Keep what an earlier job on the same filtration found for the same first samples."""
        same = [np.array_equal(a, b) for a, b in zip(self.samples, earlier.samples, strict=False)]
        shared = [*same, False].index(False)
        # Which point is the elder depends on all sampled rows.
        if in_degree(self.degree).NEEDS_ELDERS and not np.array_equal(self.rows, earlier.rows):
            return
        self.summaries = {i: found for i, found in earlier.summaries.copy().items() if i < shared}
        for pairs, counts, matches in earlier.tiles.copy():
            keep = pairs[:, 1] < shared
            if keep.any():
                self.add(Tile(pairs[keep], counts[keep], matches[np.repeat(keep, counts)]))

    def add(self, tile: Tile) -> None:
        if not self._matched[*tile.pairs.T].any():
            self._matched[*tile.pairs.T] = True
            self.tiles.append(tile)
            self.done += len(tile.pairs)

    def summarise(self, options: Options, cancel: Event | None) -> Iterator[object]:
        """Find the bars of the samples that lack them, yielding after each short step."""
        if self.done == self.total:
            return
        compile_beside_run(self.degree, options.n_jobs)
        patch = self._patch
        left = self.total - self.done
        if cost.table_pays(len(self.rows), self._size, left, patch.seconds_per_distance):
            n, threads = len(self.rows), workers.worker_count(options.n_jobs)
            table = yield from patch.tabulate(np.arange(n), n, threads)
            patch = self._patch = Tabulated(mirrored(table))
        self._pair_seconds = cost.pair_seconds(self._size, self.degree, patch.seconds_per_distance)
        self._side = max(cost.tile_side(self._pair_seconds), self._side_for_many_workers(options))

        missing = [i for i in range(len(self.samples)) if i not in self.summaries]
        seniority = {}
        if in_degree(self.degree).NEEDS_ELDERS and missing:
            order = yield from prim_seniority(patch, len(self.rows))
            seniority = {i: order[self.positions[i]] for i in missing}
        batches = (missing[i : i + self._side**2] for i in range(0, len(missing), self._side**2))
        tasks = ((batch, [{i: seniority.get(i) for i in batch}]) for batch in batches)
        slow = self._pair_seconds * len(missing) > 2 * cost.TILE_SECONDS
        for found in self._results(
            summarise_samples, tasks, options if slow or options.executor else None, cancel
        ):
            self.summaries.update(found)
            yield None

    def match(self, options: Options, cancel: Event | None) -> Iterator[Tile]:
        """Match the pairs that are missing, after `summarise`, yielding each new tile."""
        if self.done < self.total:
            for tile in self._results(match_tile, self._missing_tiles(), options, cancel):
                self.add(tile)
                yield tile
        self._patch = _NO_PATCH

    def _results(
        self,
        function: Callable[..., Any],
        tasks: Iterator[tuple[list[int], list[Any]]],
        options: Options | None,
        cancel: Event | None,
    ) -> Iterator[Any]:
        """Run each (sample numbers, further arguments), on workers if the options make that pay."""
        if options is not None and self._workers_pay(options):
            cut, n_jobs, executor = self._piece, options.n_jobs, options.executor
        else:
            cut, n_jobs, executor = self._whole, 1, None
        calls = ((*cut(numbers), self.degree, *rest) for numbers, rest in tasks)
        for _, result in workers.stream(
            function, calls, n_jobs=n_jobs, executor=executor, cancel=cancel, first_here=True
        ):
            yield result

    def _missing_tiles(self) -> Iterator[tuple[list[int], list[Any]]]:
        """Square tiles, ordered so that the pairs of the first samples are complete first."""
        side = self._side
        for right in range(0, len(self.samples), side):
            for top in range(right, -1, -side):
                open_pairs = ~self._matched[top : top + side, right : right + side]
                pairs = np.argwhere(open_pairs) + np.array([top, right])
                pairs = pairs[pairs[:, 0] < pairs[:, 1]]
                if len(pairs):
                    numbers = np.unique(pairs).tolist()
                    yield numbers, [{i: self.summaries[i] for i in numbers}, pairs]

    def _whole(self, numbers: list[int]) -> tuple[Patch, dict[int, np.ndarray]]:
        return self._patch, {i: self.positions[i] for i in numbers}

    def _piece(self, numbers: list[int]) -> tuple[Patch, dict[int, np.ndarray]]:
        """What a worker is sent: only the rows of its task's samples."""
        own = [self.positions[i] for i in numbers]
        used, places = np.unique(np.concatenate(own), return_inverse=True)
        parts = np.split(places, np.cumsum([len(rows) for rows in own[:-1]], dtype=int))
        return self._patch.subset(used), dict(zip(numbers, parts, strict=True))

    def _side_for_many_workers(self, options: Options) -> int:
        """Tiles long enough for this one process to keep every worker fed, yet four for each."""
        if self.filtration.space.metric == "precomputed" and len(self.rows) > cost.TABLE_ROWS:
            return 1  # here the distances to send grow as fast as the work
        count = workers.worker_count(options.n_jobs, options.executor)
        feeding = count * _SECONDS_TO_FEED[options.executor is None] / self._pair_seconds
        return math.isqrt(int(min(feeding, (self.total - self.done) / (4 * count))))

    def _workers_pay(self, options: Options) -> bool:
        seconds = self._pair_seconds * (self.total - self.done)
        if isinstance(self._patch, Tabulated | Stored):
            sent = min(2 * self._side * self._size, len(self.rows)) ** 2
            if sent * _SECONDS_PER_SENT_DISTANCE > self._pair_seconds * self._side**2 / 2:
                seconds = 0  # cutting out a tile's distances would cost what the workers save
        return cost.workers_pay(seconds, options)

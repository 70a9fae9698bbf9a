"""The one pipeline behind the function, the widget and the command line."""

import os
from collections.abc import Iterator
from dataclasses import replace
from threading import Event
from typing import Any

from cmpi_widget.analysis.run import Run
from cmpi_widget.analysis.search import run_at_best_size, with_history
from cmpi_widget.analysis.stopping import Stop, sweep
from cmpi_widget.checks import check_rows
from cmpi_widget.core.checkpoint import Checkpoint
from cmpi_widget.core.cost import require_room
from cmpi_widget.core.crossmatch import CrossMatch
from cmpi_widget.core.filtration import Filtration
from cmpi_widget.core.options import Options, fewest_points
from cmpi_widget.files.intake import as_cloud
from cmpi_widget.geometry.digest import require_unchanged, values_digest
from cmpi_widget.geometry.metrics import Space
from cmpi_widget.verdict.judge import judged
from cmpi_widget.workers import Progress


class Analysis:
    """Runs on one cloud. It keeps the last run's pairs, so the next computes only what is new."""

    def __init__(self, X: Any) -> None:
        self.cloud = as_cloud(X, precomputed=None)
        self._digest = values_digest(self.cloud)
        self._checkpoints: dict[str, Checkpoint] = {}
        self._filtration: tuple[Options, Filtration] | None = None
        self._jobs: list[CrossMatch] = []

    def run(self, options: Options, cancel: Event | None = None) -> Iterator[Progress]:
        """Yield progress after every tile; the last is `finished`. `cancel` raises Cancelled."""
        run = self.start(options, cancel)
        if options.samples is not None:
            record = yield from run.on_samples(options.samples)
        elif isinstance(options.sample_size, int):
            record = yield from run.at_size(options.sample_size)
        elif options.sample_size == "paper":
            tried = yield from sweep(run.at_size, len(self.cloud))
            record = with_history(run, tried[Stop.of(tried).sample_size], list(tried.values()))
        else:
            record = yield from run_at_best_size(run)
        final = replace(judged(record), digest=self._digest)
        yield Progress("Done", final.pairs, final.pairs, 0.0, True, lambda: final)

    def start(self, options: Options, cancel: Event | None = None) -> Run:
        if len(self.cloud) < fewest_points(options.degree):
            raise ValueError(
                f"Too few rows: degree {options.degree} needs at least "
                f"{fewest_points(options.degree)}, and the data has {len(self.cloud)}. Rows are "
                "points; if the columns are, transpose the data."
            )
        for i, rows in enumerate(options.samples or ()):
            check_rows(f"samples[{i}]", rows, len(self.cloud))
        require_room(self.cloud, options)
        if self._filtration is not None:  # the pairs that are kept must be of this data
            require_unchanged(self.cloud, self._digest, "Another run")
        checkpoint = self._checkpoint_for(options)
        earlier, self._jobs = self._jobs, []
        return Run(self._filtration_for(options), options, cancel, earlier, self._jobs, checkpoint)

    def _checkpoint_for(self, options: Options) -> Checkpoint | None:
        if options.checkpoint is None:
            return None
        if (path := os.fspath(options.checkpoint)) not in self._checkpoints:
            self._checkpoints[path] = Checkpoint(path, self._digest, options)
        self._checkpoints[path].begin(options)
        return self._checkpoints[path]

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

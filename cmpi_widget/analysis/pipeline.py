"""The one pipeline behind the function, the widget and the command line."""

import os
from collections.abc import Generator, Iterator
from dataclasses import replace
from threading import Event
from typing import Any

from cmpi_widget.analysis.rare import with_rare_loops
from cmpi_widget.analysis.run import Run
from cmpi_widget.analysis.search import choose, choose_view, with_history
from cmpi_widget.analysis.stopping import Stop, sweep
from cmpi_widget.analysis.subjects import subject, subject_kind, with_remarks
from cmpi_widget.analysis.views import Views
from cmpi_widget.checks import check_rows
from cmpi_widget.core.checkpoint import Checkpoint
from cmpi_widget.core.cost import require_room
from cmpi_widget.core.crossmatch import CrossMatch
from cmpi_widget.core.options import Options, fewest_points
from cmpi_widget.core.record import Record, Scored
from cmpi_widget.files.intake import as_data, metric_for
from cmpi_widget.geometry.digest import digest, require_unchanged, values_digest
from cmpi_widget.geometry.preparation import OWN_PCA
from cmpi_widget.verdict.judge import judged
from cmpi_widget.workers import Progress, quietly


class Analysis:
    """Runs on one cloud. It keeps the last run's pairs, so the next computes only what is new."""

    def __init__(self, X: Any, metric: Any = None) -> None:
        self.cloud = as_data(X, metric)
        self._digest = values_digest(self.cloud)
        self._checkpoints: dict[str, Checkpoint] = {}
        self.views = Views(self.cloud)
        self._subject: tuple[Any, Views] | None = None
        self._jobs: list[CrossMatch] = []

    def run(self, options: Options, cancel: Event | None = None) -> Iterator[Progress]:
        """Yield progress after every tile; the last is `finished`. `cancel` raises Cancelled."""
        options = replace(options, metric=metric_for(self.cloud, options.metric))
        run = self.start(options, cancel)
        if options.samples is not None:
            final = judged((yield from run.on_samples(options.samples)))
        elif isinstance(options.sample_size, int):
            final = judged((yield from run.at_size(options.sample_size)))
        else:
            rule = _by_paper if options.sample_size == "paper" else _searched
            run, final = yield from rule(run)
        searched = options.sample_size == "auto" and options.rare == "auto"
        if (searched or options.rare is True) and options.samples is None:
            final = yield from with_rare_loops(run, final)
        # Windows and paths are our own copies, which nobody can change.
        checked = self._digest if run.views is self.views else None
        if run.options.prepare == OWN_PCA:
            checked = values_digest(run.filtration.cloud)
        final = replace(with_choices(with_remarks(final, self.cloud), options), digest=checked)
        yield Progress("Done", final.pairs, final.pairs, 0.0, True, lambda: final)

    def record(self, options: Options, cancel: Event | None) -> Generator[Progress, None, Record]:
        """A run that is a part of a larger job, which has no use for its partial records."""
        for step in self.run(options, cancel):
            if not step.finished:
                yield Progress(step.stage, step.done, step.total)
        return step.result()

    def settle(
        self, options: Options, cancel: Event | None = None
    ) -> Generator[Progress, None, Options]:
        """The options with the preparation, PCA and sampling that a search would choose."""
        searching = replace(options, sample_size="auto", samples=None, checkpoint=None)
        run, _ = yield from quietly(choose_view(self.start(searching, cancel)))
        chosen = run.views.settled(run.options)
        view = {name: getattr(chosen, name) for name in ("prepare", "pca", "sampling")}
        return replace(options, **view, rare="auto")

    def views_for(self, options: Options, cancel: Event | None = None) -> Views:
        """Of the cloud itself or, if these options call for them, of its windows or its paths."""
        kind = subject_kind(self.cloud, options.metric, options.degree, options.wrap)
        if kind is None:
            return self.views
        key = kind, kind == "network" and options.samples and digest(options.samples)
        if self._subject is None or self._subject[0] != key:
            cloud = subject(self.cloud, kind, options.metric, options.samples, cancel)
            self._subject = key, Views(cloud)
        return self._subject[1]

    def start(self, options: Options, cancel: Event | None = None) -> Run:
        views = self.views_for(options, cancel)
        if len(views.cloud) < fewest_points(options.degree):
            raise ValueError(
                f"Too few rows: degree {options.degree} needs at least "
                f"{fewest_points(options.degree)}, and the data has {len(views.cloud)}. Rows are "
                "points; if the columns are, transpose the data."
            )
        for i, rows in enumerate(options.samples or ()):
            check_rows(f"samples[{i}]", rows, len(views.cloud))
        require_room(views.cloud, options)
        if views.fitted:  # the views and pairs that are kept must be of this data
            require_unchanged(self.cloud, self._digest, "Another run")
        checkpoint = self._checkpoint_for(options)
        earlier, self._jobs = self._jobs, []
        return Run(views, options, cancel, earlier, self._jobs, checkpoint)

    def _checkpoint_for(self, options: Options) -> Checkpoint | None:
        if options.checkpoint is None:
            return None
        if (path := os.fspath(options.checkpoint)) not in self._checkpoints:
            self._checkpoints[path] = Checkpoint(path, self._digest, options)
        self._checkpoints[path].begin(options)
        return self._checkpoints[path]


def _searched(run: Run) -> Generator[Progress, None, tuple[Run, Record]]:
    choice = yield from choose(run)
    record = yield from choice.run.at_size(choice.size)
    record = judged(replace(record, notes=(*record.notes, *choice.notes)))
    return choice.run, with_history(choice.run, record, [probe.record for probe in choice.probes])


def _by_paper(run: Run) -> Generator[Progress, None, tuple[Run, Record]]:
    run, notes = yield from choose_view(run)
    tried = yield from sweep(run.at_size, len(run.views.cloud))
    record = tried[Stop.of(tried).sample_size]
    record = judged(replace(record, notes=(*record.notes, *notes)))
    return run, with_history(run, record, list(tried.values()))


def with_choices[Kind: Scored](record: Kind, asked: Options) -> Kind:
    """The record with its size among its options, and with what was asked where they differ."""
    used = record.options | ({} if asked.samples else {"sample_size": record.sample_size})
    left_open = {name: value for name, value in asked.plain().items() if used[name] != value}
    return replace(record, options=used, asked=left_open)

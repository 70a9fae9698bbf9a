"""A record's cross-match made again on other samples of its data, and its features found there."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from cmpi_widget.core.bridge import Bank, counterparts
from cmpi_widget.core.crossmatch import CrossMatch
from cmpi_widget.core.filtration import Filtration
from cmpi_widget.core.graph import build_graph
from cmpi_widget.core.options import Options
from cmpi_widget.core.record import Record, Verdict
from cmpi_widget.core.sampling import samples_of
from cmpi_widget.workers import Cancelled, Progress

_BRIDGE_SAMPLES = 3
_RUNNERS_UP = 3


@dataclass(frozen=True)
class Rerun:
    """`options` say how samples are drawn and where their pairs are matched."""

    record: Record
    filtration: Filtration
    options: Options
    cancel: Event | None = None

    @classmethod
    def of(cls, record: Record, task: str, cancel: Event | None = None, **how: Any) -> Rerun:
        """`task` names what is done, for errors. `how` may give the seed, n_jobs and executor."""
        filtration = record.data(task)
        if filtration.cloud.network:
            raise ValueError(
                f"{task} takes the rows as drawn from a population, and a network's vertices are "
                "not. Compare with networks from a model of your own instead."
            )
        kept = {name: record.options[name] for name in ("degree", "affinity", "sampling", "seed")}
        return cls(record, filtration, Options(**kept | how), cancel)

    def among(
        self, rows: np.ndarray | None, size: int, count: int, seed: int
    ) -> Generator[Progress, None, Record]:
        """The cross-match of `count` new samples from these rows, or from all."""
        options = replace(self.options, n_samples=count, seed=seed)
        return self.on_samples(list(samples_of(self.filtration.space, size, options, rows)))

    def on_samples(self, samples: Sequence[np.ndarray]) -> Generator[Progress, None, Record]:
        job = CrossMatch(self.filtration, samples, self.options.degree)
        for stage in (job.summarise, job.match):
            for _ in stage(self.options, self.cancel):
                if self.cancel is not None and self.cancel.is_set():
                    raise Cancelled
                yield Progress("Matching new samples", job.done, job.total)
        barcodes = [job.summaries[i].bars for i in range(len(samples))]
        graph = build_graph(barcodes, job.tiles, self.options.affinity)
        return replace(
            self.record,
            samples=job.samples,
            barcodes=barcodes,
            pairs=job.total,
            graph=graph,
            table=graph.feature_columns(job.total),
            verdict=Verdict(),
            summaries=job.summaries,
            sampled=job.sampled,
        )

    def find(
        self, features: np.ndarray, other: Record, among: int
    ) -> Generator[Progress, None, dict[int, int]]:
        """The numbers in `other` of the record's features. Its first `among` choose its samples."""
        ours = Bank.typical(self.record, features, _BRIDGE_SAMPLES)
        theirs = Bank.typical(other, np.arange(among), _BRIDGE_SAMPLES)
        bridge = yield from self.on_samples([*ours.samples, *theirs.samples])
        return {
            k: same for k, (same, _) in counterparts(ours, theirs, bridge.graph, features).items()
        }


def leading(record: Record) -> np.ndarray:
    """The features that stand out, and a few runners-up."""
    standing = int(np.sum(record.verdict.kinds(record.n_features) != "noise"))
    last = max([standing, *(k + 1 for k in record.verdict.significant)])
    return np.arange(min(last + _RUNNERS_UP, record.n_features))


class Pool(NamedTuple):
    """Features, with the rows and the sample size that they were found with."""

    features: np.ndarray
    rows: np.ndarray | None  # None is all
    size: int


def pools(record: Record, features: np.ndarray) -> list[Pool]:
    """The whole cloud's features together, and each rare one with its own part."""
    rare = np.isin(features, list(record.rare))
    found = [Pool(features[~rare], None, len(record.samples[0]))] if not rare.all() else []
    for k in features[rare]:
        own = [record.samples[i] for i in record.graph.sample[record.graph.feature == k]]
        found.append(Pool(np.array([k]), np.unique(np.concatenate(own)), len(own[0])))
    return found

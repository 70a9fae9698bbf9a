"""Loops that too few rows lie on for a sample of the whole cloud to show them.

Each is cross-matched in samples of its own part, which then join the record's samples.
"""

from collections.abc import Generator
from dataclasses import fields, replace

import numpy as np

from cmpi_widget.analysis.parts import Part, parts_of, searched_rows
from cmpi_widget.analysis.run import Run
from cmpi_widget.analysis.views import is_unweighted
from cmpi_widget.core.filtration import Filtration
from cmpi_widget.core.graph import Graph
from cmpi_widget.core.record import Record
from cmpi_widget.core.sampled import copy_of
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.metrics import Space
from cmpi_widget.geometry.projection import row_entries
from cmpi_widget.verdict.evidence import weigh
from cmpi_widget.verdict.judge import judged
from cmpi_widget.verdict.order import real_first
from cmpi_widget.workers import Progress, quietly

_FEWEST_ROWS, _MOST_ENTRIES = 5000, 1 << 27
_SAMPLE_SIZE, _PROBE_SAMPLES = 80, 12
_MOST_PARTS = 8
# The luckiest of a big cloud's many chance holes scores up to 8, and lies among few rows.
_LEAST_SCORE, _FEWEST_IN_PART = 9, 70


def with_rare_loops(run: Run, record: Record) -> Generator[Progress, None, Record]:
    """The judged record with the rare loops of its view among its real features."""
    if not _can_search(run):
        return record
    for part in parts_of(run.filtration.space, run.options.seed):
        run.stop_if_cancelled()
        yield Progress("Looking for rare loops")
        if part is not None and len(part.rows) >= _FEWEST_IN_PART:
            record = yield from _with_loops_in(run, part, record)
        if len(record.samples) > _MOST_PARTS * run.options.n_samples:
            return _in_doubt(record, "There may be more rare loops. Use cw.scan on groups of rows.")
    return record


def _in_doubt(record: Record, advice: str) -> Record:
    advice = record.verdict.advice or advice
    return replace(record, verdict=replace(record.verdict, conclusive=False, advice=advice))


def _can_search(run: Run) -> bool:
    options, space = run.options, run.filtration.space
    if options.degree != 1 or space.metric != "euclidean" or not is_unweighted(options):
        return False
    entries = row_entries(space.prepared) if space.pca else space.cloud.shape[1]
    if len(space) < _FEWEST_ROWS or searched_rows(len(space)) * entries > _MOST_ENTRIES:
        return False
    return not (space.cloud.signal or _is_path(space))


def _is_path(space: Space) -> bool:
    """Whether rows drift apart with time. A long path crosses itself in small loops everywhere."""
    starts = np.linspace(0, len(space) - 17, 60).astype(int)
    here, soon, later = (space.coordinates(starts + lag) for lag in (0, 1, 16))
    return bool(np.median(np.abs(soon - here).sum(1)) < np.median(np.abs(later - here).sum(1)) / 2)


def _with_loops_in(run: Run, part: Part, known: Record) -> Generator[Progress, None, Record]:
    """The known record, with those of the part's loops that it lacks."""
    space, options = run.filtration.space, run.options
    alone = Filtration(Space(Cloud(space.coordinates(part.rows))))
    rng = np.random.default_rng([options.seed, int(part.rows[0])])
    shape = max(options.n_samples, _PROBE_SAMPLES), min(_SAMPLE_SIZE, known.sample_size)
    samples = rng.integers(len(part.rows), size=shape)

    def matched(count: int) -> Generator[Progress, None, Record]:
        record = yield from quietly(run.on_samples(list(part.rows[samples[:count]])))
        own = list(samples[:count])
        return replace(
            record,
            samples=own,
            n_rows=len(part.rows),
            filtration=alone,
            sampled=copy_of(alone, own),
        )

    probe = yield from matched(_PROBE_SAMPLES)
    evidence = weigh(probe)
    strong = np.flatnonzero(evidence.all_scores >= _LEAST_SCORE)
    unknown = {k for k in strong.tolist() if _is_new(space, part, probe, k, known)}
    if unsure := unknown & evidence.flaws.unsure:
        row = part.rows[_cycle_rows(probe, min(unsure))[0]]
        advice = f"A rare loop may pass through row {row}, but the rows that were read leave a gap."
        return _in_doubt(known, f"{advice} Analyse the rows round it, as by cw.part.")
    if not unknown.intersection(evidence.features.tolist()):
        return known
    final = judged((yield from matched(options.n_samples)))
    strongest = sorted(final.verdict.significant, key=lambda k: -final.verdict.scores[k])
    new = [k for k in strongest[: len(strong)] if _is_new(space, part, final, k, known)]
    final = replace(final, samples=[part.rows[own] for own in final.samples])
    return _joined(known, final, new, part.share) if new else known


def _is_new(space: Space, part: Part, record: Record, k: int, known: Record) -> bool:
    """Whether no known loop of about its size runs along half of this loop of a part."""
    ours, death = part.rows[_cycle_rows(record, k)], record.table["death"][k]
    return not any(
        np.median(space.between(ours, _cycle_rows(known, other)).min(axis=1)) < death / 2
        for other in known.verdict.significant
        if 1 / 2.5 < known.table["death"][other] / death < 2.5
    )


def _cycle_rows(record: Record, k: int) -> np.ndarray:
    return np.unique(record.cycle_of(record.graph.members(k)[0]))


def _joined(record: Record, part: Record, new: list[int], share: float) -> Record:
    """The record with a part's samples, and with these of its features as further real ones."""
    graph, first, verdict = part.graph, len(record.samples), record.verdict
    numbers = record.n_features + np.arange(len(new))
    number = np.full(part.n_features + 1, -1)
    number[new] = numbers
    graph = replace(
        graph,
        sample=graph.sample + first,
        feature=number[graph.feature],
        centrality=np.where(number[graph.feature] < 0, 0, graph.centrality),
        edges=graph.edges + len(record.graph.sample),
    )
    graph = Graph(
        *(
            np.concatenate([getattr(g, f.name) for g in (record.graph, graph)])
            for f in fields(Graph)
        )
    )
    samples = [*record.samples, *part.samples]
    joined = replace(
        record,
        options=record.options | {"rare": True},
        samples=samples,
        barcodes=[*record.barcodes, *part.barcodes],
        summaries=record.summaries | {first + i: own for i, own in part.summaries.items()},
        sampled=copy_of(record.data("A rare loop"), samples),
        graph=graph,
        table=graph.feature_columns(record.pairs),
        # Real features keep their order as they move to the front.
        rare=record.rare | {record.betti + i: share for i in range(len(new))},
    )
    scores = (*verdict.scores, *(part.verdict.scores[k] for k in new))
    significant = (*verdict.significant, *numbers.tolist())
    return real_first(joined, replace(verdict, significant=significant, scores=scores))

"""A test against data from a null model: the whole analysis, search included, runs on each copy."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from cmpi_widget import workers
from cmpi_widget.analysis.pipeline import Analysis
from cmpi_widget.analysis.subjects import delays
from cmpi_widget.core.options import Options
from cmpi_widget.core.record import Outcome, Record
from cmpi_widget.inference.nulls import Maker, Null
from cmpi_widget.inference.rerun import Rerun, leading
from cmpi_widget.inference.wording import p_text
from cmpi_widget.verdict.answer import FEATURE_NOUNS
from cmpi_widget.workers import Progress

# After this many copies have done as well as the data, the outcome is clear (Besag and Clifford).
_ENOUGH = 10


def resampling_test(rerun: Rerun, null: Null, count: int) -> Generator[Progress, None, Outcome]:
    record, cloud, how = rerun.record, rerun.filtration.cloud, rerun.options
    options, X = _as_asked(rerun), _values(rerun, null)
    scores = _scores(record)
    observed = {k: float(scores[k]) for k in leading(record).tolist()}
    best, names = max(observed.values(), default=0), None if cloud.signal else cloud.columns
    tasks = (
        (null.make, X, names, cloud.signal is not None, options, [how.seed, number])
        for number in range(count)
    )
    arrived: dict[int, float] = {}
    copies: list[float] = []  # in order, so that where they ran makes no difference
    results = workers.stream(
        _best_score, tasks, n_jobs=how.n_jobs, executor=how.executor, cancel=rerun.cancel
    )
    yield Progress("Analysing data from the null", 0, count)
    with closing(results):
        for number, score in results:
            arrived[number] = score
            while len(copies) in arrived and sum(copy >= best for copy in copies) < _ENOUGH:
                copies.append(arrived[len(copies)])
            if sum(copy >= best for copy in copies) >= _ENOUGH:
                break
            yield Progress("Analysing data from the null", len(arrived), count)

    p_values = {k: sequential_p(score, copies) for k, score in observed.items()}
    statement = (
        f"We tested the null hypothesis that {null.hypothesis}, by comparing each "
        f"{FEATURE_NOUNS[record.degree]}'s score with the highest score in {len(copies)} "
        f"{null.copies}, each analysed in the same way with all its automatic choices (sequential "
        f"Monte Carlo test, of at most {count}): {p_text(p_values)}."
    )
    return Outcome(statement, p_values, observed=observed, copies=copies)


def sequential_p(score: float, copies: list[float]) -> float:
    as_good = np.flatnonzero(np.array(copies) >= score)
    if len(as_good) >= _ENOUGH:
        return _ENOUGH / int(as_good[_ENOUGH - 1] + 1)
    return (len(as_good) + 1) / (len(copies) + 1)


def _scores(record: Record) -> np.ndarray:
    """A feature that crosses empty space, or that a path made by chance, scores nothing."""
    kinds = record.verdict.kinds(record.n_features)
    return np.array(record.verdict.scores) * np.isin(kinds, ("real", "noise"))


def _best_score(
    make: Maker, X: np.ndarray, names: Any, is_signal: bool, options: Options, seed: list[int]
) -> float:
    data = make(X.copy(), np.random.default_rng(seed))
    analysis = Analysis(delays(data) if is_signal else data, options.metric)
    if isinstance(options.wrap, dict):  # it names the columns
        analysis = Analysis(replace(analysis.cloud, columns=names))
    return float(_scores(workers.finish(analysis.run(options), False)).max(initial=0))


def _as_asked(rerun: Rerun) -> Options:
    record, filtration = rerun.record, rerun.filtration
    if len(record.verdict.scores) != record.n_features:
        raise ValueError("This result was saved without its scores. Analyse the data again.")
    if filtration.given is not None and not getattr(filtration.given, "builds_filter", False):
        raise ValueError(
            "The weights belong to these rows, and the null makes others. Give a filter's builder, "
            "as in weights=cw.robust.distance_to_measure, or use the default null."
        )
    samples = record.samples if record.options["samples"] else None
    live = {"metric": filtration.space.metric, "weights": filtration.given, "samples": samples}
    return Options(**record.options | record.asked | live, n_jobs=1)


def _values(rerun: Rerun, null: Null) -> np.ndarray:
    cloud = rerun.filtration.cloud
    if cloud.precomputed and null.columns:
        raise ValueError(
            "This null changes columns, and a distance matrix has none. Use the default null, or a "
            "function of your own that makes distance matrices."
        )
    remedy = "Analyse fewer rows or columns, or use the default null."
    copies = 3 * (1 + workers.worker_count(rerun.options.n_jobs))
    workers.require_memory(
        8 * copies * len(cloud) * cloud.shape[1], "Making copies of the data", remedy
    )
    X = np.asarray(cloud.signal.values if cloud.signal else cloud, float)
    if X.shape[1] < null.columns:
        raise ValueError('Shifting a single series changes nothing. Use null="surrogate".')
    return X

"""`scan`: each group of rows analysed by itself."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from threading import Event
from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget.analysis.pipeline import Analysis
from cmpi_widget.checks import name_list
from cmpi_widget.core.cost import estimate, workers_pay
from cmpi_widget.core.dispatch import gather
from cmpi_widget.core.options import Options, documents_options
from cmpi_widget.core.record import Record
from cmpi_widget.files.groups import groups_of, part_of
from cmpi_widget.files.intake import as_data, metric_for
from cmpi_widget.formatting import label_text, label_texts, measured_table
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.metrics import Metric
from cmpi_widget.geometry.preparation import OWN_PCA, own_pca
from cmpi_widget.results.result import Result
from cmpi_widget.workers import Progress, finish

if TYPE_CHECKING:
    import pandas as pd

FEWEST_ROWS = 20
_SEARCH_COST = 2  # a search and its run, in runs at the usual size


class Scan(Mapping[Any, Result]):
    """What `scan` found: `scan[group]` is a group's `Result`.

    Attributes
    ----------
    table : DataFrame
        Each group's `rows`, `betti`, `conclusive`, leading `prevalence`, `prepare` and `answer`.
        A group that could not be analysed has a row too.
    rows : dict
        Each group's row numbers in X. A result's own row numbers are positions in these.
    notes : tuple of str
        What the reader left out or interpreted, and how many rows have no group.
    """

    def __init__(
        self,
        by: Any,
        rows: dict[Any, np.ndarray],
        outcomes: dict[Any, Result | str],
        notes: tuple[str, ...],
    ) -> None:
        self._by, self.rows, self._outcomes, self.notes = by, rows, outcomes, notes
        self._results = {name: one for name, one in outcomes.items() if isinstance(one, Result)}

    def __getitem__(self, group: Any) -> Result:
        if group in self._results:
            return self._results[group]
        if group in self._outcomes:
            raise KeyError(f"Group {group!r} has no result. {self._outcomes[group]}")
        raise KeyError(f"There is no group {group!r}, only {name_list(label_texts(self.rows))}.")

    def __iter__(self) -> Iterator[Any]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each group's rows, count, leading feature's prevalence, preparation and answer."""
        import pandas as pd

        found = [self._results.get(name) for name in self.rows]
        leaders = [one and one.record.table["prevalence"][:1].sum() for one in found]
        columns = {
            "rows": [len(rows) for rows in self.rows.values()],
            "betti": pd.array([one and one.betti for one in found], "Int64"),
            "conclusive": [bool(one and one.conclusive) for one in found],
            "prevalence": np.array(leaders, float),
            "prepare": pd.array([one and one.options["prepare"] for one in found], object),
            "answer": [getattr(one, "answer", one) for one in self._outcomes.values()],
        }
        return pd.DataFrame(columns, pd.Index(list(self.rows), name=self._by, tupleize_cols=False))

    def __repr__(self) -> str:
        return "\n".join(self.lines())

    def lines(self, safe: Callable[[str], str] = str) -> list[str]:
        """A line for each group and each note. Text from the data passes through `safe`."""
        names, table = [safe(name) for name in label_texts(self.rows)], self.table
        width, digits = max(map(len, names)), len(f"{table['rows'].max():,}")
        lines = (
            f"{name:<{width}}  {count:>{digits},} rows  {safe(answer)}"
            for name, count, answer in zip(names, table["rows"], table["answer"], strict=True)
        )
        return [*lines, *map(safe, self.notes)]

    def _repr_html_(self) -> str:
        from html import escape

        from cmpi_widget.figures.tables import table_html

        table = self.table.astype({"betti": object}).fillna({"betti": "", "prepare": ""})
        table = measured_table(table).rename(index=label_text)
        notes = escape(" ".join(self.notes))
        return f'{table_html(table)}<p class="tex2jax_ignore mathjax_ignore">{notes}</p>'


@documents_options
def scan(
    X: Any,
    by: Any,
    *,
    sample_size: int | str = "auto",
    n_samples: int = 50,
    sampling: str = "auto",
    rare: bool | str = "auto",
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
    progress: bool | str = "auto",
) -> Scan:
    """Analyse each cell type, subject or condition as `cmpi` would, prepared on its own rows.

    Parameters
    ----------
    X : anything that `cmpi` takes
        A row per point.
    by : str, list of str or array-like
        The name of a label or column, several names, or a value per row. A column that is used
        here is left out of the distances. Rows with a missing value are in no group.
    {options}
    progress : bool or "auto", default "auto"
        Whether to show a bar. "auto" shows it on long calls only.

    Returns
    -------
    Scan
        Its `table` has a row per group, and `scan[group]` is that group's result.
    """
    options = Options.among(locals())
    return finish(scan_steps(as_data(X, options.metric), by, options), progress)


def part(X: Any, rows: Any) -> Cloud:
    """Some rows of the data, with their labels and names, to be analysed by themselves.

    Parameters
    ----------
    X : anything that `cmpi` takes
        A row per point. Data on disk stays there.
    rows : mask, row numbers, row names or dict
        A dict gives labels' values, as in `{"cell_type": "B"}`.

    Returns
    -------
    Cloud
        The rows in their order in X. Rows without names take their numbers in X as names.
    """
    from cmpi_widget.meaning.rows import chosen_rows

    cloud = as_data(X)
    return part_of(cloud, np.unique(chosen_rows(cloud, rows, "rows")))


def scan_steps(
    cloud: Cloud, by: Any, options: Options, cancel: Event | None = None
) -> Iterator[Progress]:
    options = replace(options, metric=metric_for(cloud, options.metric))
    groups = groups_of(cloud, by)
    cloud, rows = groups.cloud, groups.rows
    if np.ndim(options.weights) and np.shape(options.weights) != (len(cloud),):
        raise ValueError(f"weights needs a value for each of {len(cloud):,} rows.")
    large = [name for name in rows if len(rows[name]) >= FEWEST_ROWS]
    seconds = _SEARCH_COST * len(large) * estimate(cloud, replace(options, n_jobs=1)).seconds
    # Workers cannot share an open file, so there the groups take turns and their pairs are shared.
    apart = len(large) > 1 and not cloud.on_disk and workers_pay(seconds, options)
    each = replace(options, n_jobs=1, executor=None) if apart else options
    tasks = ((part_of(cloud, rows[name]), options_for(each, rows[name])) for name in large)
    stage = Progress("Analysing the groups", 0, len(large))
    if apart:
        arrays: list[Any] = []
        light = ((_portable(own, arrays), asked) for own, asked in tasks)
        records = yield from gather(_analysed, light, stage, seconds, options, cancel)
        for record, readers in zip(records, arrays, strict=True):
            if not isinstance(record, str):
                record.filtration.cloud.arrays.update(readers)
    else:
        records = []
        for task in tasks:
            records.append((yield from _steps(*task, replace(stage, done=len(records)), cancel)))
    if records and all(isinstance(record, str) for record in records):
        raise ValueError(f"No group could be analysed. In {large[0]!r}: {records[0]}")
    small = f"Too few rows to analyse: a group needs {FEWEST_ROWS}."
    outcomes: dict[Any, Result | str] = dict.fromkeys(rows, small)
    for name, record in zip(large, records, strict=True):
        outcomes[name] = record if isinstance(record, str) else Result(record)
    found = Scan(groups.by, rows, outcomes, (*cloud.notes, *groups.notes))
    yield Progress("Done", finished=True, result=lambda: found)


def options_for(options: Options, rows: np.ndarray) -> Options:
    """The options for some of the rows, to which no given samples or checkpoint belong."""
    weights = np.asarray(options.weights)[rows] if np.ndim(options.weights) else options.weights
    return replace(options, weights=weights, samples=None, checkpoint=None)


def _portable(cloud: Cloud, kept: list[Any]) -> Cloud:
    """The cloud for a worker. Its `arrays` hold a whole AnnData, so they are `kept`."""
    kept.append(cloud.arrays)
    try:
        components = replace(own_pca(cloud), arrays={})
    except ValueError:
        return replace(cloud, arrays={})
    return replace(cloud, arrays={f"obsm/{OWN_PCA}": partial(replace, components)})


def _steps(
    cloud: Cloud, options: Options, stage: Progress, cancel: Event | None
) -> Generator[Progress, None, Record | str]:
    """A group's record, or the reason why it has none."""
    try:
        for step in Analysis(cloud, options.metric).run(options, cancel):
            yield stage
            if step.finished:
                record = step.result()
    except ValueError as error:
        return str(error)
    return record


def _analysed(cloud: Cloud, options: Options) -> Record | str:
    steps = _steps(cloud, options, Progress(""), None)
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value

"""What a picture of a loop shows, and the tables that are exported for all the real loops."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from cmpi_widget.core.record import Record
from cmpi_widget.meaning.angles import along, caution, real_loops
from cmpi_widget.meaning.drivers import Course, course
from cmpi_widget.meaning.laps import laps
from cmpi_widget.meaning.loop import Loop

MOST_STRIPS = 16
_MOST_VALUES = 8  # of one label
_ROWS_FOR_FINE_BINS = 1500
_KNOWN: WeakKeyDictionary[Loop, tuple[Any, Overview]] = WeakKeyDictionary()


class Strips(NamedTuple):
    """Means by sector, in standard deviations from the overall mean. An empty sector has NaN."""

    names: list[Hashable]  # of the column or label that each strip belongs to
    titles: list[str]
    values: np.ndarray  # (strips, sectors)


@dataclass(frozen=True, eq=False)
class Overview:
    k: int
    caution: str
    course: Course  # in sectors wide enough to draw
    drivers: pd.DataFrame
    columns: Strips  # the leading ones, by peak
    labels: Strips  # the strongest first; the values of one by peak


def overview(record: Record, k: int, labels: pd.DataFrame | None = None) -> Overview:
    """Of loop k, with `labels` in place of the data's own."""
    found = along(record, k)
    known = _KNOWN.get(found.loop)
    if known is not None and known[0] is labels:
        return known[1]
    fine = course(found, labels=labels, glance=found.k not in record.rare)
    ranking = fine.ranking()
    coarse = fine.merged(2 if fine.n_rows >= _ROWS_FOR_FINE_BINS else 4)
    leaders = np.argsort(-ranking["strength"].to_numpy()[: len(fine.names)], kind="stable")
    leaders = leaders[:MOST_STRIPS]
    leaders = leaders[np.argsort(ranking["peak"].to_numpy()[leaders], kind="stable")]
    names = fine.names[leaders].tolist()
    drivers = ranking.sort_values("strength", ascending=False, kind="stable")
    made = Overview(
        found.k,
        caution(record, found.k),
        coarse,
        drivers,
        Strips(names, list(map(column_title, names)), coarse.columns.standardised(leaders).T),
        _label_strips(coarse, drivers.index[drivers["kind"] == "label"]),
    )
    _KNOWN[found.loop] = labels, made
    return made


def column_title(name: Hashable) -> str:
    return name if isinstance(name, str) else f"column {name}"


def _label_strips(summed: Course, names: Iterable[Hashable]) -> Strips:
    owners: list[Hashable] = []
    titles, strips = [], [np.empty((0, len(summed.columns.masses)))]
    for name in names:
        label = summed.labels[name]
        shown = np.argsort(-label.tally.squares, kind="stable")[:_MOST_VALUES]
        if len(owners) + len(shown) > MOST_STRIPS:
            continue
        shown = shown[np.nanargmax(label.tally.means(shown), axis=0).argsort(kind="stable")]
        owners += [name] * len(shown)
        titles += [label.titles(name)[j] for j in shown]
        strips.append(label.tally.standardised(shown).T)
    return Strips(owners, list(map(str, titles)), np.vstack(strips))


def angles_table(record: Record, **dial: Any) -> pd.DataFrame:
    """A row for each of the data's rows and each real loop."""
    table = _stacked({k: along(record, k, **dial).table() for k in real_loops(record)})
    unnamed = ["row", *(f"row {level}" for level in range(2, table.index.nlevels + 1))]
    return table.rename_axis([name or unnamed[j] for j, name in enumerate(table.index.names)])


def drivers_table(record: Record, labels: pd.DataFrame | None = None, **dial: Any) -> pd.DataFrame:
    """A row for each column or label and each real loop."""
    loops = (along(record, k, **dial) for k in real_loops(record))
    return _stacked({loop.k: course(loop, labels=labels).drivers() for loop in loops})


def laps_table(record: Record, **dial: Any) -> pd.DataFrame:
    """A row for each lap of each real loop."""
    loops = (along(record, k, **dial) for k in real_loops(record))
    return _stacked({loop.k: laps(loop, "start" in dial) for loop in loops})


def _stacked(tables: dict[int, pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat([table.assign(loop=k)[["loop", *table]] for k, table in tables.items()])
    # The data's own index may be called "angle", as a rotation series' is.
    names = [f"{name} (index)" if name in table else name for name in table.index.names]
    return table.rename_axis(names)

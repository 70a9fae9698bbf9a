"""Where each row lies along a loop, on the scale and from the zero that the user asks for."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from cmpi_widget.checks import name_list, one_of
from cmpi_widget.core.phases import spans
from cmpi_widget.core.record import Record
from cmpi_widget.files.intake import as_cloud
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.metrics import Space
from cmpi_widget.meaning.loop import Loop, Placed, distances_to, fit_loop
from cmpi_widget.meaning.phase import Phase
from cmpi_widget.meaning.rows import chosen_rows, index_of

SCALES = ("length", "rows")
# Rows mark a place if they have this mean resultant length, and a side if this far off the axis.
_GATHERED, _ASIDE = 0.3, np.sin(np.radians(3))
_NOT_REAL = {
    "noise": "cannot be told from noise",
    "bridged": "is closed only across empty space",
    "excursion": "is a path that crosses itself, and no cycle",
}
# Drivers, profiles and views ask for the same loop again and again.
_LOOPS: WeakKeyDictionary[Record, dict[int, Loop]] = WeakKeyDictionary()
_PHASES: WeakKeyDictionary[Loop, Phase] = WeakKeyDictionary()
_PLACED: WeakKeyDictionary[Loop, Placed] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Dial:
    """Turns by length to angles."""

    ordered: np.ndarray | None  # all the rows' turns, if equal shares of them take equal angles
    zero: float = 0.0
    sign: int = 1

    def angles(self, turns: np.ndarray) -> np.ndarray:
        # The second remainder keeps a tiny negative angle from rounding to 2π.
        return self.sign * (2 * np.pi * self._shares(turns) - self.zero) % (2 * np.pi) % (2 * np.pi)

    def spreads(self, turns: np.ndarray, spreads: np.ndarray) -> np.ndarray:
        reach = spreads.clip(max=np.pi) / (2 * np.pi)
        return np.pi * (self._shares(turns + reach) - self._shares(turns - reach))

    def _shares(self, turns: np.ndarray) -> np.ndarray:
        if self.ordered is None:
            return turns
        laps, turns = np.divmod(turns, 1)
        # Equal rows share their mean rank, though their turns may differ by rounding.
        below, up_to = (np.searchsorted(self.ordered, turns + shift) for shift in (-1e-11, 1e-11))
        return laps + (below + up_to) / (2 * len(self.ordered))


@dataclass(frozen=True, eq=False)
class Along:
    """A loop in its data. All the rows are placed on it only once something needs them all."""

    record: Record
    k: int
    space: Space
    loop: Loop
    dial: Dial = Dial(None)
    phase: Phase | None = None  # of a time series

    @property
    def placed(self) -> Placed:
        if self.loop not in _PLACED:
            _PLACED[self.loop] = self.at(np.arange(len(self.space)))
        return _PLACED[self.loop]

    def at(self, rows: np.ndarray) -> Placed:
        if self.loop in _PLACED:
            return Placed(*(values[rows] for values in _PLACED[self.loop]))
        placed = self.loop.place(distances_to(self.space, self.loop.landmarks, rows))
        if self.space.cloud.network:  # another piece of it lies nowhere along this loop
            apart = self.space.cloud.points.are_apart(rows, self.loop.members[0].cycle[0, 0])
            placed.turns[apart] = placed.spreads[apart] = np.nan
        return placed._replace(turns=self.phase.turns(rows, placed.turns)) if self.phase else placed

    def mean_angle(self, choice: Any, option: str) -> float:
        angles = self.dial.angles(self.at(chosen_rows(self.space.cloud, choice, option)).turns)
        if np.isnan(angles).all():
            raise ValueError(f"The rows of {option} lie far from this loop, and have no angle.")
        mean = np.nanmean(np.exp(1j * angles))
        if abs(mean) < _GATHERED:
            raise ValueError(f"The rows of {option} lie all round the loop, so they mark no place.")
        return float(np.angle(mean))

    def table(self, points: Any = None) -> pd.DataFrame:
        """`angle` and `spread` of the analysed rows, or of new points."""
        if points is None:
            cloud, placed = self.space.cloud, self.placed
        elif self.space.cloud.signal or self.space.cloud.network:
            raise ValueError("A time series or a network takes no new points. Analyse the new one.")
        else:
            cloud, order = _new_points(self.space.cloud, points)
            placed = self.loop.place(self._distances(cloud, order))
        spreads = self.dial.spreads(placed.turns, placed.spreads)
        samples = len(self.loop.members)
        frame = pd.DataFrame(
            {"angle": self.dial.angles(placed.turns), "spread": spreads if samples > 1 else np.nan},
            index_of(cloud).copy(),
        )
        frame.attrs.update(samples=samples, kind=kind_of(self.record, self.k))
        return frame

    def _distances(self, new: Cloud, order: Any) -> Iterator[np.ndarray]:
        for rows in spans(len(new), new.shape[1]):
            yield self.space.to_points(new.take(rows)[:, order], self.loop.landmarks).T


def along(
    record: Record, k: int, scale: str = "length", start: Any = None, towards: Any = None
) -> Along:
    _require_loops(record)
    one_of("scale", scale, SCALES)
    if towards is not None and start is None:
        raise ValueError("towards needs start: a direction leads from one place to another.")
    k, space = record.check_feature(k), record.data("An angle").space
    loops = _LOOPS.setdefault(record, {})
    if k not in loops:
        loops[k] = fit_loop(record, k)
    found = Along(record, k, space, loops[k])
    if space.cloud.signal:
        if found.loop not in _PHASES:
            _PHASES[found.loop] = Phase.of(space.cloud, lambda rows: found.at(rows).turns)
        found = replace(found, phase=_PHASES[found.loop])

    if scale == "rows":
        turns = found.placed.turns
        found = replace(found, dial=Dial(np.sort(turns[~np.isnan(turns)] % 1)))
    if start is not None:
        found = replace(found, dial=replace(found.dial, zero=found.mean_angle(start, "start")))
    if towards is not None:
        side = np.sin(found.mean_angle(towards, "towards"))
        if abs(side) < _ASIDE:
            raise ValueError(
                "The rows of towards lie at the start or straight opposite, so they give no "
                "direction. Choose rows that come soon after the start."
            )
        found = replace(found, dial=replace(found.dial, sign=int(np.sign(side))))
    return found


def real_loops(record: Record) -> tuple[int, ...]:
    _require_loops(record)
    if not record.verdict.significant:
        raise ValueError("This result has no real loop, so there are no angles to write.")
    return record.verdict.significant


def _require_loops(record: Record) -> None:
    if record.degree != 1:
        raise ValueError(f"Angles run along loops, which need degree=1, not {record.degree}.")


def kind_of(record: Record, k: int) -> str:
    return record.verdict.kinds(record.n_features)[k]


def caution(record: Record, k: int) -> str:
    """What to know before trusting a feature's angles; nothing if it is real."""
    if (kind := kind_of(record, k)) == "real":
        return ""
    return f"Feature {k} is not a real loop: it {_NOT_REAL[kind]}. Its angles may mean nothing."


def asked_for(record: Record, k: int, scale: str, start: Any, towards: Any) -> Along:
    """`along`, with a warning at the user's own line if the loop is not real."""
    found = along(record, k, scale, start, towards)
    if words := caution(record, found.k):
        warnings.warn(words, stacklevel=3)
    return found


def _new_points(cloud: Cloud, points: Any) -> tuple[Cloud, Any]:
    """The points, and which of their columns are the cloud's, in its order."""
    names = cloud.columns
    if names and isinstance(points, pd.DataFrame) and not isinstance(points.columns, pd.RangeIndex):
        # Chosen first, so that other columns may hold anything.
        named = points.rename(columns=str)
        if set(names) <= set(named) and named.columns.is_unique:
            new = as_cloud(named[names].to_numpy(), precomputed=None)
            return replace(new, row_names=points.index), slice(None)
    new = as_cloud(points, precomputed=None)
    if not names or not new.columns or new.columns == names:
        return new, slice(None)
    wanted, given = pd.Index(names), pd.Index(new.columns)
    if missing := list(wanted.difference(given, sort=False)):
        others = list(given.difference(wanted, sort=False))
        raise ValueError(
            f"The new points lack the analysed column{'s' * (len(missing) > 1)} "
            f"{name_list(missing)}{f', and have {name_list(others)}' if others else ''}. "
            "To match columns by position, give an array."
        )
    if not given.is_unique:
        raise ValueError("The new points' column names repeat, so they cannot be put in order.")
    return new, given.get_indexer(wanted)

"""What changes round a loop: each column's and label's means by angle, and their ranking."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cmpi_widget.checks import name_list, whole_number
from cmpi_widget.core.phases import spans
from cmpi_widget.files.intake import as_cloud
from cmpi_widget.formatting import label_texts
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.preparation import log_counts, preparations_to_try, usual_depth
from cmpi_widget.geometry.projection import fitting_rows, native_rows, row_entries
from cmpi_widget.meaning.angles import Along
from cmpi_widget.meaning.rows import matched_rows
from cmpi_widget.meaning.smoothing import Smoother
from cmpi_widget.meaning.tally import Tally, bins_of, tally_columns

AS_LABEL = " (label)"  # follows the name of a label that a column has too
OWN_PREFIX = "cmpi_"  # of the labels that `annotate` wrote, which would only rank themselves
_BINS, _KNOTS, _COLUMNS_AT_ONCE = 72, 36, 4096
_MOST_VALUES, _FEWEST_ROWS = 50, 3  # of a label of categories; rarer values are pooled
_OTHERS = "others"
_GLANCE_ROWS, _GLANCE_ENTRIES = 30_000, 1 << 24


@dataclass(frozen=True, eq=False)
class Label:
    """A number for each row, or for categories a column of 0 and 1 for each of the `values`."""

    tally: Tally
    values: list[str] | None

    def titles(self, name: Hashable) -> list[Hashable]:
        return [name] if self.values is None else [f"{name}: {value}" for value in self.values]


@dataclass(frozen=True, eq=False)
class Course:
    """A table's columns and labels, summed by the angle of their rows."""

    cloud: Cloud
    depth: float  # the total to which counts were scaled before the logarithm; 0 for other data
    columns: Tally  # of none, for a distance matrix
    labels: dict[Hashable, Label]
    depth_name: str | None  # of the label that we add to counts: each row's total
    n_rows: int  # how many were summed

    @cached_property
    def names(self) -> pd.Index:
        return _column_names(self.cloud)

    def merged(self, factor: int) -> Course:
        """With this many neighbouring bins in one."""
        labels = {n: replace(own, tally=own.tally.merged(factor)) for n, own in self.labels.items()}
        return replace(self, columns=self.columns.merged(factor), labels=labels)

    def ranking(self) -> pd.DataFrame:
        """The columns in their own order, and then the labels."""
        parts = [_fitted(self.columns)[:3]]
        for label in self.labels.values():
            strength, peak, amplitude, variance = _fitted(label.tally)
            if label.values is not None:  # Goodman and Kruskal's tau
                strength, peak, amplitude = (
                    [strength @ variance / variance.sum()],
                    [np.nan],
                    [np.nan],
                )
            parts.append(np.array([strength, peak, amplitude]))
        index = pd.Index([*self.names, *self.labels], name="name", tupleize_cols=False)
        frame = pd.DataFrame(np.hstack(parts).T, index, ["strength", "peak", "amplitude"])
        return frame.assign(kind=["column"] * len(self.names) + ["label"] * len(self.labels))

    def drivers(self) -> pd.DataFrame:
        if not (len(self.names) or self.labels):
            raise ValueError("Distances have no columns to follow round the loop. Give data= too.")
        frame = self.ranking().sort_values("strength", ascending=False, kind="stable")
        frame.attrs["counts"] = bool(self.depth)
        return frame

    def profile(self, wanted: Any) -> pd.DataFrame:
        """A row for each bin. A label of categories gives each value's share of the rows."""
        names: list[Hashable] = []
        means = []
        for name in wanted if pd.api.types.is_list_like(wanted) else [wanted]:
            if (label := self.labels.get(name)) is not None:
                names += label.titles(name)
                means.append(label.tally.means())
            else:
                numbers = self._numbers(name)
                names += [name] * len(numbers)
                means.append(self.columns.means(numbers))
        if not means:
            raise ValueError("columns is empty. Name some of the data's columns or labels.")
        index = pd.Index(2 * np.pi * _centres(len(means[0])), name="angle")
        return pd.DataFrame(np.hstack(means), index, names)

    def values(self, name: Hashable, rows: np.ndarray) -> np.ndarray:
        """A column, as it was summed, or the depth, at some of the table's rows."""
        parts = []
        for span in spans(len(rows), row_entries(self.cloud)):
            block = native_rows(self.cloud, rows[span])
            if name != self.depth_name:
                block = log_counts(self.depth, block) if self.depth else block
                block = block[:, self._numbers(name)[:1]]
            parts.append(block.sum(axis=1))
        return np.concatenate(parts)

    def _numbers(self, name: Hashable) -> np.ndarray:
        if name not in self.names:
            known = [*map(str, self.labels), *map(str, self.names)]
            close = get_close_matches(str(name), known)
            hint = f"Did you mean {name_list(close)}?" if close else f"It has {name_list(known)}."
            raise ValueError(
                f"The data has no column or label {name!r} that can be averaged. {hint}"
            )
        return self.names.get_indexer_for([name])


def course(
    found: Along,
    data: Any = None,
    bins: int = _BINS,
    *,
    labels: pd.DataFrame | None = None,
    glance: bool = False,
) -> Course:
    """Of `data`, or else of the analysed columns; for an AnnData's embedding, of its genes.

    `labels` replace the analysed data's own. A `glance`, for a picture, reads only a sample of a
    large table's rows.
    """
    bins, analysed = whole_number("bins", bins, 1, 360), found.space.cloud
    if data is None and analysed.columns is None and "X" in analysed.arrays:
        data = analysed.arrays["X"]()
    cloud, rows = analysed, np.arange(len(analysed))
    if signal := analysed.signal:  # its own values, and not those of its windows
        cloud = replace(analysed, points=signal.values[: len(analysed)], columns=signal.names)
    if data is not None:
        cloud = as_cloud(data)
        rows = matched_rows(analysed, cloud.row_names, len(cloud), "data")
    counts = found.space.prepare == "counts" if data is None else _are_counts(cloud)
    own = _labels(analysed if labels is None else replace(analysed, labels=labels))
    series = {name: values.reindex(rows) for name, values in own.items()}
    series |= {} if data is None else _labels(cloud)

    read = cloud
    if glance and len(cloud) > _GLANCE_ROWS and not cloud.precomputed:
        most = np.clip(_GLANCE_ENTRIES // row_entries(cloud), _GLANCE_ROWS // 10, _GLANCE_ROWS)
        some = fitting_rows(cloud, int(most))
        read, turns = Cloud(native_rows(cloud, some)), found.at(rows[some]).turns
        series = {name: values.iloc[some] for name, values in series.items()}
    else:
        turns = np.append(found.placed.turns, np.nan)[rows]
    sectors = bins_of(found.dial.angles(turns), bins)
    if (sectors >= 0).sum() < _FEWEST_ROWS:
        raise ValueError("Too few rows of data have an angle on this loop.")

    depth = usual_depth(cloud) if counts else 0.0
    tally = Tally(np.ones(bins), np.zeros((bins, 0)), *np.zeros((3, 0)))
    names, depth_name = _column_names(cloud), None
    if not cloud.precomputed:
        tally, depths = tally_columns(read, sectors, bins, depth)
        if depths is not None:
            depth_name = "depth of counts" if "depth" in series or "depth" in names else "depth"
            series[depth_name] = pd.Series(depths)
    summed = {
        f"{name}{AS_LABEL}" if name in names else name: label
        for name, values in series.items()
        if (label := _summed(values, sectors, bins))
    }
    return Course(cloud, depth, tally, summed, depth_name, len(read))


def _are_counts(cloud: Cloud) -> bool:
    return preparations_to_try(cloud) == ["counts"]


def _column_names(cloud: Cloud) -> pd.Index:
    return pd.Index([] if cloud.precomputed else cloud.columns or range(cloud.shape[1]))


def _labels(cloud: Cloud) -> dict[Hashable, pd.Series]:
    if cloud.labels is None:
        return {}
    names = cloud.row_names
    return {
        name: values
        for name, values in cloud.labels.reset_index(drop=True).items()
        if not str(name).startswith(OWN_PREFIX)
        and not (names is not None and names.name is None and name == "index")
    }


def _summed(series: pd.Series, sectors: np.ndarray, bins: int) -> Label | None:
    """None for a label that is constant or missing, or an identifier."""
    if series.dtype.kind in "mM":
        series = (series - series.min()).dt.total_seconds()
    if series.dtype.kind in "biuf":
        numbers = series.to_numpy(float, na_value=np.nan)
        sectors = np.where(np.isfinite(numbers), sectors, -1)
        if (sectors >= 0).sum() < _FEWEST_ROWS or np.ptp(numbers[sectors >= 0]) == 0:
            return None
        return Label(tally_columns(Cloud(numbers[:, None]), sectors, bins, 0)[0], None)

    known = series.notna().to_numpy() & (sectors >= 0)
    ordered = isinstance(series.dtype, pd.CategoricalDtype)
    codes, values = pd.factorize(series[known] if ordered else series[known].astype(str), sort=True)
    sizes = np.bincount(codes)
    common = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_VALUES])
    common = common[sizes[common] >= _FEWEST_ROWS]
    if not len(common) or len(sizes) < 2:
        return None
    names = label_texts(values[common]) + [_OTHERS] * (len(common) < len(sizes))
    sums = np.zeros((bins, len(names)))
    np.add.at(sums, (sectors[known], pd.Index(common).get_indexer(codes)), 1)
    width = len(names)
    tally = Tally(sums.sum(axis=1), sums, sums.sum(axis=0), np.zeros(width), np.ones(width))
    return Label(tally, names)


def _centres(bins: int) -> np.ndarray:
    return (np.arange(bins) + 0.5) / bins


def _fitted(tally: Tally) -> np.ndarray:
    """Each column's strength, peak, amplitude and variance, as four rows."""
    masses, n = tally.masses, tally.masses.sum()
    smoother, parts = Smoother(_centres(len(masses)), masses, _KNOTS), [np.empty((4, 0))]
    for start in range(0, len(tally.squares), _COLUMNS_AT_ONCE):
        own = slice(start, start + _COLUMNS_AT_ONCE)
        means = tally.sums[:, own].sum(axis=0) / n
        sums, total = (
            tally.sums[:, own] - masses[:, None] * means,
            tally.squares[own] - n * means**2,
        )
        varies = total > 1e-12 * tally.squares[own]
        variance = np.where(varies, total, np.inf) / (n - 1)

        rough = smoother.rough(sums)
        fit = smoother.best(sums, (total - rough.explained) / (n - rough.freedom).clip(1))
        # Adjusted for the curve's freedom, so that an unrelated column gets about 0.
        strength = 1 - (total - fit.explained) / (n - fit.freedom).clip(1) / variance
        peak, amplitude = _extremes(smoother.basis @ fit.coefficients, masses > 0)
        found = np.array([strength.clip(0, 1), peak, amplitude * tally.unit[own], variance])
        parts.append(np.where(varies, found, np.array([0, np.nan, 0, 0])[:, None]))
    return np.hstack(parts)


def _extremes(curves: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each curve is highest, and half its range, among the bins that hold rows."""
    bins, columns = len(curves), np.arange(curves.shape[1])
    top = np.flatnonzero(seen)[curves[seen].argmax(axis=0)]
    before, highest, after = (curves[(top + step) % bins, columns] for step in (-1, 0, 1))
    shift = (after - before) / (2 * (2 * highest - before - after)).clip(1e-150)
    peak = 2 * np.pi * ((top + 0.5 + shift.clip(-0.5, 0.5)) / bins % 1)
    return peak, np.ptp(curves[seen], axis=0) / 2

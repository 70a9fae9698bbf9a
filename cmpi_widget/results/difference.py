"""`difference`: whether two conditions differ in topology, and which features they share."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from threading import Event
from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget.analysis.pipeline import Analysis
from cmpi_widget.analysis.views import space_of
from cmpi_widget.checks import name_list, one_of
from cmpi_widget.core.options import Options, documents_options
from cmpi_widget.files.intake import as_data
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.metrics import Metric, Space
from cmpi_widget.geometry.projection import fitting_rows, native_rows, row_entries
from cmpi_widget.inference.order import ORDERS, block_rows
from cmpi_widget.inference.permutation import RANKS, Condition, Permutation, permutation_test
from cmpi_widget.inference.shared import shared_features
from cmpi_widget.inference.wording import p_equals
from cmpi_widget.verdict.answer import FEATURE_NOUNS
from cmpi_widget.workers import Progress, finish

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_MOST_ROWS, _MOST_ENTRIES = 20_000, 1 << 25  # of each condition, in the cloud that holds both
_FEWEST_BLOCKS, _SAME_PACE = 4, 4


@dataclass(frozen=True, eq=False, repr=False)
class Difference:
    """What `difference` gives.

    Attributes
    ----------
    p_value : float
        For "the two conditions' features are alike in number and in strength".
    statement : str
        The null hypothesis, the method and the outcome, for a methods section.
    features : DataFrame or None
        A row for each feature that is real in either condition, if the two share their columns.
    """

    p_value: float
    statement: str
    features: pd.DataFrame | None
    _test: Permutation

    @property
    def sample_size(self) -> int:
        """The rows in each sample that the test compared."""
        return self._test.size

    def plot(self, names: tuple[str, str] = ("X", "Y")) -> Figure:
        """A matplotlib figure of both conditions' bars, and their difference against the null.

        Parameters
        ----------
        names : pair of str
            What to call the two conditions.

        Returns
        -------
        Figure
        """
        from cmpi_widget.figures.inference import plot_permutation

        return plot_permutation(self._test, names)

    def __repr__(self) -> str:
        from cmpi_widget.formatting import measured_table

        listed = self.features is not None and len(self.features)
        return self.statement + (f"\n{measured_table(self.features).to_string()}" if listed else "")


@documents_options
def difference(
    X: Any,
    Y: Any,
    units: Any = None,
    *,
    order: str = "auto",
    sample_size: int | str = "auto",
    n_samples: int = 50,
    degree: int = 1,
    metric: Metric = "euclidean",
    prepare: str | None = "auto",
    pca: int | None = None,
    wrap: Any = None,
    seed: int = 0,
    n_jobs: int = -1,
    executor: Any = None,
    progress: bool | str = "auto",
) -> Difference:
    """Test whether two conditions differ in their clusters, loops or voids.

    The number of rows, and a shift, turn or uniform scaling of either cloud, make no difference.

    Parameters
    ----------
    X : array-like, DataFrame, sparse matrix, AnnData or path
        The first condition, with a row per point.
    Y : array-like, DataFrame, sparse matrix, AnnData or path
        The second.
    units : str or pair of array-like, optional
        The donor, animal or trial of each row: a label that both have, or values for X and for Y.
        Units are permuted whole, so that differences between them do not count.
    order : "auto", "time" or "none", default "auto"
        Whether the rows are in time order, and so move in blocks.
    {options}
    progress : bool or "auto", default "auto"
        Whether to show a bar. "auto" shows it on long calls only.

    Returns
    -------
    Difference
    """
    return finish(difference_steps(X, Y, Options.among(locals()), units, order), progress)


def difference_steps(
    X: Any,
    Y: Any,
    options: Options,
    units: Any = None,
    order: str = "auto",
    cancel: Event | None = None,
) -> Iterator[Progress]:
    one_of("order", order, ORDERS)
    # Each AnnData's X_pca has axes of its own, so it is no view of both.
    analyses = [Analysis(replace(as_data(data, options.metric), arrays={})) for data in (X, Y)]
    if any(analysis.cloud.network for analysis in analyses):
        raise ValueError(
            "A network's vertices are no sample of rows, so two networks cannot be tested."
        )
    given = _given_units(units, [analysis.cloud for analysis in analyses])
    records = []
    for analysis in analyses:
        records.append((yield from analysis.record(options, cancel)))
    # Both are seen in one way: that of the condition which shows more.
    leader = max(records, key=lambda one: (one.betti, max(one.verdict.scores, default=0)))
    view = {name: leader.options[name] for name in ("prepare", "pca")}
    size = max(len(one.samples[0]) for one in records if one.betti == leader.betti)
    options = replace(options, sample_size=size, sampling="uniform", **view)

    clouds = [record.data("A test").cloud for record in records]
    kept = [
        fitting_rows(c, min(_MOST_ROWS, max(_MOST_ENTRIES // row_entries(c), 2000))) for c in clouds
    ]
    if joint := _joint_space(clouds, kept, options):
        spaces, places = [joint] * 2, np.split(np.arange(len(joint)), [len(kept[0])])
    else:
        spaces, places = [space_of(cloud, options) for cloud in clouds], kept
    blocks = [1, 1] if given else [block_rows(one.data("A test").space, order) for one in records]
    if max(blocks) < _SAME_PACE * min(blocks):  # blocks of two lengths would themselves differ
        blocks = [max(blocks)] * 2
    for cloud, block in zip(clouds, blocks, strict=True):
        if block > 1 and len(cloud) < _FEWEST_BLOCKS * block:
            raise ValueError(
                "No p-value can be trusted here. The rows follow each other as in a recording, and "
                "hold too few independent stretches. If their order means nothing, as in a sorted "
                'table, use order="none".'
            )
    first, second = (
        Condition(spaces[i], places[i], given[i][kept[i]] if given else kept[i] // blocks[i])
        for i in range(2)
    )
    rng = np.random.default_rng(options.seed)
    test = yield from permutation_test((first, second), options.degree, size, rng)
    features = (yield from shared_features(joint, places, kept, options, cancel)) if joint else None
    found = Difference(
        test.p_value, _statement(test, options.degree, bool(given), blocks), features, test
    )
    yield Progress("Done", finished=True, result=lambda: found)


def _given_units(units: Any, clouds: list[Cloud]) -> list[np.ndarray]:
    """A number for each row's unit, in each cloud."""
    if units is None:
        return []
    import pandas as pd

    sizes = [len(cloud) for cloud in clouds]
    if isinstance(units, str):
        for name, cloud in zip("XY", clouds, strict=True):
            if units not in (labels := [] if cloud.labels is None else list(cloud.labels)):
                raise ValueError(
                    f"{name} has no label {units!r}; its labels are: "
                    f"{name_list(labels) or 'none'}. Set a numeric column aside "
                    "with cw.read(X, labels=...)."
                )
        units = [cloud.labels[units] for cloud in clouds if cloud.labels is not None]
    elif hasattr(units, "__len__") and len(units) == sum(sizes):
        units = np.split(np.asarray(units, object), sizes[:1])
    if not np.iterable(units) or [np.shape(own) for own in units] != [(size,) for size in sizes]:
        raise ValueError(
            f"units must be a label's name, or a pair: {sizes[0]:,} values for X and "
            f"{sizes[1]:,} for Y."
        )
    codes = [pd.factorize(np.asarray(own, object))[0] for own in units]
    for name, own in zip("XY", codes, strict=True):
        if own.min() < 0:
            raise ValueError(f"Row {own.argmin()} of {name} has no unit. Drop such rows.")
    return codes


def _joint_space(clouds: list[Cloud], kept: list[np.ndarray], options: Options) -> Space | None:
    """Both clouds' kept rows, prepared together, if they have the same columns."""
    first, second = clouds
    if first.precomputed or first.signal or second.signal or first.shape[1] != second.shape[1]:
        return None
    parts = [native_rows(cloud, rows) for cloud, rows in zip(clouds, kept, strict=True)]
    if first.columns and second.columns and first.columns != second.columns:
        if sorted(first.columns) != sorted(second.columns):
            return None
        parts[1] = parts[1][:, np.argsort(second.columns)[np.argsort(first.columns).argsort()]]
    if first.is_sparse or second.is_sparse:
        from scipy.sparse import csr_array, vstack

        points = vstack(list(map(csr_array, parts)), format="csr")
    else:
        points = np.vstack(parts)
    return space_of(Cloud(points, columns=first.columns), options)


def _statement(test: Permutation, degree: int, by_unit: bool, blocks: list[int]) -> str:
    counts = [len(lengths) for lengths in test.lengths]
    shared = "unit" if by_unit else "row" if max(blocks) == 1 else "stretch of time"
    least = (1 + (counts[0] == counts[1])) / math.comb(sum(counts), counts[0])
    limit = f" With so few, p cannot fall below about {least:.2g}." if least > 0.01 else ""
    return (
        f"We tested the null hypothesis that, in a sample of {test.size} rows, the {RANKS} longest "
        f"{FEATURE_NOUNS[degree]}s' lengths, as log(death / birth), have the same distribution in "
        f"both conditions, by permuting the labels of {counts[0]} and {counts[1]} groups of rows "
        f"that share no {shared} ({len(test.permuted):,} permutations of the largest standardised "
        f"difference): {p_equals(test.p_value)}.{limit}"
    )

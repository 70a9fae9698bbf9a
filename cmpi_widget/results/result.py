"""The result of an analysis, as users see it."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget.core.graph import Graph
from cmpi_widget.core.record import Record
from cmpi_widget.geometry.layout import Layout
from cmpi_widget.meaning.places import Places
from cmpi_widget.meaning.vertices import by_name
from cmpi_widget.results.face import Face
from cmpi_widget.results.significance import Significance
from cmpi_widget.verdict.answer import answer, description
from cmpi_widget.workers import finish

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Result(Face[Record]):
    """What `cmpi` found. Births and deaths are distances between rows, after any preparation."""

    def __init__(self, record: Record, places: Places | None = None) -> None:
        super().__init__(record)
        self.places = places or Places(record)

    @property
    def betti(self) -> int:
        """How many features are real. In degree 0 that includes the cluster that never dies."""
        return self.record.betti

    @property
    def conclusive(self) -> bool:
        """Whether the data can tell. If not, `betti` is the best count and `answer` has advice."""
        return self.record.verdict.conclusive

    @property
    def answer(self) -> str:
        """The count and how sure it is, in words."""
        return answer(self.record)

    @property
    def description(self) -> list[str]:
        """Sentences on what was analysed, and on what the reader left out."""
        return description(self.record)

    @property
    def columns(self) -> list[str] | None:
        """The names of the coordinates, if the data had any."""
        return self.record.columns

    @property
    def notes(self) -> tuple[str, ...]:
        """A sentence for each thing that was left out, interpreted or chosen."""
        return self.record.notes

    @property
    def pairs(self) -> int:
        """How many pairs of samples were matched."""
        return self.record.pairs

    @property
    def graph(self) -> Graph:
        """The cross-matched graph: a vertex for each matched bar, and an edge for each match."""
        return self.record.graph

    @property
    def layout(self) -> Layout:
        """The sampled rows' positions in the plane, and their labels."""
        return self.places.layout

    @property
    def sweep(self) -> pd.DataFrame:
        """The leading features' prevalence at each sample size that was tried."""
        import pandas as pd

        frame = pd.DataFrame(self.record.history, columns=["sample_size", "feature", "prevalence"])
        return frame.astype({"sample_size": int, "feature": int})

    def cycle(self, k: int) -> np.ndarray:
        """Where a feature lies in the data.

        Parameters
        ----------
        k : int
            The feature's number in `features`.

        Returns
        -------
        ndarray of shape (m, degree + 1)
            Simplices, as row numbers of X; a loop's edges are in walking order. It is a short cycle
            of the feature's most central bar, born with that bar and filled in when that bar dies.
            For a network they are the names of vertices.
        """
        return by_name(self.places.cycle(self.record.check_feature(k)), self.record, self.places)

    def angles(
        self,
        k: int,
        points: Any = None,
        scale: str = "length",
        start: Any = None,
        towards: Any = None,
    ) -> pd.DataFrame:
        """Where each row lies along a loop. It warns if the loop is not real.

        Parameters
        ----------
        k : int
            The loop's number in `features`.
        points : array-like, DataFrame or AnnData, optional
            New points to place, in place of the data's own rows. Named columns are matched by name.
        scale : {"length", "rows"}
            Equal angles hold equal lengths of the loop, or equal shares of the rows.
        start, towards : optional
            The rows whose mean angle is 0, and rows that lie in the first half of the turn. Each is
            a label's value, `{label: value}`, a mask, or rows' names or numbers.

        Returns
        -------
        DataFrame
            The `angle` in [0, 2π) and its standard error, `spread`, under the rows' own index.
        """
        from cmpi_widget.meaning.angles import asked_for

        return asked_for(self.record, k, scale, start, towards).table(points)

    def laps(self, k: int, *, start: Any = None) -> pd.DataFrame:
        """The completed turns round a loop, for rows in time order.

        Parameters
        ----------
        k : int
            The loop's number in `features`.
        start : optional
            Rows that mark the starting line, as in `angles`. By default it is at a rhythm's crest,
            or else at the first row.

        Returns
        -------
        DataFrame
            A row per lap: its `start`, as a value of the data's index; its `length` in rows; its
            `duration`, if the index holds times; the number of its first `row`; and its
            `direction`, 1 if the angle rises and -1 if it falls.
        """
        from cmpi_widget.meaning.angles import asked_for
        from cmpi_widget.meaning.laps import laps

        return laps(asked_for(self.record, k, "length", start, None), start is not None)

    def drivers(
        self,
        k: int,
        data: Any = None,
        *,
        scale: str = "length",
        start: Any = None,
        towards: Any = None,
    ) -> pd.DataFrame:
        """The columns and labels that change round a loop, strongest first.

        Parameters
        ----------
        k : int
            The loop's number in `features`.
        data : array-like, DataFrame, AnnData or path, optional
            Other columns for the same rows, which are matched by name if they have names. The
            default is the analysed columns or, for an AnnData's embedding, its genes.
        scale, start, towards : optional
            As in `angles`.

        Returns
        -------
        DataFrame
            By name: `strength`, the share of the variance that the angle explains; `peak`, the
            angle of the highest mean; `amplitude`, half the range of the means; and `kind`, which
            is "column" or "label". Raw counts are first scaled for depth and logged.
        """
        from cmpi_widget.meaning.angles import asked_for
        from cmpi_widget.meaning.drivers import course

        return course(asked_for(self.record, k, scale, start, towards), data).drivers()

    def profile(
        self,
        k: int,
        columns: Any,
        data: Any = None,
        *,
        bins: int = 24,
        scale: str = "length",
        start: Any = None,
        towards: Any = None,
    ) -> pd.DataFrame:
        """The means of some columns or labels round a loop.

        Parameters
        ----------
        k : int
            The loop's number in `features`.
        columns : name or list of names
            As in the index of `drivers`.
        data : optional
            As in `drivers`.
        bins : int
            Into how many equal sectors the turn is cut.
        scale, start, towards : optional
            As in `angles`.

        Returns
        -------
        DataFrame
            A row for each sector, indexed by its middle angle, and NaN if it holds no row. A label
            of categories gives a column "label: value" for each value, with its share of the rows.
        """
        from cmpi_widget.meaning.angles import asked_for
        from cmpi_widget.meaning.drivers import course

        return course(asked_for(self.record, k, scale, start, towards), data, bins).profile(columns)

    def annotate(
        self,
        target: Any,
        k: int | None = None,
        *,
        scale: str = "length",
        start: Any = None,
        towards: Any = None,
    ) -> Any:
        """Write the real loops into an AnnData or a DataFrame, in place.

        For loop 0, the frame or `obs` gets `cmpi_angle_0` and `cmpi_spread_0`. An AnnData also gets
        `cmpi_strength_0`, `cmpi_peak_0` and `cmpi_amplitude_0` in `var`, the loop's plane in
        `obsm["X_cmpi_0"]`, and the answer, options, features and labels' ranking in `uns["cmpi"]`.

        Parameters
        ----------
        target : AnnData or DataFrame
            Its rows are matched by name if they have names. Those that were not analysed get NaN.
        k : int, optional
            One loop to write, in place of all the real ones.
        scale, start, towards : optional
            As in `angles`.

        Returns
        -------
        AnnData or DataFrame
            `target` itself.
        """
        from cmpi_widget.meaning.angles import asked_for, real_loops
        from cmpi_widget.meaning.annotate import annotate

        loops = real_loops(self.record) if k is None else [k]
        annotate(target, [asked_for(self.record, j, scale, start, towards) for j in loops])
        return target

    def test(
        self,
        null: str | Callable[..., Any] = "auto",
        *,
        resamples: int = 99,
        order: str = "auto",
        n_jobs: int = -1,
        executor: Any = None,
        progress: bool | str = "auto",
    ) -> Significance:
        """P-values for the leading features, and for "there is any". `save` keeps the latest test.

        Parameters
        ----------
        null : "auto", "shuffle", "shift", "gaussian", "surrogate" or callable
            "auto" is "no such feature, whatever other structure there is". The others compare with
            copies of the data: each column shuffled, each shifted in time, a Gaussian of the same
            covariance, surrogate series, or what a function `null(X, rng)` returns.
        resamples : int
            The most copies that are analysed. The least p-value is 1 / (resamples + 1).
        order : "auto", "time" or "none"
            For the default null: whether the rows are in time order, and so count in blocks.
        n_jobs, executor, progress
            As in `cmpi`.

        Returns
        -------
        Significance
            Its `p_value`, `p_values`, `statement` and `plot()`.
        """
        from cmpi_widget.inference.testing import testing_steps

        steps = testing_steps(self.record, null, resamples, order, n_jobs=n_jobs, executor=executor)
        self.record = replace(self.record, test=(outcome := finish(steps, progress)))
        return Significance(outcome)

    @property
    def significance(self) -> Significance | None:
        """What `test` last gave, also in a result from a file."""
        return None if self.record.test is None else Significance(self.record.test)

    def intervals(
        self,
        level: float = 0.95,
        *,
        order: str = "auto",
        n_jobs: int = -1,
        executor: Any = None,
        progress: bool | str = "auto",
    ) -> pd.DataFrame:
        """Confidence intervals for what far more rows would show at this sample size.

        Parameters
        ----------
        level : float
            The share of data sets for which an interval should hold the true value.
        order : "auto", "time" or "none"
            Whether the rows are in time order, and so are resampled in blocks.
        n_jobs, executor, progress
            As in `cmpi`.

        Returns
        -------
        DataFrame
            By leading feature: `prevalence`, `birth` and `death`, each with its `_low` and `_high`.
            Those of birth and death are NaN for a feature that most resamples lack.
        """
        from cmpi_widget.inference.bootstrap import interval_steps

        steps = interval_steps(self.record, level, order, n_jobs=n_jobs, executor=executor)
        return finish(steps, progress)

    def plot(self) -> Figure:
        """A matplotlib figure of the image, the cloud, the samples' diagrams and the ranking."""
        from cmpi_widget.figures.summary import plot_result

        return plot_result(self.record, self.places)

    def save(self, path: str | os.PathLike, labels: str | Sequence[str] = ()) -> None:
        """Write a `.cmpi` file for `cw.load`. It holds the sampled rows' positions in the plane.

        Parameters
        ----------
        path : str or path
            An earlier file is replaced whole or not at all, and keeps its permissions.
        labels : str or list of str, optional
            The label columns to keep for the sampled rows. By default the file holds none.
        """
        from cmpi_widget.results.storage import write

        write(self.record, self.places, path, labels)

    def __reduce__(self) -> tuple[Any, ...]:
        record = self.record
        if record.filtration is not None and record.filtration.cloud.on_disk:
            record = replace(record, filtration=None)  # an open file cannot travel
        return Result, (record, self.places.of(record))

    def __repr__(self) -> str:
        leading = self.features.head(self.betti + 3)
        table = leading.to_string(float_format="{:.3g}".format) if len(leading) else ""
        return "\n".join([self.answer, *self.description, table]).strip()

    def _repr_html_(self) -> str:
        from html import escape

        from cmpi_widget.figures.tables import table_html

        table = table_html(self.features.head(self.betti + 3)) if len(self.features) else ""
        description = escape(" ".join(self.description))
        # The classes keep MathJax from typesetting a column name between dollar signs.
        start = '<p class="tex2jax_ignore mathjax_ignore">'
        return f"{start}<b>{escape(self.answer)}</b><br>{description}</p>{table}"

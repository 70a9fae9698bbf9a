"""What a run found, as plain data. Lengths are edge lengths in the data's own units."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cmpi_widget.checks import whole_number
from cmpi_widget.core.filtration import Filtration, RowRadii
from cmpi_widget.core.graph import Graph
from cmpi_widget.core.sampled import Sampled
from cmpi_widget.geometry.digest import require_unchanged
from cmpi_widget.homology.degrees import in_degree

Extent = tuple[float, float, float, float]  # first and last birth, lowest and highest persistence
KINDS = ("real", "bridged", "excursion", "noise")


@dataclass(frozen=True)
class Verdict:
    significant: tuple[int, ...] = ()  # feature numbers
    conclusive: bool = False
    advice: str = ""  # what would help, if it is not conclusive
    remarks: str = ""  # what stands out but does not count
    scores: tuple[float, ...] = ()  # by feature; a file of version 1 has none
    # By bridged feature, the edges across empty space that close it, as pairs of rows.
    gaps: dict[int, list[list[int]]] = field(default_factory=dict)
    # By excursion, the first and last row of the stretch of path that makes it.
    excursions: dict[int, list[int]] = field(default_factory=dict)
    limits: str = ""  # what could have been missed, if nothing stood out

    def kinds(self, n_features: int) -> np.ndarray:
        kinds = np.full(n_features, "noise", object)
        named = list(self.significant), list(self.gaps), list(self.excursions)
        for kind, own in zip(KINDS, named, strict=False):
            kinds[own] = kind
        return kinds


@dataclass(frozen=True)
class Outcome:
    """What a test of a record gave."""

    statement: str
    p_values: dict[int, float]  # by leading feature
    # The default test, by feature: the rows or blocks that favour its thinnest place, and its hole.
    tallies: dict[int, list[int]] = field(default_factory=dict)
    # A test by resampling: the features' scores, and the best score of each copy from the null.
    observed: dict[int, float] = field(default_factory=dict)
    copies: list[float] = field(default_factory=list)

    @property
    def p_value(self) -> float:
        return min(self.p_values.values(), default=1.0)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Scored:
    """Features that were scored in samples of a cloud, by either of the paper's methods."""

    options: dict[str, Any]  # as used, in plain values: given again, they repeat the result
    # What was asked, such as "auto", for each option whose value was then filled in.
    asked: dict[str, Any] = field(default_factory=dict)
    n_rows: int
    samples: list[np.ndarray]  # row numbers of X, as drawn
    barcodes: list[np.ndarray]  # the finite bars of each sample
    table: dict[str, np.ndarray]  # a value per feature: its prevalence, birth, death and so on
    grid: tuple[float, Extent] | None = None  # a saved image's sigma and extent

    @property
    def degree(self) -> int:
        return self.options["degree"]

    @property
    def sample_size(self) -> int:
        return max(map(len, self.samples))

    @property
    def n_features(self) -> int:
        return len(self.table["support"])

    def feature_columns(self) -> dict[str, np.ndarray]:
        """The table as users see it."""
        return self.table

    def spots(self) -> tuple[np.ndarray, np.ndarray]:
        """The image's (k, 2) births and persistences, and their weights."""
        centres = np.column_stack([self.table["birth"], self.table["persistence"]])
        return centres, self.table["prevalence"]

    def check_feature(self, k: int) -> int:
        if not self.n_features:
            raise ValueError("This result has no features.")
        return whole_number("A feature's number", k, 0, self.n_features - 1)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Record(Scored):
    """A cross-match. The engine leaves its verdict and history blank."""

    columns: list[str] | None  # the names of the coordinates, if the data had any
    notes: tuple[str, ...]  # what the reader left out or interpreted
    pairs: int  # how many pairs of samples were matched
    graph: Graph
    verdict: Verdict = Verdict()
    test: Outcome | None = None  # the latest that the user ran
    named_vertices: bool = False  # whether the rows are a network's, and have names
    # By rare loop, its share of the rows. Its part's samples follow the n_samples of the whole.
    rare: dict[int, float] = field(default_factory=dict)
    # Rows (sample size, feature, prevalence), if the sample size was chosen by a search.
    history: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    # A record from a file has the sampled rows' weights, and the rest only with its data.
    radii: RowRadii | None = None
    sampled: Sampled | None = None
    filtration: Filtration | None = None  # of the user's own array, which may change
    digest: str | None = None  # of that array's values, once the record is in the user's hands
    summaries: dict[int, Any] = field(default_factory=dict)

    @property
    def betti(self) -> int:
        """How many features are real, with the cluster that never dies."""
        return len(self.verdict.significant) + (self.degree == 0)

    def feature_columns(self) -> dict[str, np.ndarray]:
        kinds = self.verdict.kinds(self.n_features)
        scores = np.array(self.verdict.scores or [np.nan] * self.n_features)
        return {**self.table, "significant": kinds == "real", "score": scores, "kind": kinds}

    def cycle_of(self, vertex: int) -> np.ndarray:
        """A short cycle of one bar of the graph, as (m, degree + 1) rows."""
        sample, bar = self.graph.sample[vertex], self.graph.bar[[vertex]]
        values = self.own("A cycle").square(sample)
        [cycle] = in_degree(self.degree).representatives(values, self.summaries[sample], bar)
        return np.unique(self.samples[sample])[cycle]

    def own(self, needed_for: str) -> Sampled:
        """The record's copy of its sampled rows."""
        if self.sampled is None:
            raise _without_data(needed_for)
        return self.sampled

    def data(self, needed_for: str) -> Filtration:
        """All the rows. Ask once for each task, since this checks that they are unchanged."""
        if self.filtration is None:
            raise _without_data(needed_for)
        if self.digest is not None:
            require_unchanged(self.filtration.cloud, self.digest, needed_for)
        return self.filtration


def _without_data(needed_for: str) -> ValueError:
    return ValueError(f"{needed_for} needs the data again: use cw.load(path, data=X).")

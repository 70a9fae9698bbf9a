"""The result of an analysis."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget.core.filtration import Filtration, RowRadii
from cmpi_widget.core.graph import Graph
from cmpi_widget.core.image import Image
from cmpi_widget.core.layout import Layout, lay_out
from cmpi_widget.core.options import whole_number
from cmpi_widget.core.verdict import Verdict
from cmpi_widget.homology.degrees import in_degree
from cmpi_widget.inputs.cloud import name_list
from cmpi_widget.inputs.metrics import Space

if TYPE_CHECKING:
    import pandas as pd

_NOUNS = ("cluster", "loop", "void")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """What `cmpi` found. Lengths are edge lengths (diameters) in the data's own units."""

    options: dict[str, Any]  # in plain values; as asked for, but a search may have set pca
    n_rows: int
    columns: list[str] | None  # the names of the coordinates, if the data had any
    notes: tuple[str, ...]  # what the reader left out or interpreted
    samples: list[np.ndarray]  # row numbers of X, as drawn
    barcodes: list[np.ndarray]  # the finite bars of each sample
    pairs: int  # how many pairs of samples were matched
    graph: Graph
    verdict: Verdict = field(default_factory=Verdict)
    # Rows (sample size, feature, prevalence), if the sample size was chosen by a search.
    history: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    # The data, and what was derived from it. A loaded result may have only the latter.
    filtration: Filtration | None = None
    summaries: dict[int, Any] = field(default_factory=dict)
    known_cycles: dict[int, np.ndarray] = field(default_factory=dict)
    known_layout: Layout | None = None
    known_radii: RowRadii | None = None
    known_image: Image | None = None

    @property
    def degree(self) -> int:
        return self.options["degree"]

    @property
    def sample_size(self) -> int:
        return max(map(len, self.samples))

    @property
    def space(self) -> Space | None:
        return None if self.filtration is None else self.filtration.space

    @property
    def betti(self) -> int:
        """How many features are real. In degree 0 that includes the cluster that never dies."""
        return len(self.verdict.significant) + (self.degree == 0)

    @property
    def conclusive(self) -> bool:
        """Whether the data can tell. If not, `betti` is the best count and `answer` has advice."""
        return self.verdict.conclusive

    @property
    def answer(self) -> str:
        count = f"{self.betti or 'no'} {_NOUNS[self.degree]}{'' if self.betti == 1 else 's'}"
        if self.conclusive and not self.betti:
            return f"No {_NOUNS[self.degree]} stands out from the noise."
        if self.conclusive:
            return f"The data has {count}."
        return (
            f"The data probably has {count}, but that is not certain. {self.verdict.advice}".strip()
        )

    @cached_property
    def table(self) -> dict[str, np.ndarray]:
        """The numeric columns of `features`, without pandas."""
        return self.graph.feature_columns(self.pairs)

    @cached_property
    def features(self) -> pd.DataFrame:
        """A row for each cluster, by falling prevalence."""
        import pandas as pd

        significant = np.zeros(len(self.table["support"]), bool)
        significant[list(self.verdict.significant)] = True
        return pd.DataFrame({**self.table, "significant": significant})

    @property
    def sweep(self) -> pd.DataFrame:
        """The leading features' prevalence at each sample size that was tried."""
        import pandas as pd

        frame = pd.DataFrame(self.history, columns=["sample_size", "feature", "prevalence"])
        return frame.astype({"sample_size": int, "feature": int})

    @cached_property
    def image(self) -> Image:
        """The cross-matched prevalence image (Definition 3.5)."""
        spots = np.column_stack([self.table["birth"], self.table["persistence"]])
        sigma, resolution = self.options["sigma"], self.options["resolution"]
        return self.known_image or Image.of(spots, self.table["prevalence"], sigma, resolution)

    @cached_property
    def layout(self) -> Layout:
        """The sampled rows' positions in the plane, and their labels."""
        rows = np.unique(np.concatenate(self.samples))
        return self.known_layout or lay_out(self.data("A layout").space, rows)

    def data(self, needed_for: str) -> Filtration:
        if self.filtration is None:
            raise ValueError(f"{needed_for} needs the data again: use cw.load(path, data=X).")
        return self.filtration

    def check_feature(self, k: int) -> int:
        count = len(self.table["support"])
        if not count:
            raise ValueError("This result has no features.")
        return whole_number("A feature's number", k, 0, count - 1)

    def cycle(self, k: int) -> np.ndarray:
        """Feature k in the data: an (m, degree + 1) array of simplices, as row numbers of X.

        It is a short cycle of the cluster's most central bar, born with that bar, and it becomes a
        boundary when that bar dies. A loop's edges are in walking order.
        """
        return self.cycles([self.check_feature(k)])[0].copy()

    def cycles(self, features: Iterable[int]) -> list[np.ndarray]:
        """The cycles of many features, for one sweep per sample."""
        features, graph = list(features), self.graph
        wanted = np.array([k for k in features if k not in self.known_cycles], int)
        central = graph.centres()[wanted]
        for i in np.unique(graph.sample[central]):
            own, rows = graph.sample[central] == i, np.unique(self.samples[i])
            found = in_degree(self.degree).representatives(
                self.data("A cycle").square(rows), self.summaries[i], graph.bar[central[own]]
            )
            self.known_cycles.update(zip(wanted[own].tolist(), map(rows.take, found), strict=True))
        return [self.known_cycles[k] for k in features]

    def angles(self, k: int, points: Any = None) -> pd.DataFrame:
        """A circular coordinate along loop k, and its spread, for X's rows or for new points."""
        from cmpi_widget.core.angles import circular_coordinates

        return circular_coordinates(self, k, points)

    def plot(self) -> Any:
        """A matplotlib figure of the result."""
        from cmpi_widget.figures.summary import plot_result

        return plot_result(self)

    def save(self, path: str | os.PathLike) -> None:
        """Write a `.cmpi` file for `cw.load`. It holds the sampled rows' positions and labels."""
        from cmpi_widget.core.storage import save

        save(self, path)

    @property
    def description(self) -> list[str]:
        """Sentences on what was analysed, and on what the reader left out."""
        sampled = f"{len(self.samples)} samples of {self.sample_size} from {self.n_rows:,} rows."
        named = self.columns if self.options["metric"] != "precomputed" else None
        return [sampled, *([f"Coordinates: {name_list(named)}."] if named else []), *self.notes]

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

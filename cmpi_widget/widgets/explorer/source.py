"""What an Explorer looks at: data that is read and checked only when a background job asks."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cmpi_widget.analysis.pipeline import Analysis
from cmpi_widget.core.options import Options
from cmpi_widget.files.intake import as_cloud, as_data
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.digest import values_digest
from cmpi_widget.results.result import Result

_MOST_PARTS = 2000  # of a folder, which is looked at on every gesture


@dataclass(eq=False)
class Source:
    """`load` gives anything that `cmpi` takes, or a result. `code` is Python for the same.

    `path` is the file that `load` reads, if any.
    """

    load: Callable[[], Any]
    code: str = "X"
    labels: Any = None
    embedding: Any = None
    path: Path | None = None
    # Filled in by `prepare`, after which labels and embedding are checked as well.
    analysis: Analysis | None = None
    result: Result | None = None
    n_rows: int = 0
    asked_label: str | None = None  # the first of the labels that the user passed
    _stamp: tuple | None = field(default=None, init=False)
    _digest: str = field(default="", init=False)
    _metric: str | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self._given = self.labels, self.embedding

    @property
    def outdated(self) -> bool:
        """Whether the file or array has changed since it was read. A file that is gone has not."""
        if self.path is not None:
            return self._stamp is not None and _stamp(self.path) not in (self._stamp, ())
        return self.analysis is not None and not self.holds(self.analysis.cloud)

    def holds(self, data: Any) -> bool:
        """Whether `data` has the values that were read."""
        try:
            cloud = data if isinstance(data, Cloud) else as_data(data, self._metric)
            return values_digest(cloud) == self._digest
        except (ValueError, TypeError, OSError):
            return False

    def unchanged(self, needed_for: str) -> Cloud:
        """The cloud, for a task that reads from it again."""
        assert self.analysis is not None
        if not self.holds(self.analysis.cloud):
            raise ValueError(
                f"{needed_for} needs the data, which has changed since it was opened. "
                "Open it again."
            )
        return self.analysis.cloud

    def again(self) -> "Source":
        """The same source, unread."""
        return Source(self.load, self.code, *self._given, self.path)

    def prepare(self, options: Options) -> None:
        """Read and check the data, unless that has been done."""
        if self.n_rows:
            return
        self._stamp = None if self.path is None else _stamp(self.path)
        data = self.load()
        if isinstance(data, Result):
            self.result, n_rows = data, data.n_rows
            cloud = None if data.record.filtration is None else data.record.filtration.cloud
        else:
            cloud = as_data(data, options.metric)
            if options.metric == "precomputed" and not cloud.network:
                cloud = as_cloud(cloud, precomputed=True)
            self._metric = "shortest_path" if cloud.network else None
            n_rows = len(cloud)
        self.analysis = None if cloud is None else Analysis(cloud)
        if cloud is not None:
            self._digest = (self.result and self.result.record.digest) or values_digest(cloud)
        if self.embedding is not None:
            self.embedding = _checked_embedding(self.embedding, n_rows)
        own, given = None if cloud is None else cloud.labels, None
        if isinstance(self.labels, str):
            _require_label(self.labels, data.layout.labels if cloud is None else own)
            self.asked_label, self.labels = self.labels, None
        elif self.labels is not None:
            given = _checked_labels(self.labels, n_rows)
            self.asked_label = next(map(str, given), None)
        if tables := [table.reset_index(drop=True) for table in (given, own) if table is not None]:
            labels = pd.concat(tables, axis=1).rename(columns=str)
            self.labels = labels.loc[:, ~labels.columns.duplicated()]
        self.n_rows = n_rows


def _stamp(path: Path) -> tuple:
    """Something that differs once a file, or a file in a folder such as Zarr's, was written."""
    try:
        found = [each.stat() for each in (path, *islice(path.rglob("*"), _MOST_PARTS))]
    except OSError:
        return ()
    # A copy may keep the old time of modification, but not that of the last change.
    return tuple((each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in found)


def options_of(result: Result) -> dict[str, Any]:
    """The keywords that give this result again. Without its data, functions are not known."""
    options = dict(result.options)
    if options["samples"] is not None:
        options["samples"] = result.samples
    if (filtration := result.record.filtration) is not None:
        options |= {"metric": filtration.space.metric, "weights": filtration.given}
    elif options["metric"].startswith("<"):
        del options["metric"]
    return options


def _require_label(name: str, labels: pd.DataFrame | None) -> None:
    if labels is None or name not in labels:
        raise ValueError(
            f"The data has no label column {name!r}. Pass a value for each row, or set a numeric "
            "column aside with cw.read(X, labels=...)."
        )


def _checked_labels(labels: Any, n_rows: int) -> pd.DataFrame:
    if not isinstance(labels, dict) and np.ndim(labels) < 2:
        name = getattr(labels, "name", None) or "label"
        labels = {name: labels if isinstance(labels, pd.Series) else np.atleast_1d(labels)}
    frame = pd.DataFrame(labels)
    if len(frame) != n_rows:
        raise ValueError(f"There are {len(frame):,} labels for {n_rows:,} rows. Give one per row.")
    return frame


def _checked_embedding(embedding: Any, n_rows: int) -> np.ndarray:
    positions = np.asarray(embedding)
    if positions.ndim != 2 or len(positions) != n_rows or positions.shape[1] < 2:
        raise ValueError(
            f"The embedding has shape {positions.shape}. Give two coordinates for each of the "
            f"{n_rows:,} rows."
        )
    return np.array(positions[:, :2], dtype=float)

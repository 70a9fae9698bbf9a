"""What an Explorer looks at: data that is read and checked only when a background job asks."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from cmpi_widget.analysis.pipeline import Analysis
from cmpi_widget.core.options import Options
from cmpi_widget.files.annotated import is_anndata
from cmpi_widget.files.choices import Choices
from cmpi_widget.files.forms import is_table
from cmpi_widget.files.intake import as_cloud, as_data
from cmpi_widget.files.preview import Preview, preview
from cmpi_widget.files.read import read
from cmpi_widget.geometry.cloud import Cloud, is_on_disk
from cmpi_widget.geometry.digest import digest, values_digest
from cmpi_widget.results import calls
from cmpi_widget.results.result import Result
from cmpi_widget.widgets.explorer.code import placeholder
from cmpi_widget.workers import Progress

_MOST_PARTS = 2000  # of a folder, which is looked at on every gesture


@dataclass(eq=False)
class Source:
    """`load` gives anything that `cmpi` takes, or a result. `code` is Python for the same.

    `path` is the file that `load` names, if any. `reading` holds options of `read`.
    """

    load: Callable[[], Any]
    code: str = "X"
    labels: Any = None
    embedding: Any = None
    path: Path | None = None
    reading: dict[str, Any] = field(default_factory=dict)
    asked_label: str | None = None  # to colour by: the last one used, or the first one passed
    # Filled in by `prepare`, after which labels and embedding are checked as well.
    preview: Preview | None = field(default=None, init=False)
    analysis: Analysis | None = field(default=None, init=False)
    result: Result | None = field(default=None, init=False)
    n_rows: int = field(default=0, init=False)
    _stamp: tuple | None = field(default=None, init=False)
    changed_early: bool = field(default=False, init=False)  # between opening and reading
    _as_opened: str = field(default="", init=False)
    digest: str = field(default="", init=False)  # of the values that were read
    _metric: str | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self._given = {"labels": self.labels, "embedding": self.embedding}

    @classmethod
    def of(cls, data: Any, labels: Any = None, embedding: Any = None, **reading: Any) -> Source:
        """The source of a path, or of data in memory."""
        checked = Choices(**reading)  # which also makes lists of single names
        reading = {name: getattr(checked, name) for name in reading}
        if not isinstance(data, str | os.PathLike):
            source = cls(lambda: data, placeholder("X"), labels, embedding, None, reading)
            source._as_opened = _numbers_digest(data)  # the next cell may run before it is read
            return source
        path = Path(data).expanduser().absolute()  # the working folder may change
        return cls(lambda: _found(path), repr(os.fspath(data)), labels, embedding, path, reading)

    @property
    def is_saved_result(self) -> bool:
        return self.path is not None and self.path.suffix.lower() == ".cmpi"

    @property
    def outdated(self) -> bool:
        """Whether the file or array has changed since it was read. A file that is gone has not."""
        if self.path is not None:
            return self._stamp is not None and _stamp(self.path) not in (self._stamp, ())
        return self.analysis is not None and values_digest(self.analysis.cloud) != self.digest

    def holds(self, data: Any) -> bool:
        """Whether `data`, read in the same way, has the values that were read."""
        try:
            cloud = as_data(read(data, **self.reading) if self.reading else data, self._metric)
            return values_digest(cloud) == self.digest
        except ValueError, TypeError, OSError:
            return False

    def unchanged(self, needed_for: str) -> Cloud:
        """The cloud, for a task that reads from it again."""
        assert self.analysis is not None
        if values_digest(self.analysis.cloud) != self.digest:
            raise ValueError(
                f"{needed_for} needs the data, which has changed since it was opened. "
                "Open it again."
            )
        return self.analysis.cloud

    def guarded(self, needed_for: str, steps: Iterable[Progress]) -> Iterator[Progress]:
        """The steps of a lazy task, which gives no result if the data changes before it ends."""
        self.unchanged(needed_for)
        for step in steps:
            if step.finished:
                self.unchanged(needed_for)
            yield step

    def again(self, reading: dict[str, Any] | None = None) -> Source:
        """The same source, unread, and with other options of `read` if they are given."""
        return replace(self, reading=self.reading if reading is None else reading, **self._given)

    def read_code(self, data: str) -> str:
        """Python that reads the expression `data` as it was read here."""
        plain = {name: _plain(value) for name, value in self.reading.items()}
        given = "".join(f", {name}={value!r}" for name, value in plain.items())
        return f"cw.read({data}{given})" if given else data

    def prepare(self, options: Options) -> None:
        """Read and check the data, unless that has been done."""
        if self.n_rows:
            return
        self._stamp = None if self.path is None else _stamp(self.path)
        self.preview = None
        data: Any = calls.load(self.load()) if self.is_saved_result else self.load()
        if isinstance(data, Result):
            if self.reading:
                raise ValueError(f"A saved result takes no {next(iter(self.reading))} option.")
            self.result, n_rows = data, data.n_rows
            cloud = None if data.record.filtration is None else data.record.filtration.cloud
        else:
            edges = options.metric == "shortest_path"
            if edges and (self.path or self.reading) and "distances" not in self.reading:
                self.reading = {"network": True} | self.reading
            if options.metric == "precomputed" and self.path and "network" not in self.reading:
                self.reading = {"distances": True} | self.reading
            if self.path or self.reading or ((is_table(data) or is_anndata(data)) and not edges):
                data = self._read(data)
            cloud = as_data(data, options.metric)
            if options.metric == "precomputed" and not cloud.network:
                cloud = as_cloud(cloud, precomputed=True)
            self._metric = "shortest_path" if cloud.network else None
            n_rows = len(cloud)
        self.analysis = None if cloud is None else Analysis(cloud)
        if cloud is not None:
            self.digest = (self.result and self.result.record.digest) or values_digest(cloud)
        if self._as_opened:
            self.changed_early = _numbers_digest(self.load()) != self._as_opened
        if self.embedding is not None:
            self.embedding = _checked_embedding(self.embedding, n_rows)
        own, given = None if cloud is None else cloud.labels, None
        if isinstance(self.labels, str):
            _require_label(self.labels, data.layout.labels if cloud is None else own)
            self._colour_by(self.labels)
        elif self.labels is not None:
            given = _checked_labels(self.labels, n_rows)
            self.asked_label = self.asked_label or next(map(str, given), None)
        if tables := [table.reset_index(drop=True) for table in (given, own) if table is not None]:
            labels = pd.concat(tables, axis=1).rename(columns=str)
            self.labels = labels.loc[:, ~labels.columns.duplicated()]
        self.n_rows = n_rows

    def _read(self, data: Any) -> Cloud:
        """The cloud, after setting aside the columns that `labels` names, as `read` would."""
        found = preview(data, **self.reading)
        named = [self.labels] if isinstance(self.labels, str) else self.labels
        if isinstance(named, list | tuple) and named and all(_is_in(n, found.names) for n in named):
            self._colour_by(named[0])
            roles = dict(zip(found.names, found.roles, strict=False))
            if any(roles.get(name) != "label" for name in named):
                self.reading = self.reading | {"labels": list(named)}
                return self._read(data)
        self.preview = found
        if found.cloud is None and len(found.keys) > 1 and not found.choices.get("key"):
            raise ValueError("The file holds several arrays. Choose one below.")
        if found.cloud is None:
            raise ValueError(found.error)
        return found.cloud

    def _colour_by(self, name: str) -> None:
        self.asked_label = name
        self.labels = self._given["labels"] = None


def _numbers_digest(data: Any) -> str:
    """Of the numbers in an array, frame or AnnData in memory, which need not be valid data."""
    if is_anndata(data) and not getattr(data, "isbacked", True):
        data = data.X
    elif isinstance(data, pd.DataFrame):
        data = data.select_dtypes("number").to_numpy().T
    if is_on_disk(data):
        return ""
    if issparse(data) and data.format in ("csr", "csc"):
        return values_digest(Cloud(data))
    if not isinstance(data, np.ndarray) or data.dtype.kind not in "biuf":
        return ""
    return digest([np.atleast_1d(data)])


def _plain(value: Any) -> Any:
    """Without numpy's scalars, whose `repr` needs numpy."""
    if isinstance(value, list):
        return list(map(_plain, value))
    return value.item() if isinstance(value, np.generic) else value


def _is_in(name: Any, names: list) -> bool:
    return isinstance(name, str) and name in names


def _found(path: Path) -> Path:
    """The path, or an error in plain words."""
    if not path.parent.is_dir():
        raise ValueError(f"There is no folder {path.parent}.")
    if not path.exists():
        similar = get_close_matches(path.name, os.listdir(path.parent), n=1)
        hint = "".join(f" Did you mean {name!r}?" for name in similar)
        raise ValueError(f"There is no file {path.name!r} in {path.parent}.{hint}")
    if not os.access(path, os.R_OK):
        raise ValueError(f"You have no permission to read {path}.")
    return path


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
        options |= {"weights": filtration.given}
        options |= {} if filtration.cloud.network else {"metric": filtration.space.metric}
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

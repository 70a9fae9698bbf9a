"""The options of `read`: what the user has chosen, and what the reader then decides."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cmpi_widget.checks import name_list

READ_OPTIONS = (
    *("key", "columns", "labels", "ignore", "transpose"),
    *("header", "decimal", "encoding", "missing", "distances", "network"),
)
Shapes = Mapping[str, tuple[int, ...]]


class SeveralArrays(ValueError):
    """The file holds more than one candidate. `keys` gives the shape of each."""

    def __init__(self, keys: Shapes) -> None:
        super().__init__(keys)
        self.keys, self.listing = dict(keys), f"several arrays: {_listed(keys)}"

    def __str__(self) -> str:
        return (
            f"The file holds {self.listing}. Choose one with the key option, "
            f"as in read(path, key={next(iter(self.keys))!r})."
        )


def _listed(shapes: Shapes) -> str:
    sizes = {key: "×".join(map(str, shape)) for key, shape in shapes.items()}
    return name_list(
        [f"{key!r} ({size})" if size else repr(key) for key, size in sizes.items()], 40
    )


@dataclass
class Choices:
    """Each step of reading replaces a None by its decision, so a refusal leaves them to be seen."""

    key: str | None = None
    columns: Any = None
    labels: Any = ()
    ignore: Any = ()
    transpose: bool | None = None
    header: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    missing: str = "refuse"
    distances: bool | None = None
    network: bool | None = None
    keys: dict[str, tuple[int, ...]] = field(default_factory=dict, init=False)  # the candidates
    table: Any = field(default=None, init=False)  # the Table that was found
    untouched: Any = field(default=None, init=False)  # the cloud, before columns were chosen

    def __post_init__(self) -> None:
        allowed = {
            "decimal": (".", ",", None),
            "missing": ("refuse", "drop"),
            "distances": (True, False, None),
            "network": (True, False, None),
        }
        for name, values in allowed.items():
            if (value := getattr(self, name)) not in values:
                raise ValueError(f"{name} must be {values[0]!r} or {values[1]!r}, not {value!r}.")
        for name in ("columns", "labels", "ignore"):
            if (names := getattr(self, name)) is not None or name != "columns":
                one = isinstance(names, str | int | np.integer)
                setattr(self, name, [names] if one else [] if names is None else list(names))

    def made(self) -> dict[str, Any]:
        return {name: value for name in READ_OPTIONS if (value := getattr(self, name)) is not None}

    def choose_key(self, shapes: Shapes, default: str | None = None) -> str:
        """The key meant: the only one, or the one given, whole or by the last part of its path."""
        self.keys.update(shapes)
        if not shapes:
            raise ValueError("The file holds no array of numbers with a row per point.")
        if self.key is not None or default in shapes:
            key = str(default if self.key is None else self.key).removeprefix("/")
            ending = [name for name in shapes if name.endswith(f"/{key}")]
            if key not in shapes and not ending:
                raise ValueError(f"There is no array {key!r}. The file holds {_listed(shapes)}.")
            shapes = {name: shapes[name] for name in ([key] if key in shapes else ending)}
        if len(shapes) > 1:
            raise SeveralArrays(shapes)
        self.key = next(iter(shapes))
        return self.key

    def split(self, cloud: Any) -> tuple[list[int], list[int]]:
        """The positions of the coordinates and of new labels, among a cloud's columns."""
        names, count = cloud.columns, cloud.shape[1]
        new = [name for name in self.labels if name not in getattr(cloud.labels, "columns", ())]
        labels, ignored = (positions(each, names, count) for each in (new, self.ignore))
        wanted = range(count) if self.columns is None else positions(self.columns, names, count)
        return [j for j in wanted if j not in labels and j not in ignored], labels


def positions(wanted: Sequence[Any], names: Sequence[str] | None, count: int) -> list[int]:
    """Where the wanted columns are. A name wins over a position that is spelled the same."""
    known = {name: position for position, name in reversed(list(enumerate(names or ())))}
    found = []
    for column in wanted:
        if isinstance(column, str) and column in known:
            found.append(known[column])
        elif f"{column}[0]" in known:  # a column of vectors
            found += sorted(j for name, j in known.items() if name.startswith(f"{column}["))
        elif re.fullmatch(r"[+-]?[0-9]+", str(column)) and -count <= int(column) < count:
            found.append(int(column) % count)
        else:
            listed = f"{name_list([*known][::-1], 30)}, or " if known else ""
            raise ValueError(
                f"There is no column {column!r}. Choose from {listed}the positions 0 to "
                f"{count - 1}."
            )
    return found

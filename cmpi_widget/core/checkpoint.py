"""Finished tiles in an SQLite file, so that a killed run resumes where it stopped.

Every entry carries a digest. One that fails it is ignored, and so is computed again.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
from xxhash import xxh3_128_hexdigest

from cmpi_widget.core.crossmatch import CrossMatch
from cmpi_widget.core.options import Options
from cmpi_widget.core.tiles import Tile
from cmpi_widget.files.writing import write_whole
from cmpi_widget.geometry.digest import digest

_APPLICATION_ID, _ID_OFFSET = b"CMP1", 68
_SCHEMA = (  # a change to the entries or to the order of bars needs a table of another name
    f"begin; pragma application_id = {int.from_bytes(_APPLICATION_ID)};"
    "create table if not exists entries (key text, value blob, digest text);"
    "create index if not exists keys on entries (key); commit"
)
_REDRAWN = ("affinity", "sigma", "resolution")  # options that no tile depends on


class Checkpoint:
    """A file is refused unless a run with this data and these options has used it, or none has.

    Later runs of the same analysis may have any options, as when a control is changed.
    """

    def __init__(self, path: str, data: str, options: Options) -> None:
        self._path, self._jobs = Path(path).expanduser(), 0
        self._mend()
        self._agree("data", data, "other data")
        ours, known = _deciding(options), [json.loads(run) for run in self._values("options")]
        if known and ours not in known:
            name = next(name for name in ours if ours[name] != known[0].get(name))
            other = "other samples" if name == "samples" else f"another {name} than {ours[name]!r}"
            raise self._refusal(other)

    def begin(self, options: Options) -> None:
        self._run = json.dumps(_deciding(options))
        if self._run.encode() not in self._values("options"):
            self._add("options", self._run.encode())

    def restore(self, job: CrossMatch) -> None:
        """Give a job whose samples have their bars the tiles that were saved for it."""
        # The bars vouch for on-disk data, for a callable metric, for weights and for preparation.
        bars = digest(job.summaries[i].bars for i in range(len(job.samples)))
        self._job = f"{self._run} {digest(job.samples)} {bars}"
        self._jobs += 1
        if self._jobs == 1:
            self._agree(f"first bars of {self._run}", bars, "other data, weights or metric")
        for value in self._values(self._job):
            numbers = np.frombuffer(value, "<f8")
            pairs, counts, matches = np.split(numbers[1:], np.array([2, 3]) * int(numbers[0]))
            job.add(
                Tile(pairs.reshape(-1, 2).astype(int), counts.astype(int), matches.reshape(-1, 3))
            )

    def keep(self, tile: Tile) -> None:
        """Save a tile of the job that was last restored."""
        numbers = np.concatenate([[len(tile.pairs)], *map(np.ravel, tile)], dtype="<f8")
        self._add(self._job, numbers.tobytes())

    def _agree(self, key: str, value: str, other: str) -> None:
        if not (known := self._values(key)):
            self._add(key, value.encode())
        elif value.encode() not in known:
            raise self._refusal(other)

    def _refusal(self, other: str) -> ValueError:
        return ValueError(
            f"The checkpoint {self._path} comes from a run with {other}. Give another path, or "
            "delete the file to start afresh."
        )

    def _add(self, key: str, value: bytes) -> None:
        with self._open() as file:
            file.execute("insert into entries values (?, ?, ?)", [key, value, _seal(key, value)])

    def _values(self, key: str) -> list[bytes]:
        with self._open() as file:
            query = "select cast(value as blob), cast(digest as blob) from entries where key = ?"
            found = file.execute(query, [key]).fetchall()
        return [value for value, seal in found if value and seal == _seal(key, value).encode()]

    def _mend(self) -> None:
        """Make the table; or, if the file is ours and damaged, keep what can still be read."""
        if self._path.is_file():
            with self._path.open("rb") as file:
                start = file.read(_ID_OFFSET + 4)
            if start[_ID_OFFSET:] != _APPLICATION_ID and not _cut_short(start):
                raise ValueError(f"{self._path} cannot serve as a checkpoint: it is another file.")
        entries, sound = [], False
        with self._open() as database, suppress(sqlite3.DatabaseError, UnicodeDecodeError):
            sound = database.execute("pragma integrity_check").fetchall() == [("ok",)]
        if not sound:
            with self._open() as database, suppress(sqlite3.DatabaseError, UnicodeDecodeError):
                database.execute("pragma writable_schema = on")  # reads on past a wrong length
                for entry in database.execute("select * from entries"):
                    entries.append(entry)
            write_whole(self._path, b"")
        with self._open() as database:
            database.executescript(_SCHEMA)
            database.executemany("insert into entries values (?, ?, ?)", entries)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path)) as file, file:
                yield file
        except sqlite3.DatabaseError as error:
            raise ValueError(f"{self._path} cannot serve as a checkpoint: {error}.") from error


def _cut_short(start: bytes) -> bool:
    return len(start) < _ID_OFFSET + 4 and b"SQLite format 3".startswith(start[:15])


def _deciding(options: Options) -> dict[str, object]:
    plain = options.plain() | {"samples": digest(options.samples or ())}
    return json.loads(json.dumps({name: plain[name] for name in plain if name not in _REDRAWN}))


def _seal(key: str, value: bytes) -> str:
    return xxh3_128_hexdigest(key.encode() + value)

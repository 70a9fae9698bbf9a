"""Finished tiles in an SQLite file, so that a killed run resumes where it stopped."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

import numpy as np

from cmpi_widget.core.crossmatch import CrossMatch
from cmpi_widget.core.options import Options
from cmpi_widget.core.tiles import Tile
from cmpi_widget.geometry.cloud import Cloud

_APPLICATION_ID = 0x434D5031  # "CMP1"; a change to the tables or to the order of bars needs another
_REDRAWN = ("affinity", "sigma", "resolution")  # options that no tile depends on


class Checkpoint:
    def __init__(self, path: str | os.PathLike, cloud: Cloud, options: Options) -> None:
        self._path = os.fspath(path)
        with self._open() as file:
            if not file.execute("select 1 from sqlite_master").fetchone():
                file.executescript(
                    f"begin; pragma application_id = {_APPLICATION_ID};"
                    "create table facts (name text primary key, value text);"
                    "create table tiles (job text, pairs blob, counts blob, matches blob); commit"
                )
            if file.execute("pragma application_id").fetchone()[0] != _APPLICATION_ID:
                raise sqlite3.DatabaseError("it is another program's database")
        for name, value in options.plain().items():
            if name not in _REDRAWN:
                self._agree(name, json.dumps(value), f"another {name} than {value!r}")
        self._agree("given samples", _digest(options.samples or ()), "other samples")
        whole = () if cloud.on_disk or cloud.is_sparse else (b for _, b in cloud.chunks())
        self._agree("data", f"{cloud.shape} {_digest(whole)}", "other data")

    def restore(self, job: CrossMatch) -> None:
        """Give a job whose samples have their bars the tiles that were saved for it."""
        self._job = f"{_digest(job.samples)}, pca={job.filtration.space.pca}"
        # The bars vouch for on-disk data, for a callable metric and for weights.
        bars = _digest(job.summaries[i].bars for i in range(len(job.samples)))
        self._agree(f"bars of {self._job}", bars, "other data, weights or metric")
        with self._open() as file:
            query = "select pairs, counts, matches from tiles where job = ?"
            for pairs, counts, matches in file.execute(query, [self._job]):
                job.add(
                    Tile(
                        np.frombuffer(pairs, "<i8").reshape(-1, 2),
                        np.frombuffer(counts, "<i8"),
                        np.frombuffer(matches, "<f8").reshape(-1, 3),
                    )
                )

    def keep(self, tile: Tile) -> None:
        """Save a tile of the job that was last restored."""
        kinds = ("<i8", "<i8", "<f8")
        blobs = [array.astype(kind).tobytes() for array, kind in zip(tile, kinds, strict=True)]
        with self._open() as file:
            file.execute("insert into tiles values (?, ?, ?, ?)", [self._job, *blobs])

    def _agree(self, name: str, value: str, other: str) -> None:
        with self._open() as file:
            file.execute("insert or ignore into facts values (?, ?)", [name, value])
            if file.execute("select value from facts where name = ?", [name]).fetchone() != (
                value,
            ):
                raise ValueError(
                    f"The checkpoint {self._path} comes from a run with {other}. Give another "
                    "path, or delete the file to start afresh."
                )

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path)) as file, file:
                yield file
        except sqlite3.DatabaseError as error:
            raise ValueError(f"{self._path} cannot serve as a checkpoint: {error}.") from error


def _digest(arrays: Iterable[np.ndarray]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(repr(array.shape).encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()

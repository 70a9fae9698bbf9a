"""Reading files, checking arrays and taking rows from disk, beside the usual way to do each."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from scipy.spatial.distance import is_valid_dm, pdist, squareform
from sklearn.utils import check_array

from benchmarks.harness import Row, seconds
from cmpi_widget import read
from cmpi_widget.files.intake import as_cloud


def rows(rng: np.random.Generator) -> Iterator[Row]:
    threads = pa.cpu_count()
    pa.set_cpu_count(1)  # as many as pandas uses
    try:
        with tempfile.TemporaryDirectory() as folder:
            yield from files(rng, Path(folder))
            yield from stores(rng, Path(folder))
    finally:
        pa.set_cpu_count(threads)
    yield from checks(rng)


def files(rng: np.random.Generator, folder: Path) -> Iterator[Row]:
    path = folder / "points.csv"
    for count, width, digits in [
        (1000, 10, 6),
        (10_000, 50, 6),
        (2000, 2000, 6),
        (205_000, 50, 17),
    ]:
        points = rng.normal(size=(count, width)).round(digits)
        csv.write_csv(pa.table({f"c{j}": points[:, j] for j in range(width)}), path)
        work = f"read a {count:,}×{width} CSV of {path.stat().st_size / 1e6:.3g} MB"
        peer = seconds(partial(csv.read_csv, path))
        yield Row(work, seconds(partial(read, path)), peer, "pyarrow.csv.read_csv")

    frame = pd.DataFrame(rng.normal(size=(5000, 20))).add_prefix("c")
    frame.to_excel(path := folder / "points.xlsx", index=False)
    ours, peer = (seconds(partial(reader, path)) for reader in (read, pd.read_excel))
    yield Row("read a 5,000×20 workbook", ours, peer, "pandas.read_excel", 0.5)


def stores(rng: np.random.Generator, folder: Path) -> Iterator[Row]:
    with h5py.File(folder / "points.h5", "w") as file:
        stored = file.create_dataset("X", data=rng.random((1_000_000, 64), dtype=np.float32))
        sampled = rng.integers(len(stored), size=7500)
        ours = seconds(partial(as_cloud(stored).take, sampled))
        peer = seconds(lambda: stored[np.unique(sampled)])
    yield Row("take 7,500 rows of a 1,000,000×64 HDF5 array", ours, peer, "h5py's own indexing")


def checks(rng: np.random.Generator) -> Iterator[Row]:
    points = rng.normal(size=(100_000, 50))
    ours, peer = (seconds(partial(check, points)) for check in (as_cloud, check_array))
    yield Row("check a 100,000×50 array", ours, peer, "scikit-learn's check_array")
    distances = squareform(pdist(points[:4000, :3]))
    ours = seconds(partial(as_cloud, distances, precomputed=True))
    peer = seconds(partial(is_valid_dm, distances, tol=1e-9))
    yield Row("check a 4,000×4,000 distance matrix", ours, peer, "scipy's is_valid_dm", 0.5)

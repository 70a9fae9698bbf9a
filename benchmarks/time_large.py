"""Clouds beyond memory. The memmap takes 2.6 GB of temporary disk space."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from scipy import sparse

import cmpi_widget as cw
from benchmarks.harness import Row, seconds

JOB = {"sample_size": 150, "n_samples": 50, "progress": False}


def job_seconds(X: object) -> float:
    return seconds(lambda: cw.cmpi(X, n_jobs=1, **JOB), budget=8)


def peak_private_megabytes(load: str) -> float:
    """The most that any one process holds, mapped files apart, in a run on two workers."""
    script = f"import numpy as np, scipy, cmpi_widget as cw; cw.cmpi({load}, n_jobs=2, **{JOB})"
    program, peak = psutil.Popen([sys.executable, "-c", script]), 0
    while program.poll() is None:
        with suppress(psutil.NoSuchProcess):
            for process in (program, *program.children()):
                used = process.memory_info()
                peak = max(peak, used.rss - getattr(used, "shared", 0))
        time.sleep(0.02)
    if program.returncode:
        raise subprocess.CalledProcessError(program.returncode, script)
    return peak / 1e6


def memmap_rows(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    path, step = folder / "X.npy", 100_000
    X = np.lib.format.open_memmap(path, "w+", np.float32, (10_000_000, 64))
    for start in range(0, len(X), step):
        block = 0.1 * rng.standard_normal((step, 64), np.float32)
        block[:, :2] += cw.datasets.circle(step, noise=0, seed=rng)
        X[start : start + step] = block
    X.flush()
    X = np.load(path, "r")
    small = job_seconds(np.array(X[:10_000]))
    yield Row("10,000,000×64 memmap", job_seconds(X), small, "10,000 rows", 1.5)
    peak = peak_private_megabytes(f"np.load({str(path)!r}, 'r')")
    yield Row("10,000,000×64 memmap, private memory", peak, 500, "budget", 1, "MB")


def sparse_rows(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    """Each row counts 20 draws from the columns near a point of a ring."""
    n, columns, draws = 1_000_000, 20_000, 20
    near = rng.integers(columns, size=(n, 1)) + rng.integers(2000, size=(n, draws))
    starts = np.arange(0, n * draws + 1, draws, dtype=np.int32)
    entries = np.ones(n * draws, np.float32), (near % columns).astype(np.int32).ravel(), starts
    X = sparse.csr_array(entries, shape=(n, columns))
    X.sum_duplicates()
    name = "1,000,000×20,000 sparse counts"
    yield Row(name, job_seconds(X), job_seconds(X[:10_000]), "10,000 rows")
    sparse.save_npz(folder / "X.npz", X, compressed=False)
    peak = peak_private_megabytes(f"scipy.sparse.load_npz({str(folder / 'X.npz')!r})")
    dense_sample = 150 * 50 * columns * 8 / 1e6
    yield Row(f"{name}, private memory", peak, dense_sample, "the sampled rows, dense", 1, "MB")


def rows(rng: np.random.Generator) -> Iterator[Row]:
    cw.cmpi(cw.datasets.circle(5000), n_jobs=1, **JOB)  # compiles
    with TemporaryDirectory() as folder:
        yield from memmap_rows(Path(folder), rng)
        yield from sparse_rows(Path(folder), rng)

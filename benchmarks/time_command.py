"""The whole `cmpi run` process, beside the import of a peer plus the analysis itself."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import cmpi_widget as cw
from benchmarks.harness import Row, seconds


def python_seconds(*arguments: str) -> float:
    command = partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)
    command()  # fills the caches of kernels and files
    return seconds(command, budget=10)


def rows(rng: np.random.Generator) -> Iterator[Row]:
    importing = python_seconds("-c", "import ripser")
    for count, width, target in [(300, 2, None), (10_000, 50, 2)]:
        points = cw.datasets.circle(count, dim=width, noise=0.2, seed=rng)
        with tempfile.TemporaryDirectory() as folder:
            np.savetxt(path := Path(folder, "points.csv"), points, delimiter=",")
            ours = python_seconds("-m", "cmpi_widget", "run", str(path), "--n-jobs=1")
        call = seconds(partial(cw.cmpi, points, n_jobs=1, progress=False), budget=10)
        work = f"`cmpi run` on a {count:,}×{width} CSV, whole process"
        yield Row(work, ours, importing + call, "`import ripser` plus the `cmpi` call", target)

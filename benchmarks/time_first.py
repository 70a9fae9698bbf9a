"""The first answer and its cycle after an install, as a whole process with an empty cache."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row

JOB = "import cmpi_widget as cw; cw.cmpi(cw.datasets.circle(1000, dim=50), n_jobs={}).cycle(0)"


def whole_process(script: str, **env: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", script], env=os.environ | env, check=True)
    return time.perf_counter() - start


def rows(rng: np.random.Generator) -> Iterator[Row]:
    imported = whole_process("import cmpi_widget")
    yield Row("`import cmpi_widget`, whole process", imported, 0.5, "budget", 1)
    for n_jobs, cores, goal in (-1, "all cores", 1), (1, "one core", None):
        with tempfile.TemporaryDirectory() as cache:
            first, later = (whole_process(JOB.format(n_jobs), NUMBA_CACHE_DIR=cache) for _ in "12")
        yield Row(f"The first answer and its cycle, {cores}", first, 6.5, "budget", goal)
    yield Row("The same in a later process", later, 6.5, "budget")

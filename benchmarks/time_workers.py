"""The speed-up on two CPUs, growth with the number of samples, and how soon a job stops."""

import signal
import threading
import time
from collections.abc import Iterator

import numpy as np

import cmpi_widget as cw
from benchmarks.harness import Row, seconds


def job_seconds(X: np.ndarray, n_samples: int, n_jobs: int, repeats: int = 1) -> float:
    options = {"sample_size": 150, "n_samples": n_samples, "n_jobs": n_jobs, "progress": False}
    return seconds(lambda: cw.cmpi(X, **options).image, repeats=repeats)


def seconds_to_stop(X: np.ndarray, n_jobs: int) -> float:
    threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()
    due = time.perf_counter() + 1
    try:
        job_seconds(X, 1000, n_jobs)
    except KeyboardInterrupt:
        return time.perf_counter() - due
    raise RuntimeError("The job ended before it was interrupted.")


def seconds_to_refuse(X: np.ndarray) -> float:
    start = time.perf_counter()
    try:
        cw.cmpi(X, sample_size=10_000, n_samples=5000)
    except ValueError:
        return time.perf_counter() - start
    raise RuntimeError("The job was not refused.")


def rows(rng: np.random.Generator) -> Iterator[Row]:
    X = cw.datasets.circle(100_000, dim=10, noise=0.2, seed=rng)
    job_seconds(X, 50, 2, repeats=2)  # compiles, and warms the pool
    short, long = job_seconds(X, 50, 1, repeats=3), job_seconds(X, 500, 1)
    growth = (500 * 499) / (50 * 49)
    yield Row("N=500", long, short * growth, "N=50, times the ratio of pairs", 1)
    yield Row("two workers, N=500", job_seconds(X, 500, 2), long, "one", 1 / 1.7)
    yield Row("two warm workers, N=50", job_seconds(X, 50, 2, repeats=3), short, "one")

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores Ctrl-C
    for n_jobs in (1, 2):
        yield Row(
            f"stopping after Ctrl-C, n_jobs={n_jobs}", seconds_to_stop(X, n_jobs), 1, "budget", 1
        )
    yield Row("refusing an oversized job", seconds_to_refuse(X), 1, "budget", 1)

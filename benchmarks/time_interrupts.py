"""How long after Ctrl-C a long call has returned and its work has ceased."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator

import numpy as np
import psutil
from scipy.spatial.distance import squareform

import cmpi_widget as cw
from benchmarks.harness import Row
from cmpi_widget import invariance, robust

_AFTER = 2.5  # seconds into the call


def is_working() -> bool:
    threads = (thread.name == "cmpi-kernel" for thread in threading.enumerate())
    children = psutil.Process().children()
    return any(threads) or any(child.status() == psutil.STATUS_RUNNING for child in children)


def interrupted(work: str, call: Callable[[], object]) -> Iterator[Row]:
    sent = time.perf_counter() + _AFTER
    timer = threading.Timer(_AFTER, os.kill, [os.getpid(), signal.SIGINT])
    timer.start()
    try:
        call()
        timer.cancel()  # this machine was too quick to be interrupted
    except KeyboardInterrupt:
        yield Row(f"Ctrl-C in {work}: returns", time.perf_counter() - sent, 2, "a budget", 1)
        while is_working():
            time.sleep(0.01)
        yield Row(f"Ctrl-C in {work}: idle", time.perf_counter() - sent, 2, "a budget", 1)


def rows(rng: np.random.Generator) -> Iterator[Row]:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    matrix, wide = squareform(rng.random(1500 * 1499 // 2)), rng.normal(size=(3000, 500))
    wide /= np.linalg.norm(wide, axis=1, keepdims=True)  # on a sphere, loops abound
    for degree in (1, 2):
        cw.match(wide[:60], range(40), range(20, 60), degree=degree)  # compiles
    density = robust.kde(rng.random((200, 3)), 0.1)
    calls = {
        "barcode of a random 1500×1500 matrix": lambda: cw.barcode(matrix, metric="precomputed"),
        "barcode of 3000 points of 500-D unit noise": lambda: cw.barcode(wide),
        "match on that noise": lambda: cw.match(wide, range(2000), range(1000, 3000)),
        "voids of 1500 of those points": lambda: cw.barcode(wide[:1500], degree=2),
        "cmpi in samples of 2500": lambda: cw.cmpi(
            wide, sample_size=2500, n_jobs=1, progress=False
        ),
        "Betti numbers of 1000 points in 6-D": lambda: invariance.betti_numbers(wide[:1000, :6], 9),
        "the diagram of a 128³ grid": lambda: robust.grid_barcode(density, resolution=128),
    }
    for work, call in calls.items():
        yield from interrupted(work, call)

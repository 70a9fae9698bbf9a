"""The same result wherever the pairs are computed, and whatever is killed on the way."""

import ctypes
import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import psutil
import pytest

import cmpi_widget as cw
from cmpi_widget import workers
from cmpi_widget.analysis.pipeline import Analysis
from cmpi_widget.core import cost, crossmatch, tiles
from cmpi_widget.core.options import Options
from cmpi_widget.kernels.compiled import kernel

pytestmark = pytest.mark.slow

X = cw.datasets.circle(20_000, dim=5, noise=0.2)
JOB = {"sample_size": 100, "n_samples": 24}


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    """Many tiles from little work."""
    monkeypatch.setattr(cost, "tile_side", lambda seconds: 3)
    monkeypatch.setattr(crossmatch, "_SECONDS_TO_FEED", {True: 0, False: 0})


@pytest.fixture(scope="module")
def local():
    return cw.cmpi(X, n_jobs=1, **JOB)


def assert_same(result, expected):
    assert result.features.equals(expected.features)
    assert np.array_equal(result.graph.edges, expected.graph.edges)
    assert np.array_equal(result.graph.affinity, expected.graph.affinity)
    assert np.array_equal(result.image.values, expected.image.values)


def run_and_kill(worker_id, **options):
    victim = psutil.Process(worker_id)
    for step in Analysis(X).run(Options(**JOB, **options)):
        if victim and 0.2 * step.total < step.done < 0.6 * step.total:
            victim.kill()
            victim = None
    assert victim is None
    return cw.Result(step.result())


def test_the_default_pool(local):
    assert_same(cw.cmpi(X, n_jobs=2, **JOB), local)
    [(_, worker_id)] = workers.stream(os.getpid, [()], n_jobs=2)
    assert_same(run_and_kill(worker_id, n_jobs=2), local)


def test_a_dask_cluster(local, tmp_path):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=tmp_path,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        assert workers.worker_count(executor=client) == 2
        assert_same(cw.cmpi(X, executor=client, **JOB), local)
        counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert min(counts.values()) > 0
        assert_same(run_and_kill(min(client.run(os.getpid).values()), executor=client), local)


def test_a_task_carries_only_its_tiles_samples(local):
    sizes = []

    class Measuring(ThreadPoolExecutor):
        def submit(self, call):
            sizes.append(len(pickle.dumps(call)))
            return super().submit(call)

    with Measuring(2) as executor:
        assert_same(cw.cmpi(X, executor=executor, **JOB), local)
    assert len(sizes) > 30
    assert max(sizes) < X[: 24 * 100].nbytes * 0.75


def test_many_workers_get_longer_tiles(local, monkeypatch):
    def tile_count(executor):
        with executor:
            steps = list(Analysis(X).run(Options(executor=executor, **JOB)))
        assert_same(cw.Result(steps[-1].result()), local)
        return len({step.done for step in steps})

    short = tile_count(ThreadPoolExecutor(3))
    monkeypatch.setitem(crossmatch._SECONDS_TO_FEED, False, 1)
    assert 4 * 3 <= tile_count(ThreadPoolExecutor(3)) < short


def test_cancelling_one_analysis_leaves_another(local):
    cancel = Event()
    with ThreadPoolExecutor(1) as thread:
        other = thread.submit(cw.cmpi, X, n_jobs=2, **JOB)
        with pytest.raises(workers.Cancelled):
            for step in Analysis(X).run(Options(n_jobs=2, seed=1, **JOB), cancel):
                if step.done > 30:
                    cancel.set()
        assert_same(other.result(), local)


def program(body):
    """A script, with no __main__ guard, that knows X and JOB."""
    prelude = f"""
import os, signal, cmpi_widget as cw
from cmpi_widget.core import cost, options
from cmpi_widget.analysis import pipeline as analysis
cost.tile_side = lambda seconds: 3
X, JOB = cw.datasets.circle(20_000, dim=5, noise=0.2), {JOB}
"""
    return [sys.executable, "-c", prelude + body]


@pytest.mark.skipif(os.name != "posix", reason="SIGKILL")
def test_a_killed_run_resumes(local, tmp_path):
    path = tmp_path / "run.checkpoint"
    body = f"""
for step in analysis.Analysis(X).run(options.Options(n_jobs=1, checkpoint={str(path)!r}, **JOB)):
    if step.done > 150:
        os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run(program(body), timeout=120).returncode == -signal.SIGKILL

    steps = list(Analysis(X).run(Options(n_jobs=2, checkpoint=path, **JOB)))
    assert next(step.done for step in steps if step.done) > 150
    assert_same(cw.Result(steps[-1].result()), local)
    assert_same(cw.cmpi(X, n_jobs=1, checkpoint=path, **JOB), local)

    with pytest.raises(ValueError, match="other data"):
        cw.cmpi(X[::-1], checkpoint=path, **JOB)
    for change in ({"seed": 1}, {"sample_size": 99}, {"metric": "cityblock"}, {"degree": 0}):
        with pytest.raises(ValueError, match=f"another {next(iter(change))}"):
            cw.cmpi(X, checkpoint=path, **JOB | change)


@pytest.mark.skipif(os.name != "posix", reason="process groups")
def test_ctrl_c_leaves_the_pool_usable(local):
    body = """
from cmpi_widget.core.crossmatch import CrossMatch
signal.signal(signal.SIGINT, signal.default_int_handler)
cw.cmpi(X, n_jobs=2, **JOB)
add = CrossMatch.add
def interrupt_midway(job, tile):
    add(job, tile)
    if len(job.tiles) == 10:
        CrossMatch.add = add
        os.killpg(0, signal.SIGINT)
CrossMatch.add = interrupt_midway
try:
    cw.cmpi(X, n_jobs=2, sample_size=100, n_samples=100, progress=False)
except KeyboardInterrupt:
    print(cw.cmpi(X, n_jobs=2, **JOB).features["prevalence"].sum())
"""
    ended = subprocess.run(program(body), capture_output=True, start_new_session=True, timeout=120)
    assert float(ended.stdout) == local.features["prevalence"].sum()
    assert b"Traceback" not in ended.stderr


@pytest.mark.skipif(os.name != "posix", reason="the C library's raise")
def test_an_interrupt_inside_a_kernel_is_still_an_interrupt(monkeypatch):
    send = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(("raise", ctypes.CDLL(None)))
    number = int(signal.SIGINT)

    @kernel
    def interrupted(send, number):
        send(number)
        return np.zeros(1), np.zeros(1), np.zeros(1)

    monkeypatch.setattr(tiles, "_merge", lambda *_: interrupted(send, number))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        for _ in range(2):  # left to numba, the first call loses it and later ones garble it
            with pytest.raises(KeyboardInterrupt):
                interrupted(send, number)
        with pytest.raises(KeyboardInterrupt):
            cw.cmpi(X, n_jobs=1, **JOB)
    finally:
        signal.signal(signal.SIGINT, before)

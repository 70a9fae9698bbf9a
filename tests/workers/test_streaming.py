import itertools
import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import psutil
import pytest

from cmpi_widget import workers
from cmpi_widget.workers import pool, streaming

SQUARES = {i: i * i for i in range(40)}
TASKS = [(i, 2) for i in SQUARES]


def worker_ids():
    return {
        pid
        for _, pid in workers.stream(lambda: time.sleep(0.01) or os.getpid(), [()] * 20, n_jobs=2)
    }


def test_one_job_runs_in_the_calling_thread():
    assert list(workers.stream(threading.get_ident, [()], n_jobs=1)) == [(0, threading.get_ident())]


@pytest.mark.parametrize("n_jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_every_task_is_answered_once(n_jobs):
    assert sorted(workers.stream(pow, TASKS, n_jobs=n_jobs)) == list(SQUARES.items())
    assert list(workers.stream(pow, [], n_jobs=n_jobs)) == []
    with pytest.raises(ZeroDivisionError):
        list(workers.stream(divmod, [(1, 1), (1, 0)], n_jobs=n_jobs))


def test_tasks_are_drawn_lazily_and_the_executor_is_left_open():
    drawn = itertools.count()
    with ThreadPoolExecutor(3) as executor:
        results = workers.stream(abs, ((i,) for i in drawn), executor=executor)
        next(results)
        results.close()
        assert next(drawn) <= 7
        assert dict(workers.stream(pow, TASKS, executor=executor)) == SQUARES


@pytest.mark.parametrize("n_jobs", [0, 1.5, "all", None, True])
def test_senseless_n_jobs(n_jobs):
    with pytest.raises(ValueError, match="n_jobs"):
        workers.worker_count(n_jobs)


def test_worker_count(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 8)
    assert [workers.worker_count(n) for n in (-1, -2, -99, 3, 10**6)] == [8, 7, 1, 3, 8]
    with ThreadPoolExecutor(5) as executor:
        assert workers.worker_count(executor=executor) == 5
    with pytest.raises(TypeError, match="Executor"):
        workers.worker_count(executor="dask")


@pytest.mark.parametrize("n_jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_cancelling_one_job_leaves_another(n_jobs):
    cancel = threading.Event()
    with ThreadPoolExecutor(1) as thread:
        other = thread.submit(dict, workers.stream(time.sleep, [(0.01,)] * 40, n_jobs=n_jobs))
        endless = workers.stream(abs, itertools.repeat((1,)), n_jobs=n_jobs, cancel=cancel)
        next(endless)
        cancel.set()
        with pytest.raises(workers.Cancelled):
            next(endless)
        assert sorted(other.result()) == list(range(40))


@pytest.mark.slow
class TestPool:
    def test_workers_stay_warm_and_use_one_thread(self, monkeypatch):
        monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
        workers.shut_down()
        assert not workers.is_warm(2)

        def threads():
            import numpy  # noqa: F401
            from threadpoolctl import threadpool_info

            return {library["num_threads"] for library in threadpool_info()}

        assert list(workers.stream(threads, [()], n_jobs=2)) == [(0, {1})]
        assert workers.is_warm(2)
        assert len(worker_ids() | worker_ids() | worker_ids()) <= 2

    def test_a_killed_worker_costs_only_tasks_in_flight(self, tmp_path):
        log = tmp_path / "log"

        def square(i):
            with log.open("a") as file:
                print(i, file=file)
            if i == 20 and log.read_text().split().count("20") == 1:
                os.kill(os.getpid(), signal.SIGKILL)
            return i * i

        results = workers.stream(square, [(i,) for i in SQUARES], n_jobs=2)
        assert sorted(results) == list(SQUARES.items())
        assert 40 < len(log.read_text().split()) <= 44

    def test_a_worker_killed_in_mid_message(self, tmp_path):
        marker = tmp_path / "died"

        def answer():
            if not marker.exists():
                marker.touch()
                from multiprocessing.connection import Connection

                def die_halfway(connection, message):
                    os.write(connection.fileno(), bytes(message[: len(message) // 2]))
                    os.kill(os.getpid(), signal.SIGKILL)

                Connection._send = die_halfway
            return 7

        assert list(workers.stream(answer, [()], n_jobs=2)) == [(0, 7)]

    def test_a_worker_killed_between_jobs(self):
        os.kill(worker_ids().pop(), signal.SIGKILL)
        assert dict(workers.stream(pow, TASKS, n_jobs=2)) == SQUARES

    def test_retries_are_bounded(self, tmp_path):
        def die():
            (tmp_path / str(os.getpid())).touch()
            os._exit(1)

        with pytest.raises(workers.WorkerLost, match="memory"):
            list(workers.stream(die, [()], n_jobs=2))
        assert len(list(tmp_path.iterdir())) == streaming.RETRIES + 1

    def test_long_abandoned_tasks_do_not_hold_the_pool(self):
        results = workers.stream(time.sleep, [(0.1,), (3600,), (3600,), (3600,)], n_jobs=2)
        next(results)
        results.close()
        assert dict(workers.stream(pow, TASKS, n_jobs=2)) == SQUARES

    def test_an_abandoned_job_never_costs_the_next_its_workers(self, tmp_path):
        def note_and_outlast_the_grace():
            (tmp_path / str(os.getpid())).touch()
            time.sleep(1.5 * pool.GRACE_SECONDS)

        while len(worker_ids()) < 2:  # until both have started
            pass
        results = workers.stream(time.sleep, [(0.1,), (3600,)], n_jobs=2)
        next(results)
        results.close()
        list(workers.stream(note_and_outlast_the_grace, [()], n_jobs=2))
        assert len(list(tmp_path.iterdir())) == 1

    def test_idle_workers_exit(self, monkeypatch):
        workers.shut_down()
        monkeypatch.setattr(pool, "IDLE_SECONDS", 0.5)
        idle = [psutil.Process(pid) for pid in worker_ids()]
        assert psutil.wait_procs(idle, timeout=30)[1] == []
        assert dict(workers.stream(pow, TASKS, n_jobs=2)) == SQUARES
        workers.shut_down()

    def test_a_broken_executor_is_reported(self):
        executor = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        with executor, pytest.raises(workers.WorkerLost, match="executor"):
            list(workers.stream(os._exit, [(1,)], executor=executor))

"""The pool in whole programs, none of which has a __main__ guard."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="signals, fork")]

PRELUDE = """
import os, sys, time
from cmpi_widget import workers

def total(n_jobs):
    return sum(v for _, v in workers.stream(lambda i: i * i, zip(range(10)), n_jobs=n_jobs))

def nap(seconds):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(seconds)
"""


@contextmanager
def running(folder, body):
    script = folder / "script.py"
    script.write_text(PRELUDE + body)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, script], start_new_session=True, **pipes) as program:
        try:
            yield program
        finally:
            with suppress(ProcessLookupError):
                os.killpg(program.pid, signal.SIGKILL)


def test_inside_other_pools_and_forks(tmp_path):
    body = """
import multiprocessing, warnings
from concurrent.futures import ProcessPoolExecutor
warnings.simplefilter("ignore", DeprecationWarning)
fork = multiprocessing.get_context("fork")
print(total(2), flush=True)
with fork.Pool(1) as daemons:
    print(*daemons.map(total, [-1, 2]), flush=True)
with ProcessPoolExecutor(1, fork) as outer:
    print(*outer.map(total, [-1, 2]), flush=True)
if os.fork() == 0:
    print(total(2))
    sys.exit()
os.wait()
import joblib
print(*joblib.Parallel(2)(joblib.delayed(total)(n) for n in (-1, 2)), total(2))
"""
    with running(tmp_path, body) as program:
        output, errors = program.communicate(timeout=120)
    assert (output.split(), errors, program.returncode) == (["285"] * 9, "", 0)


def test_a_program_ends_without_waiting_for_a_job_it_left_open(tmp_path):
    body = """
results = workers.stream(time.sleep, [(0,), (3600,), (3600,)], n_jobs=2)
print(next(results))
"""
    with running(tmp_path, body) as program:
        assert program.communicate(timeout=60)[0] == "(0, None)\n"


@pytest.mark.parametrize("ending", ["", "sys.excepthook = lambda *_: None; 1 / 0"])
def test_a_progress_bar_in_a_worker_leaks_no_semaphore(tmp_path, ending):
    body = f"""
list(workers.stream(lambda: workers.progress_bar(1, False).close(), [()] * 4, n_jobs=2))
{ending}
"""
    with running(tmp_path, body) as program:
        assert program.communicate(timeout=60) == ("", "")


def test_an_interrupt_stops_the_call_and_spares_the_workers(tmp_path):
    body = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    list(workers.stream(nap, [(0.05,)] * 10**5, n_jobs=2))
except KeyboardInterrupt:
    list(workers.stream(nap, [(0.01,)] * 10, n_jobs=2))
    print(total(2))
"""
    with running(tmp_path, body) as program:
        seen = set()
        while len(seen) < 2:
            seen.add(int(program.stdout.readline()))
        os.killpg(program.pid, signal.SIGINT)
        output, errors = program.communicate(timeout=60)
    *later, answer = map(int, output.split())
    assert (answer, errors) == (285, "")
    assert set(later) <= seen


def test_an_interrupt_ends_a_long_call_to_a_library(tmp_path):
    body = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
assert workers.call_interruptibly(0, os.getpid) == os.getpid()
try:
    workers.call_interruptibly(3600, nap, 3600)
except KeyboardInterrupt:
    print(workers.call_interruptibly(3600, os.getpid))
"""
    with running(tmp_path, body) as program:
        first = int(program.stdout.readline())
        program.send_signal(signal.SIGINT)
        second = int(program.communicate(timeout=60)[0])
    assert len({program.pid, first, second}) == 3


@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_busy_workers_die_with_their_parent(tmp_path, ending):
    body = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
list(workers.stream(lambda _: nap(3600), [(bytes(10**6),)] * 9, n_jobs=2))
"""
    with running(tmp_path, body) as program:
        busy = [psutil.Process(int(program.stdout.readline())) for _ in range(2)]
        program.send_signal(getattr(signal, ending))
        program.wait(timeout=30)
        deadline = time.monotonic() + 30
        for worker in busy:
            with suppress(psutil.NoSuchProcess):
                while worker.status() != psutil.STATUS_ZOMBIE:
                    assert time.monotonic() < deadline
                    time.sleep(0.05)

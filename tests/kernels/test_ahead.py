import os
import subprocess
import sys

import psutil
import pytest

KERNELS = """
from cmpi_widget.kernels.compiled import kernel

@kernel
def first(x):
    return x + 1

@kernel
def second(x):
    return x + 2
"""
# It has no main guard, so a helper that imported it would print twice.
START = """
import sys, time
from numba.core import event
from cmpi_widget.kernels import ahead
import mine

print("started")
def until(condition):
    while not condition():
        time.sleep(0.01)
def compiles_here(call):
    with event.install_recorder("numba:compile") as recorder:
        assert call(1) in (2, 3)
    return bool(recorder.buffer)
ahead.expect([{"mine.first": "i8", "mine.second": "i8"}], lambda: 1)
"""


@pytest.fixture
def run(tmp_path):
    def run(script):
        (tmp_path / "mine.py").write_text(KERNELS)
        (tmp_path / "script.py").write_text(START + script)
        done = subprocess.run(
            [sys.executable, "-W", "error::ResourceWarning", tmp_path / "script.py"],
            env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")},
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert not done.stderr
        started, *words = done.stdout.split()
        assert started == "started"
        return words

    return run


def test_a_helper_compiles_what_comes_later_and_none_starts_the_next_time(run):
    script = """
print(compiles_here(mine.first), ahead.has_compiled())
until(lambda: "mine.second" in ahead._team.taken or not ahead._team.helpers)
print(compiles_here(mine.second), len(ahead._team.taken))
until(lambda: not ahead._team.helpers)
"""
    assert run(script) == ["True", "True", "False", "2"]
    assert run(script) == ["False", "False", "False", "0"]


def test_a_kernel_that_its_helper_fails_at_is_compiled_here(run):
    script = """
ahead.start([{"mine.second": "no such type"}], 1)
ahead.expect([], lambda: 0)
until(lambda: "mine.second" in ahead._team.taken)
print(compiles_here(mine.second))
"""
    assert run(script) == ["True"]


def test_no_helper_starts_without_a_spare_core_or_a_python(run):
    script = """
ahead.start([{"mine.second": "i8"}], 0)
for sys.executable in "/nowhere/python", "/bin/cat", None:
    ahead.start([{"mine.second": "i8"}], 1)
print(len(ahead._team.helpers))
"""
    assert run(script) == ["0"]


@pytest.mark.parametrize("end", ["sys.exit()", "import os; os._exit(0)"])
def test_a_helper_ends_with_its_parent(run, end):
    script = f"""
ahead.start([{{"cmpi_widget.homology.links.empty_graph": "i8"}}], 1)
print(ahead._team.helpers[0].pid, flush=True)
{end}
"""
    (helper,) = map(int, run(script))
    try:
        process = psutil.Process(helper)
        for _ in range(300):
            if process.status() == psutil.STATUS_ZOMBIE:
                return
            psutil.wait_procs([process], 0.1)
    except psutil.NoSuchProcess:
        return
    pytest.fail("The helper is still running.")

"""How the Explorer feels, in a real JupyterLab and Chromium, against fixed budgets.

Each time is the median of a few tries in a kernel whose pool and compiled code are warm.
"""

import gc
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import psutil
from ipywidgets.widgets.widget import _instances as live_widgets

import cmpi_widget as cw
from benchmarks.harness import Row, seconds
from tests.browser.lab import chromium_path, running_lab, until

TRIES = 3
CLOUDS = {
    "the torus": "cw.datasets.ellipse_torus().reshape(-1, 64, 64)",
    "100,000 rows in R^50": "cw.datasets.circle(100_000, dim=50, noise=0.25, seed={seed})",
}
SET_UP = """
import time, cmpi_widget as cw
from benchmarks.time_explorer import seconds_to_stop
cw.cmpi(cw.datasets.circle(), sample_size=100, n_jobs=2, progress=False)
explorer = cw.explore()"""
OPEN = """
start = time.perf_counter()
explorer = cw.explore(X, sample_size=150, n_jobs=2)
returned = time.perf_counter() - start
explorer"""
# Seconds from `act` until `ready` holds and a further frame has been painted.
STOPWATCH = """async () => {{
    const frame = () => new Promise(requestAnimationFrame);
    const find = selector => document.querySelector(selector);
    const paths = () => [...document.querySelectorAll('.cmpi-cloud path.line')]
        .map(path => path.getAttribute('d')).join();
    const before = paths(), start = performance.now();
    {act};
    while (!(await ({ready}))) await frame();
    await frame();
    return (performance.now() - start) / 1000;
}}"""
FIRST_IMAGE = STOPWATCH.format(
    act="jupyterapp.commands.execute('notebook:run-cell')",
    # The plot starts out with a picture of one pixel.
    ready="""(async picture => {
        if (!picture?.getAttribute('transform')) return false;
        const copy = Object.assign(new Image(), {src: picture.getAttribute('href')});
        return copy.decode().then(() => copy.width > 1, () => false);
    })(find('.cmpi-image svg image'))""",
)
SELECTION = STOPWATCH.format(
    act="document.querySelectorAll('.cmpi-table input')[1].click()",
    ready="find('.cmpi-cloud .cmpi-caption').textContent.includes('Loop 1:') && paths() != before",
)


def rows(rng):
    yield from _growth(rng)
    yield from _beside_the_function(rng)
    if chromium_path() is None:
        raise SystemExit("The Explorer's benchmarks need Chromium on PATH.")
    repository = f"import sys; sys.path.append({str(Path(__file__).parents[1])!r})"
    with tempfile.TemporaryDirectory() as folder, running_lab(Path(folder)) as lab:
        page = lab.run(repository + SET_UP + "\nX = cw.datasets.circle()", OPEN)
        page.wait_for_selector(".cmpi-final")
        for name, cloud in CLOUDS.items():
            making = cloud.format(seed=rng.integers(10**6))
            lab.evaluate(page, f"globals().update(X={making})")
            tries = [_one_try(lab, page) for _ in range(TRIES)]
            for work, budget in BUDGETS.items():
                ours = median(times[work] for times in tries)
                yield Row(f"Explorer on {name}: {work}", ours, budget, "budget", 1)


BUDGETS = {
    "explore returns": 0.2,
    "first image painted": 1.0,
    "selection painted": 0.2,
    "cancelled work stops": 0.5,
}


def _one_try(lab, page):
    lab.evaluate(page, "explorer.close()")
    page.wait_for_selector(".cmpi-dashboard", state="detached")
    first_image = page.evaluate(FIRST_IMAGE)
    page.wait_for_selector(".cmpi-final")
    lab.evaluate(page, "explorer.wait()")
    selection = page.evaluate(SELECTION)
    returned, stopped = lab.evaluate(page, "[returned, seconds_to_stop(explorer)]")
    return dict(zip(BUDGETS, (returned, first_image, selection, stopped), strict=True))


def seconds_to_stop(explorer):
    """Cancel a long run, and time until this process and its workers last used the CPU."""
    explorer.update(n_samples=400, seed=1)
    # The first tile is computed in this process, so wait until the workers are in full swing.
    until(lambda: explorer.model.shown.pairs > 3000, "the workers")
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]

    def used():
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    assert explorer.runner.busy
    start = active = time.perf_counter()
    explorer.cancel()
    while time.perf_counter() - active < 0.4:
        before = used()
        time.sleep(0.05)
        # The clock ticks in hundredths of a second, and this loop itself may take one.
        if used() - before > 0.015:
            active = time.perf_counter()
    return active - start


def _beside_the_function(rng):
    def explored(X):
        explorer = cw.explore(X, n_jobs=1)
        explorer.wait()
        explorer.close()

    for count, width in [(300, 2), (100_000, 50)]:
        X = cw.datasets.circle(count, dim=width, noise=0.2, seed=rng)
        call = seconds(partial(cw.cmpi, X, n_jobs=1, progress=False))
        work = f"Explorer on {count:,}×{width}, to the last view's data"
        yield Row(work, seconds(partial(explored, X)), call, "the `cmpi` call")


def _growth(rng):
    explorer = cw.explore(cw.datasets.circle(seed=rng), sample_size=60, n_samples=20, n_jobs=1)

    def after(seeds):
        for seed in seeds:
            explorer.update(seed=seed)
            explorer.wait()
        gc.collect()
        return len(live_widgets), psutil.Process().memory_info().rss / 1e6

    (widgets, memory), (more_widgets, more_memory) = after(range(10)), after(range(10, 110))
    explorer.close()
    work = "Explorer after 100 recomputations"
    yield Row(f"{work}: live widgets", more_widgets, widgets, "before", 1, "widgets")
    yield Row(f"{work}: memory", more_memory, memory, "before", 1.05, "MB")

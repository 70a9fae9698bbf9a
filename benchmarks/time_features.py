"""Each question through the command line and the Explorer, beside the same Python call.

The command reads the file and finds the answer before it takes the question. It runs in this
process, since the topic `command` times its start. The Explorer is timed from the gesture until
Chromium has painted the outcome. Everything runs once, with one job and compiled kernels.
"""

import io
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import cmpi_widget as cw
from benchmarks.harness import Row, seconds
from cmpi_widget import cli
from cmpi_widget.widgets.explorer.tabs import TABS
from tests.browser.lab import chromium_path, running_lab

ALONE = {"n_jobs": 1, "progress": False}
CELLS, GENES, HOURS, VERTICES = 2000, 500, 50_000, 1000
QUESTIONS = {
    "small.h5ad": [],  # so quick that it shows what the command and the Explorer always cost
    "cells.h5ad": ["drivers", "angles", "test", "intervals", "groups", "difference"],
    "series.csv": ["laps", "angles"],
    "network.csv": ["angles"],
}
CALLS = {
    "drivers": lambda result: result.drivers(0),
    "angles": lambda result: result.angles(0).to_csv(),
    "laps": lambda result: result.laps(0).to_csv(),
    "test": lambda result: result.test(**ALONE),
    "intervals": lambda result: result.intervals(**ALONE),
    "groups": lambda _: cw.scan("cells.h5ad", "batch", **ALONE),
    "difference": lambda result: cw.difference(
        "cells.h5ad", "other.h5ad", sample_size=result.sample_size, prepare="counts", **ALONE
    ),
}
FLAGS = {
    "the answer": [],
    "drivers": ["--drivers=out.csv"],
    "angles": ["--angles=out.csv"],
    "laps": ["--laps=out.csv"],
    "test": ["--test"],
    "groups": ["--by=batch"],
}
# The tab, the button in it, and the element and words that show the outcome.
GESTURES = {
    "drivers": (None, "Along the loop", ".cmpi-caption", "The angle explains"),
    "angles": ("Export", "Angles", "a[download]", "angles.csv"),
    "laps": ("Export", "Laps", "a[download]", "laps.csv"),
    "test": ("Test", "Test", ".cmpi-finding img", ""),
    "intervals": ("Test", "Intervals", ".cmpi-finding th", "death_high"),
    "groups": ("Groups", "Analyse each group", ".cmpi-groups td", "loop"),
    "difference": ("Compare", "Test", ".cmpi-compare .cmpi-finding img", ""),
}
# Polling would take the processor from the kernel.
PAINTED = """([selector, words]) => new Promise(done => {
    const check = () => [...document.querySelectorAll(selector)]
        .some(each => each.textContent.includes(words))
        && (observer.disconnect(), requestAnimationFrame(() => setTimeout(done)));
    const observer = new MutationObserver(check);
    observer.observe(document.body, {subtree: true, childList: true, characterData: true});
    setTimeout(() => done(Promise.reject(Error(`No ${selector} says ${words}`))), 200000);
    check();
})"""
WARM_UP = """
import anndata, scipy.linalg, threadpoolctl, cmpi_widget as cw
threadpoolctl.threadpool_limits(1)
explorer = cw.explore(cw.datasets.cell_cycle(300, genes=100), n_jobs=1)
explorer.wait()
explorer.export("warm.png")
explorer.result.test(n_jobs=1, progress=False)
path = None"""


def rows(rng: np.random.Generator) -> Iterator[Row]:
    if chromium_path() is None:
        raise SystemExit("The Explorer's benchmarks need Chromium on PATH.")
    warm = cw.cmpi(cw.datasets.cell_cycle(300, genes=100), **ALONE)
    for name in ("drivers", "test"):
        CALLS[name](warm)
    with tempfile.TemporaryDirectory() as folder, running_lab(Path(folder)) as lab, chdir(lab.root):
        page = lab.run(WARM_UP, "explorer = cw.explore(path, n_jobs=1)\nexplorer", height=1800)
        for file, title in _write_inputs(rng):
            peers = _in_python(file)
            for name in filter(FLAGS.__contains__, peers):
                # The answer for all the rows is no part of a scan.
                first = peers["the answer"] * (name not in ("the answer", "groups"))
                work, ours = f"{name}, {title}: `cmpi run`", _command(file, FLAGS[name])
                yield Row(work, ours, first + peers[name], "Python")
            for name, ours in _gestures(lab, page, file):
                yield Row(f"{name}, {title}: Explorer", ours, peers[name], "Python")


def _write_inputs(rng) -> Iterator[tuple[str, str]]:
    cw.datasets.cell_cycle(500, genes=200, seed=rng).write_h5ad("small.h5ad")
    yield "small.h5ad", "500×200 raw counts"

    for name in ("cells.h5ad", "other.h5ad"):
        cw.datasets.cell_cycle(CELLS, genes=GENES, seed=rng).write_h5ad(name)
    yield "cells.h5ad", f"{CELLS:,}×{GENES:,} raw counts"

    level = np.sin(np.arange(HOURS) * 2 * np.pi / 24) + rng.normal(0, 0.3, HOURS)
    hours = pd.date_range("2001", periods=HOURS, freq="h", name="time")
    pd.Series(level, hours, name="level").to_csv("series.csv")
    yield "series.csv", f"a series of {HOURS:,}"

    source = np.arange(VERTICES).repeat(4)
    target = (source + rng.integers(1, VERTICES // 50, len(source))) % VERTICES
    pd.DataFrame({"source": source, "target": target}).to_csv("network.csv", index=False)
    yield "network.csv", f"a network of {VERTICES:,}"


def _in_python(file: str) -> dict[str, float]:
    start, result = time.perf_counter(), cw.cmpi(file, **ALONE)
    times = {"the answer": time.perf_counter() - start}
    for name in QUESTIONS[file]:
        fresh = cw.Result(replace(result.record))  # a result remembers its angles
        times[name] = seconds(partial(CALLS[name], fresh), repeats=1)
    return times


def _command(file: str, flags: list[str]) -> float:
    start = time.perf_counter()
    with redirect_stdout(io.StringIO()):
        if status := cli.main(["run", file, "--n-jobs=1", *flags]):
            raise SystemExit(status)
    return time.perf_counter() - start


def _gestures(lab, page, file: str) -> Iterator[tuple[str, float]]:
    def timed(act: Callable[[], object], *outcomes: tuple[str, str]) -> float:
        start = time.perf_counter()
        act()
        for outcome in outcomes:
            page.evaluate(PAINTED, list(outcome))
        taken = time.perf_counter() - start
        lab.evaluate(page, "explorer.wait()")
        return taken

    lab.evaluate(page, f"[explorer.close(), globals().update(path={file!r})]")
    page.wait_for_selector(".cmpi-dashboard", state="detached")
    start = partial(page.evaluate, "void jupyterapp.commands.execute('notebook:run-cell')")
    yield "the answer", timed(start, (".cmpi-final", ""), (".cmpi-cloud .cmpi-caption", "Loop 0"))

    for name in QUESTIONS[file]:
        tab, words, *outcome = GESTURES[name]
        if tab is not None:
            page.locator(".cmpi-tabs").get_by_role("button", name=tab, exact=True).click()
            page.get_by_text(TABS[tab].purpose).wait_for()
        if name == "groups":
            page.get_by_label("Groups by").select_option("batch")
        if name == "difference":
            page.get_by_label("Add the CMPI of other data").fill("other.h5ad")
            page.keyboard.press("Enter")
            page.get_by_text("By chance alone").wait_for()
        within = page.locator(".cmpi-toolbar" if tab else ".cmpi-tabs")
        button = within.get_by_role("button", name=words, exact=True)
        button.wait_for()
        yield name, timed(partial(button.dispatch_event, "click"), tuple(outcome))

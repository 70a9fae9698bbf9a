"""Draw the manual's pictures from the product, and write the tutorials' pages.

make pictures                # everything
make pictures ARGS=kinds     # by the names of these functions
"""

import sys
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection, PolyCollection
from scipy.spatial.distance import cdist

import cmpi_widget as cw
from cmpi_widget.figures.along import pictured, plot_along
from cmpi_widget.figures.canvas import new_figure
from cmpi_widget.figures.image import plot_image
from cmpi_widget.figures.style import FAINT, sample_bars
from docs.drawing import BLUE, ORANGE, analyse, finish, plot_cloud, save
from docs.method_pictures import METHODS
from docs.tutorials import DOCS, TUTORIALS, executed, page_of, rendered


def birth_and_death() -> None:
    X = cw.datasets.circle(24, noise=0.08, seed=4)
    bars, distances = cw.barcode(X), cdist(X, X)
    birth, death = bars[np.diff(bars).argmax()]
    stages = {"Still open": birth / 2, "Birth: the ring closes": birth, "Death: it is full": death}
    figure = new_figure(7.5, 2.7)
    for ax, (title, length) in zip(figure.subplots(1, 3), stages.items(), strict=True):
        joined = distances <= length * (1 + 1e-6)
        edges, triangles = (
            [X[list(c)] for c in combinations(range(len(X)), k) if joined[np.ix_(c, c)].all()]
            for k in (2, 3)
        )
        ax.add_collection(PolyCollection(triangles, color="#FBE5B5", zorder=0))
        ax.add_collection(LineCollection(edges, colors=ORANGE, linewidths=0.7, zorder=1))
        plot_cloud(ax, X, f"{title}\nlines up to {length:.2f} long", "black", 14)
    save("birth-and-death", figure)


def prevalence() -> None:
    X = cw.datasets.circle(1000, dim=50, noise=0.25)
    result = analyse(X, sample_size=150)
    assert result.betti == 1
    figure = new_figure(8, 6.2)
    (whole, samples), (image, ranks) = figure.subplots(2, 2)

    bars, _, features = sample_bars(result.record)
    all_bars = cw.barcode(X)
    whole.scatter(all_bars[:, 0], np.diff(all_bars), s=6, color=FAINT)
    for own, colour in ((features != 0, FAINT), (features == 0, ORANGE)):
        samples.scatter(bars[own, 0], np.diff(bars[own]), s=6, color=colour)
    for ax in (whole, samples):
        ax.set(xlabel="birth", ylabel="persistence")
    plot_image(result.image, image, key=False)
    leading = result.features["prevalence"].head(10)
    ranks.bar(leading.index, leading, color=[ORANGE, *[FAINT] * 9])
    ranks.set(xlabel="feature", ylabel="prevalence")
    for ax, title in {
        whole: "A. The bars of all the rows",
        samples: "B. The bars of 50 small samples",
        image: "C. The prevalence image",
        ranks: "D. The ten leading features",
    }.items():
        ax.set_title(title, loc="left", fontsize="medium", fontweight="bold")
        ax.spines[["top", "right"]].set_visible(False)
    save("prevalence", figure)


def kinds() -> None:
    rng = np.random.default_rng(0)
    turn = rng.uniform(0.45, 2 * np.pi - 0.45, 1500)
    clouds = {
        "real": ("the rows go all round", cw.datasets.circle(1500, noise=0.1)),
        "bridged": (
            "it jumps a gap",
            np.column_stack([np.cos(turn), np.sin(turn)]) + rng.normal(0, 0.05, (1500, 2)),
        ),
        "excursion": (
            "a path crosses itself",
            np.random.default_rng(0).normal(size=(2000, 2)).cumsum(axis=0),
        ),
        "noise": ("a chance hole in a sample", rng.uniform(size=(1500, 2))),
    }
    figure = new_figure(9, 2.8)
    for ax, (kind, (words, X)) in zip(figure.subplots(1, 4), clouds.items(), strict=True):
        result = analyse(X)
        assert result.features["kind"][0] == kind, result
        plot_cloud(ax, X, f"$\\bf{{{kind}}}$\n{words}", size=3)
        if kind == "excursion":
            ax.plot(*X.T, color=FAINT, linewidth=0.4)
        cycle = X[result.cycle(0)]
        is_gap = (np.linalg.norm(cycle[:, 0] - cycle[:, 1], axis=1) > 0.5) & (kind == "bridged")
        colour = ORANGE if kind == "real" else BLUE
        for edges, style in ((cycle[~is_gap], "-"), (cycle[is_gap], ":")):
            ax.add_collection(LineCollection(list(edges), colors=colour, lw=2, ls=style, zorder=3))
    save("kinds", figure)


def drivers() -> None:
    cells = cw.datasets.cell_cycle(1000, genes=300, cycling=40)
    plot_along(pictured(analyse(cells).record, 0), figure := new_figure(9.6, 3.3))
    save("drivers", figure)


def angles() -> None:
    rng = np.random.default_rng(0)
    turn = np.r_[rng.vonmises(0, 1.5, 1500), rng.uniform(-np.pi, np.pi, 500)]
    noise = rng.normal(size=(2000, 2)) * (0.12 + 0.07 * np.sin(turn))[:, None]
    X = np.column_stack([np.cos(turn), np.sin(turn)]) + noise
    result = analyse(X)
    places = {"start": np.cos(turn) < -0.95, "towards": np.sin(turn) < -0.95}
    table = result.angles(0, **places)
    figure = new_figure(9, 2.6)
    *clouds, counts = figure.subplots(1, 3)
    for ax, column, colours in zip(clouds, table, ("twilight", "viridis"), strict=True):
        dots = ax.scatter(*X.T, c=table[column], s=5, cmap=colours, linewidths=0)
        figure.colorbar(dots, shrink=0.8)
        ax.set_title(f"{column}, in radians", fontsize="medium")
        ax.set_aspect("equal")
        ax.set_axis_off()
    for scale, colour in (("length", BLUE), ("rows", ORANGE)):
        angle = result.angles(0, scale=scale, **places)["angle"]
        counts.hist(
            angle, np.linspace(0, 2 * np.pi, 19), histtype="step", lw=2, color=colour, label=scale
        )
    finish(counts, "The two scales", xlabel="angle", ylabel="rows")
    counts.legend(frameon=False, loc="upper left", handlelength=1)
    save("angles", figure)


def sample_size() -> None:
    X = np.vstack([cw.datasets.circle(3000), cw.datasets.circle(300) / 3 + 2])
    sweep = analyse(X, n_samples=20).sweep
    sweep = sweep.pivot(index="sample_size", columns="feature", values="prevalence")
    figure = new_figure(9, 2.5)
    *clouds, curves = figure.subplots(1, len(sweep) + 1, width_ratios=[1] * len(sweep) + [1.4])
    order = np.random.default_rng(0).permutation(len(X))
    for ax, size in zip(clouds, sweep.index, strict=True):
        rows = order[:size]
        plot_cloud(ax, X[rows[rows < 3000]], "", ORANGE, 8)
        plot_cloud(ax, X[rows[rows >= 3000]], f"A sample of {size}", BLUE, 8)
        ax.set_axis_on()
        ax.set(xticks=[], yticks=[])
    for k, (name, colour) in enumerate({"large": ORANGE, "small": BLUE, "noise": FAINT}.items()):
        curves.plot(sweep[k], "o-", color=colour)
        curves.annotate(
            name, (sweep.index[-1], sweep[k].iloc[-1]), (7, -3), textcoords="offset points"
        )
    finish(curves, "", xlabel="sample size", ylabel="prevalence", xticks=sweep.index)
    save("sample-size", figure)


def windows() -> None:
    rng = np.random.default_rng(0)
    signals = {
        "A noisy rhythm": np.sin(np.arange(600) * 2 * np.pi / 47) + rng.normal(0, 0.5, 600),
        "A random walk": rng.normal(size=600).cumsum(),
    }
    figure = new_figure(8, 3.8)
    panels = figure.subplots(2, 2, width_ratios=[2.5, 1])
    for (trace, cloud), (title, signal) in zip(panels, signals.items(), strict=True):
        trace.plot(signal, color=BLUE, linewidth=0.7)
        finish(trace, title, xlabel="time", yticks=[])
        count = {0: "no loop", 1: "1 loop"}[analyse(signal).betti]
        plot_cloud(cloud, np.asarray(cw.delays(signal)), f"Its windows: {count}", BLUE)
    save("windows", figure)


def null() -> None:
    result = analyse(cw.datasets.circle(1000, noise=0.2))
    save("test", result.test(progress=False).plot())


def calibration() -> None:
    table = DOCS.parent / "benchmarks" / "calibration.csv"
    p = pd.read_csv(table, names=["family", "rows", "seed", "p"], dtype=str)["p"]
    p = pd.to_numeric(p, errors="coerce").dropna().to_numpy()
    levels = np.geomspace(0.001, 0.999, 400)
    ax = (figure := new_figure(5.2, 3.6)).add_subplot()
    ax.plot(levels, levels, "--", color=FAINT, label="a valid test stays below this")
    shares = (p <= levels[:, None]).mean(axis=1)
    ax.plot(levels, shares, color=BLUE, label=f"the default test, on {len(p):,} clouds")
    ax.set(xscale="log", xlabel="level", ylabel="share of loop-free clouds with p ≤ level")
    ax.set_yscale("symlog", linthresh=0.001, linscale=0.4)
    ax.set_ylim(-0.0001, 1)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter("{x:g}")
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, loc="upper left")
    save("calibration", figure)


def tutorials() -> None:
    for notebook in TUTORIALS:
        with tempfile.TemporaryDirectory() as folder:
            page, pictures = rendered(notebook, executed(notebook, Path(folder)))
        page_of(notebook).write_text(page, encoding="utf-8")
        for name, picture in pictures.items():
            save(name, picture)


def explorer() -> None:
    """The README's screenshot, which needs Chromium."""
    from tests.browser.lab import running_lab

    start = "import cmpi_widget as cw\nexplorer = cw.explore(cw.datasets.cell_cycle())\nexplorer"
    choose = "explorer.wait()\nexplorer.selected = 0\nexplorer.model.colour_by = 'stage'"
    with tempfile.TemporaryDirectory() as folder, running_lab(Path(folder)) as lab:
        page = lab.run(start, f"{choose}\nassert explorer.wait()", width=1240, height=2000)
        page.wait_for_timeout(3000)  # for the plots' animations
        save("explorer", page.locator(".cmpi-dashboard").screenshot())


if __name__ == "__main__":
    every = (birth_and_death, prevalence, kinds, drivers, angles, sample_size, windows, null)
    every += (calibration, *METHODS, tutorials, explorer)
    by_name = {draw.__name__: draw for draw in every}
    for name in sys.argv[1:] or by_name:
        by_name[name]()

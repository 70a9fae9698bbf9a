"""Draw the pictures of the algorithm and of the further methods. `make pictures` runs this."""

import warnings

import numpy as np
from matplotlib.collections import LineCollection
from scipy import stats

import cmpi_widget as cw
from cmpi_widget import hmc, invariance, privacy, robust
from cmpi_widget.figures.canvas import new_figure
from cmpi_widget.figures.style import FAINT
from docs.drawing import BLUE, GREEN, ORANGE, analyse, finish, plot_cloud, save


def matching() -> None:
    X = cw.datasets.figure_eight()
    result = analyse(X, sample_size=100, n_samples=2)
    graph = result.graph
    figure = new_figure(8.4, 2.1)
    *singles, union = figure.subplots(1, 3, sharex=True, sharey=True)
    for sample, (ax, style) in enumerate(zip(singles, ("-", "--"), strict=True)):
        rows = result.samples[sample]
        alone = cw.prevalence(X[np.unique(rows)], sample_size=20, n_samples=2, progress=False)
        points = X[np.unique(rows)]
        for k, colour in enumerate((ORANGE, BLUE)):
            birth = graph.birth[(graph.sample == sample) & (graph.feature == k)]
            edges = list(points[alone.cycle(np.abs(alone.bars[:, 0] - birth).argmin())])
            for each in (ax, union):
                each.add_collection(LineCollection(edges, colors=colour, lw=1.8, ls=style))
        for each in (ax, union):
            each.scatter(*points.T, s=6, color="black", linewidths=0, zorder=3)
        ax.set_title(f"Sample {sample + 1}\nand its two longest-lived loops", fontsize="medium")
    first, second = result.features["prevalence"].head(2)
    title = f"Laid over each other, they match\nwith affinities {first:.2f} and {second:.2f}"
    union.set_title(title, fontsize="medium")
    for ax in figure.axes:
        ax.set_aspect("equal")
        ax.set_axis_off()
    save("matching", figure)


def outliers() -> None:
    X = robust.add_clutter(cw.datasets.circle(400, noise=0.05), 0.3)
    barcodes = {
        "Ordinary bars": cw.barcode(X),
        "Weighted bars": robust.weighted_barcode(X, robust.distance_to_measure),
    }
    figure = new_figure(8.4, 2.7)
    cloud, *panels = figure.subplots(1, 3)
    plot_cloud(cloud, X[400:], "", size=6)
    plot_cloud(cloud, X[:400], "A ring, with 30% outliers", "black", 6)
    panels[1].sharey(panels[0])
    for ax, (title, bars) in zip(panels, barcodes.items(), strict=True):
        lengths = np.sort(np.diff(bars).ravel())[::-1][:10]
        ax.bar(range(1, 11), lengths, color=[ORANGE, *[FAINT] * 9])
        finish(ax, title, xlabel="the ten longest bars", ylabel="persistence", xticks=[])
    save("outliers", figure)


def betti_curves() -> None:
    gaussians = {
        "round": (stats.multivariate_normal([0, 0]), BLUE, "-"),
        "stretched": (invariance.families.stretched_gaussian(2), ORANGE, "--"),
        "wider": (invariance.families.scaled_gaussian(2), GREEN, "-"),
    }
    figure = new_figure(8.4, 2.6)
    *clouds, loops = figure.subplots(1, 4, width_ratios=[1, 1, 1, 2.2])
    for seed, (name, (gaussian, colour, style)) in enumerate(gaussians.items()):
        ax = clouds[seed]
        ax.scatter(*gaussian.rvs(500, random_state=seed).T, s=3, color=colour, linewidths=0)
        ax.set(xlim=(-7, 7), ylim=(-7, 7), xticks=[], yticks=[], aspect="equal")
        ax.set_title(name, fontsize="medium")
        curves = invariance.betti_curves(gaussian, seed=seed, n_jobs=1)
        loops.semilogx(curves.t, curves.mean[:, 1], style, color=colour, label=name)
    finish(loops, "Betti curves", xlabel="scale t", ylabel="loops per point")
    loops.legend(frameon=False)
    save("betti-curves", figure)


def releases() -> None:
    ring = 0.6 * cw.datasets.circle(600, noise=0)
    graph = privacy.dot_product_graph(np.insert(ring, 0, 0.7, axis=1), seed=1)
    embeddings = {"The original network": privacy.spectral_embedding(graph)}
    for epsilon in (2, 1, 0.3):
        with warnings.catch_warnings(action="ignore", category=privacy.PrivacyWarning):
            release = privacy.edge_flip(graph, epsilon, insecure_seed=0)  # so the picture repeats
        title = f"ε = {epsilon}: {privacy.flip_probability(epsilon):.0%} flipped"
        embeddings[title] = privacy.spectral_embedding(release, epsilon=epsilon)
    figure = new_figure(8.4, 2.3)
    for ax, (title, embedding) in zip(figure.subplots(1, 4), embeddings.items(), strict=True):
        plot_cloud(ax, embedding.points[:, 1:], title, BLUE)
    save("releases", figure)


def modes() -> None:
    target = hmc.targets.gaussian_mixture([[4, 0], [-4, 0]])
    figure = new_figure(8.4, 2.4)
    samplers = {"Ordinary HMC": 0, "Repelling-attracting HMC": None}
    panels = figure.subplots(1, 2, sharey=True)
    for ax, (title, friction) in zip(panels, samplers.items(), strict=True):
        chains = hmc.sample(
            target.log_density,
            target.gradient,
            target.start,
            draws=300,
            chains=1,
            friction=friction,
        )
        ax.plot(chains.draws[0, :, 0], ".-", color=BLUE, linewidth=0.3, markersize=3)
        switches = chains.switches(target.centres).sum()
        finish(ax, f"{title}: {switches} changes of mode", xlabel="draw")
    panels[0].set(ylabel="first parameter", yticks=[-4, 0, 4])
    save("modes", figure)


METHODS = (matching, outliers, betti_curves, releases, modes)

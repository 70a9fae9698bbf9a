"""The privacy widget: the shape of a release beside that of the original graph."""

from collections.abc import Iterator
from threading import Event
from typing import Any

import ipywidgets as ipw
import numpy as np

from cmpi_widget import datasets, privacy
from cmpi_widget.checks import require_positive, whole_number
from cmpi_widget.figures.diagram import plot_diagram
from cmpi_widget.figures.style import FEATURE_COLOURS, feature_colours
from cmpi_widget.homology.cech import require_tractable
from cmpi_widget.privacy import Shape
from cmpi_widget.privacy.graphs import releasable
from cmpi_widget.verdict.answer import FEATURE_NOUNS
from cmpi_widget.widgets.kit.panels import Card, Dashboard, StatusBar, row, styled, toolbar
from cmpi_widget.widgets.kit.plots import DiagramPlot, ScatterPlot, legend, shades
from cmpi_widget.widgets.kit.runner import Runner
from cmpi_widget.workers import Progress

_MECHANISMS = {"edgeFlip": privacy.edge_flip, "LaplaceFlip": privacy.laplace_flip}
_DEGREES = (0, 1)


class PrivacyExplorer(Dashboard):
    """Move ε and see what a release keeps of a graph's embedding, diagram and clusters.

    This is a tool for whoever holds the graph, since it shows the original too. `.private` and
    `.original` are the two shapes, with a row for each of `.vertices`; `.spent` is the total ε of
    the releases drawn. The picture kept in a saved notebook shows the latest release alone.
    """

    def __init__(
        self,
        graph: Any = None,
        *,
        vertices: Any = None,
        epsilon: float = 2.0,
        dimension: int = 3,
        n_clusters: int = 2,
    ) -> None:
        network = releasable(_two_rings() if graph is None else graph, vertices)
        self.vertices = network.vertices
        self._dimension = whole_number("dimension", dimension, 2, len(self.vertices))
        require_tractable(len(self.vertices), dimension)
        self._matrix = network.full(bytes_per_pair=4)
        self.original: Shape | None = None
        self.private: Shape | None = None
        self.spent = 0.0
        self._release: tuple[Any, ...] = (None, None, None)  # ε, mechanism, matrix

        power = np.log10(require_positive("epsilon", epsilon))
        self.epsilon = ipw.FloatLogSlider(
            value=epsilon,
            min=min(-1, power),
            max=max(1, power),
            step=0.01,
            description="Privacy budget ε",
            tooltip="Lower is more private. Each change makes a new release",
            continuous_update=False,
        )
        self.mechanism = ipw.Dropdown(options=list(_MECHANISMS), description="Mechanism")
        self.n_clusters = ipw.IntSlider(
            value=whole_number("n_clusters", n_clusters, 1),
            min=1,
            max=max(len(FEATURE_COLOURS), n_clusters),
            description="Clusters",
            continuous_update=False,
        )
        self._headline = styled(ipw.HTML(), "cmpi-answer")
        self._cost = styled(ipw.HTML(), "cmpi-note")
        self._private = _ShapeView("private", dimension)
        self._original = _ShapeView("NOT private", dimension)
        runner = Runner()
        super().__init__(
            toolbar(self.epsilon, self.mechanism, self.n_clusters),
            StatusBar(runner),
            self._headline,
            row(*self._private.cards),
            styled(ipw.HTML("The original graph: <b>NOT private</b>"), "cmpi-answer"),
            self._cost,
            row(*self._original.cards),
            runner=runner,
            still=lambda: self.private and _figure(self.private, self._headline.value),
        )
        self._asked: tuple[Any, ...] = ()
        for control in (self.epsilon, self.mechanism, self.n_clusters):
            self.watch(control, "value", self._recompute)

    def _recompute(self) -> None:
        asked = self.epsilon.value, self.mechanism.value, self.n_clusters.value
        if asked != self._asked:
            self._asked = asked
            self.runner.stream(lambda cancel: self._job(*asked, cancel), self._draw, "Flipping")

    def _job(self, epsilon: float, name: str, n_clusters: int, cancel: Event) -> Iterator[Progress]:
        flip, release = _MECHANISMS[name], self._release
        if release[:2] != (epsilon, name):  # clustering a release again spends nothing
            release = epsilon, name, flip(self._matrix, epsilon)
        yield Progress("Embedding")
        options: dict[str, Any] = {"dimension": self._dimension, "n_clusters": n_clusters}
        private = privacy.graph_shape(
            release[2], epsilon=epsilon, mechanism=flip.__name__, **options
        )
        yield Progress("Comparing with the original")
        original = self.original
        if original is None or original.clusters.max() + 1 != n_clusters:
            original = privacy.graph_shape(self._matrix, **options)
        gap = private.distance(original)
        cost = (
            f"Nor is this comparison: the loops differ by {gap.distance:.2f} ± "
            f"{gap.error_bound:.2f} in shift-invariant log-bottleneck distance, and the clusters "
            f"agree to {private.agreement(original):.2f} in adjusted Rand index."
        )
        yield Progress("Drawing", finished=True, result=lambda: (release, private, original, cost))

    def _draw(self, found: tuple, _: bool) -> None:
        release, self.private, self.original, self._cost.value = found
        epsilon, name, _matrix = release
        if release is not self._release:
            self._release, self.spent = release, self.spent + epsilon
        flipped = privacy.flip_probability(epsilon, _MECHANISMS[name].__name__)
        self._headline.value = (
            f"A release at ε = {epsilon:.3g}: each pair flips with probability {flipped:.3g}. "
            f"All the releases drawn so far spend ε = {self.spent:.3g}."
        )
        self._private.draw(found[1])
        self._original.draw(found[2])


class _ShapeView:
    """Its limits and colours come from its own shape, so a private one tells nothing more."""

    def __init__(self, mark: str, dimension: int) -> None:
        labels = [f"coordinate {axis + 1}" for axis in _plane(dimension)]
        self._plots: tuple[Any, ...] = (
            ScatterPlot(*labels, size=4),
            DiagramPlot(size=5),
            ScatterPlot(*labels, size=4),
        )
        self.cards = [
            Card(f"{title}, {mark}", plot)
            for title, plot in zip(("Embedding", "Diagram", "Clusters"), self._plots, strict=True)
        ]

    def draw(self, shape: Shape) -> None:
        (embedding, diagram, clusters), points = self._plots, _planar(shape)
        embedding.show(points, shades(shape.embedding[:, 0]))
        values = ", ".join(f"{value:.5g}" for value in shape.embedding.eigenvalues.round(1))
        self.cards[0].say(f"Coloured by coordinate 1 · eigenvalues {values}")
        diagram.show(*_bars(shape))
        key = legend({f"{FEATURE_NOUNS[k]}s": FEATURE_COLOURS[k] for k in _DEGREES})
        self.cards[1].caption.value = f"{key} Čech bars, as ball radii"
        clusters.show(points, feature_colours(shape.clusters))
        sizes = ", ".join(f"{size:,}" for size in np.bincount(shape.clusters)[:8])
        self.cards[2].say(f"ToMATo: {sizes} vertices")


def _two_rings() -> Any:
    radii = np.repeat([0.2, 0.7], 1000)[:, None]
    ring = datasets.circle(2000, noise=0) * radii
    return privacy.dot_product_graph(np.insert(ring, 0, np.sqrt(0.5), axis=1), seed=1)


def _plane(dimension: int) -> tuple[int, int]:
    """The first coordinate mostly measures degree, so the next two show more."""
    return (1, 2) if dimension > 2 else (0, 1)


def _planar(shape: Shape) -> np.ndarray:
    return shape.embedding[:, _plane(shape.embedding.shape[1])]


def _bars(shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    bars = np.vstack([shape.barcodes[k] for k in _DEGREES])
    colours = feature_colours(np.repeat(_DEGREES, [len(shape.barcodes[k]) for k in _DEGREES]))
    finite = np.isfinite(bars[:, 1])
    return bars[finite], colours[finite]


def _figure(shape: Shape, title: str) -> Any:
    from cmpi_widget.figures.canvas import new_figure

    figure = new_figure(9, 4)
    figure.suptitle(title, fontsize=10)
    cloud, diagram = figure.subplots(1, 2)
    cloud.scatter(*_planar(shape).T, s=5, c=feature_colours(shape.clusters))
    cloud.set(aspect="equal", title="Embedding and clusters")
    plot_diagram(diagram, *_bars(shape))
    diagram.set(xlabel="birth (radius)", ylabel="death (radius)", title="Components and loops")
    return figure

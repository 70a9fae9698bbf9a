"""The privacy widget: the shape of a release and, on request, that of the original graph."""

from collections.abc import Iterator
from dataclasses import replace
from threading import Event
from typing import Any

import ipywidgets as ipw
import numpy as np
from traitlets import validate

from cmpi_widget import datasets, privacy
from cmpi_widget.checks import require_positive, whole_number
from cmpi_widget.figures.diagram import plot_diagram
from cmpi_widget.figures.style import FEATURE_COLOURS, feature_colours
from cmpi_widget.homology.cech import require_tractable
from cmpi_widget.privacy import Shape
from cmpi_widget.privacy.embedding import noise_level
from cmpi_widget.privacy.graphs import releasable
from cmpi_widget.privacy.shape import shape_of
from cmpi_widget.verdict.answer import FEATURE_NOUNS
from cmpi_widget.widgets.companions.resume import Resume
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import Card, Dashboard, StatusBar, row, styled, toolbar
from cmpi_widget.widgets.kit.plots import DiagramPlot, ScatterPlot, legend, shades
from cmpi_widget.widgets.kit.runner import Runner, Status
from cmpi_widget.workers import Progress

_MECHANISMS = {"edgeFlip": privacy.edge_flip, "LaplaceFlip": privacy.laplace_flip}
_DEGREES = (0, 1)


class PrivacyExplorer(Dashboard):
    """Move ε and see the embedding, diagram and clusters of a graph's private release.

    Parameters
    ----------
    graph : graph, optional
        As for `privacy.edge_flip`. By default, an example with two rings.
    vertices : iterable or "listed", optional
        The public vertices, which an edge list needs.
    epsilon, n_clusters
        Where the sliders start.
    dimension : int
        Of the embedding.
    show_original : bool, optional
        Also draw the original graph and compare the two. **That is not private**, and a saved
        notebook may keep it. By default only the example is shown so.

    Attributes
    ----------
    private : Shape or None
        Of the latest release, with a row for each of `vertices`.
    spent : float
        The total ε of the releases drawn.
    """

    def __init__(
        self,
        graph: Any = None,
        *,
        vertices: Any = None,
        epsilon: float = 2.0,
        dimension: int = 3,
        n_clusters: int = 2,
        show_original: bool | None = None,
    ) -> None:
        if show_original not in (None, True, False):
            raise TypeError(f"show_original must be True or False; got {show_original!r}.")
        self._compares = graph is None if show_original is None else show_original
        network = releasable(_two_rings() if graph is None else graph, vertices)
        self.vertices = network.vertices
        self._dimension = whole_number("dimension", dimension, 2, len(self.vertices))
        require_tractable(len(self.vertices), dimension)
        self._matrix = network.full(bytes_per_pair=4)
        self._original: tuple[int, Shape] | None = None  # with the clusters asked for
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
        self.mechanism = light.Dropdown(options=list(_MECHANISMS), description="Mechanism")
        self.n_clusters = ipw.IntSlider(
            value=whole_number("n_clusters", n_clusters, 1),
            min=1,
            max=max(len(FEATURE_COLOURS), n_clusters),
            description="Clusters",
            continuous_update=False,
        )
        self._headline = styled(light.HTML(), "cmpi-answer")
        self._noise = styled(light.HTML(), "cmpi-note")
        self._views = [_ShapeView("private", dimension)]
        runner = _UntimedRunner()
        parts = [self._headline, self._noise, row(*self._views[0].cards)]
        if self._compares:
            self._cost = styled(light.HTML(), "cmpi-note")
            self._views.append(_ShapeView("NOT private", dimension))
            heading = styled(light.HTML("The original graph: <b>NOT private</b>"), "cmpi-answer")
            parts += [heading, self._cost, row(*self._views[1].cards)]
        super().__init__(
            toolbar(self.epsilon, self.mechanism, self.n_clusters),
            StatusBar(runner),
            Resume(runner, self._recompute),
            *parts,
            runner=runner,
            still=lambda: self.private and _figure(self.private, self._headline.value),
            words=lambda: self._headline.value,
        )
        self._asked: tuple[Any, ...] = ()
        for control in (self.epsilon, self.mechanism, self.n_clusters):
            self.watch(control, "value", self._follow_controls)

    @property
    def original(self) -> Shape:
        """The shape of the original graph, computed when asked for. **It is not private.**"""
        return self._original_in(self.n_clusters.value)

    def _original_in(self, n_clusters: int) -> Shape:
        known = self._original
        if known is None or known[0] != n_clusters:
            embedding = privacy.spectral_embedding(self._matrix, self._dimension)
            known = self._original = n_clusters, shape_of(embedding, n_clusters)
        return known[1]

    def _settings(self) -> tuple[float, str, int]:
        return self.epsilon.value, self.mechanism.value, self.n_clusters.value

    def _follow_controls(self) -> None:
        if self._settings() != self._asked:
            self._recompute()

    def _recompute(self) -> None:
        self._asked = asked = self._settings()
        self.runner.stream(lambda cancel: self._job(*asked, cancel), self._draw, "Flipping")

    def _job(self, epsilon: float, name: str, n_clusters: int, cancel: Event) -> Iterator[Progress]:
        flip, release = _MECHANISMS[name], self._release
        if release[:2] != (epsilon, name):  # clustering a release again spends nothing
            release = epsilon, name, flip(self._matrix, epsilon)
        yield Progress("Embedding")
        embedding = privacy.spectral_embedding(
            release[2], self._dimension, epsilon=epsilon, mechanism=flip.__name__
        )
        shapes, cost = [shape_of(embedding, n_clusters)], ""
        if self._compares:
            yield Progress("Comparing with the original")
            shapes.append(self._original_in(n_clusters))
            cost = _cost(*shapes)
        yield Progress("Drawing", finished=True, result=lambda: (release, shapes, n_clusters, cost))

    def _draw(self, found: tuple, _: bool) -> None:
        release, shapes, n_clusters, cost = found
        (epsilon, name, _matrix), self.private = release, shapes[0]
        if release is not self._release:
            self._release, self.spent = release, self.spent + epsilon
        flipped = privacy.flip_probability(epsilon, _MECHANISMS[name].__name__)
        self._headline.value = (
            f"A release at ε = {epsilon:.3g}: each pair flips with probability {flipped:.3g}. "
            f"All the releases drawn so far spend ε = {self.spent:.3g}."
        )
        self._noise.value = _noise(shapes[0], flipped)
        if self._compares:
            self._cost.value = cost
        for view, shape in zip(self._views, shapes, strict=True):
            view.draw(shape, n_clusters)


class _UntimedRunner(Runner):
    """Running time is no part of a release, so it is not shown."""

    @validate("status")
    def _drop_the_time(self, proposal: Any) -> Status:
        return replace(proposal.value, seconds_taken=None)


def _noise(shape: Shape, flipped: float) -> str:
    level = noise_level(len(shape.embedding), flipped)
    strong = int(np.count_nonzero(np.abs(shape.embedding.eigenvalues) > level))
    reach = f"The flips alone give eigenvalues up to about {level:.3g}"
    if strong == shape.embedding.shape[1]:
        return f"{reach}, and every coordinate is above that."
    if strong:
        return f"{reach}, so from coordinate {strong + 1} on the embedding may be noise."
    return f"{reach}, so this release cannot be told from pure noise, nor can its clusters."


def _cost(private: Shape, original: Shape) -> str:
    gap = private.distance(original)
    clusters = f"the clusters agree to {private.agreement(original):.2f} in adjusted Rand index"
    if not (private.clusters.any() and original.clusters.any()):
        clusters = "a single cluster leaves no agreement to measure"
    return (
        f"Nor is this comparison: the loops differ by {gap.distance:.2f} ± {gap.error_bound:.2f} "
        f"in shift-invariant log-bottleneck distance, and {clusters}."
    )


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

    def draw(self, shape: Shape, n_clusters: int) -> None:
        (embedding, diagram, clusters), points = self._plots, _planar(shape)
        embedding.show(points, shades(shape.embedding[:, 0]))
        values = ", ".join(f"{value:.5g}" for value in shape.embedding.eigenvalues.round(1))
        self.cards[0].say(f"Coloured by coordinate 1 · eigenvalues {values}")
        diagram.show(*_bars(shape))
        key = legend({f"{FEATURE_NOUNS[k]}s": FEATURE_COLOURS[k] for k in _DEGREES})
        self.cards[1].caption.value = f"{key} Čech bars, as ball radii"
        clusters.show(points, feature_colours(shape.clusters))
        sizes = ", ".join(f"{size:,}" for size in np.bincount(shape.clusters)[:8])
        found = shape.clusters.max() + 1
        short = f". It finds only {found} of {n_clusters} clusters here" * int(found < n_clusters)
        self.cards[2].say(f"ToMATo: {sizes}{', …' * int(found > 8)} vertices{short}")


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

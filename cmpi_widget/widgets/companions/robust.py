"""The robust widget: a cluttered cloud, and its plain and robust diagrams side by side."""

from functools import partial
from html import escape
from typing import Any

import ipywidgets as ipw
import numpy as np

from cmpi_widget import datasets
from cmpi_widget.figures.diagram import plot_diagram
from cmpi_widget.figures.style import FAINT, FEATURE_COLOURS
from cmpi_widget.formatting import number_text
from cmpi_widget.robust.clutter import METHODS, DiagramPair, Side
from cmpi_widget.robust.grids import persistence
from cmpi_widget.verdict.answer import FEATURE_NOUNS
from cmpi_widget.widgets.companions.resume import Resume
from cmpi_widget.widgets.companions.robust_model import MAX_SHARE, RobustModel
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import Card, Control, Dashboard, StatusBar, row, styled, toolbar
from cmpi_widget.widgets.kit.plots import HAZE, DiagramPlot, ScatterPlot, colour_bar, shades

_WEIGHT_MAP = "coolwarm"  # both ends show in either theme
_KINDS = {"scattered": "uniform", "a clump in the middle": "clump", "a far ring": "ring"}
_LESSONS = {
    "robust KDE": "The robust KDE drops points in sparse places. It cannot tell a dense clump, or "
    "clutter that outnumbers the data, from signal.",
    "median-of-means distance": "One stray point changes the plain distance. The median ignores "
    "outliers until they are near a place in half of the blocks.",
    "median-of-means kernel distance": "The kernel distance already averages, so the median adds "
    "little, and its random blocks add noise.",
}
_ALIKE = 1.5  # the ratio within which two diagrams have moved about as far
_STILL = 0.02  # of the diagrams' range: a move that does not show


class RobustExplorer(Dashboard):
    """Add outliers to a cloud and watch a plain and a robust filter cope.

    Parameters
    ----------
    X : array-like, optional
        By default a noisy circle. A large cloud is shown by 1,000 random rows, and one with more
        than two columns by its first two principal components.
    method : {"robust KDE", "median-of-means distance", "median-of-means kernel distance"}
    outlier_kind : {"uniform", "clump", "ring"}
        As in `robust.add_clutter`.
    outlier_share : float, optional
        From 0 to 0.7. By default 0.3 for the circle, and 0 for your own cloud.
    sigma : float, optional
        The bandwidth; by default a fifth of the cloud's radius, or a third for kernel distances.
    blocks : int, optional
        Of the median of means; by default a tenth of the rows.
    degree : {0, 1}
        Clusters or loops.
    seed, n_jobs, executor
        As in `cmpi`.

    Attributes
    ----------
    model : RobustModel
        The settings stay assignable on it, and `model.comparison` holds what is drawn.
    """

    def __init__(
        self,
        X: Any = None,
        *,
        method: str = "robust KDE",
        outlier_kind: str = "uniform",
        outlier_share: float | None = None,
        sigma: float | None = None,
        blocks: int | None = None,
        degree: int = 1,
        seed: int = 0,
        n_jobs: int = -1,
        executor: Any = None,
    ) -> None:
        if outlier_share is None:  # a user's own cloud is first shown as it is
            outlier_share = 0.3 if X is None else 0.0
        given = {"sigma": sigma, "blocks": blocks}
        self.model = model = RobustModel(
            datasets.circle(800, noise=0.05) if X is None else X,
            seed=seed,
            n_jobs=n_jobs,
            executor=executor,
            method=method,
            outlier_kind=outlier_kind,
            outlier_share=outlier_share,
            degree=degree,
            **{name: value for name, value in given.items() if value is not None},
        )
        self.controls = _controls(model)
        self.cloud = Card("Cloud", ScatterPlot(), hint="Points by weight, over the robust filter")
        self.plain, self.robust = (
            Card(title, DiagramPlot(size=7), hint="Bars in the grey band may be sampling error")
            for title in ("Plain diagram", "Robust diagram")
        )
        self.headline = styled(light.HTML(), "cmpi-answer")
        self.resume = Resume(model.runner, model.recompute)
        self._lesson = styled(light.HTML(), "cmpi-note")
        super().__init__(
            toolbar(*self.controls.values()),
            StatusBar(model.runner),
            self.resume,
            self.headline,
            self._lesson,
            row(self.cloud, self.plain, self.robust),
            runner=model.runner,
            still=lambda: model.comparison and _figure(model.comparison, model.degree),
            words=lambda: self.headline.value,
        )
        for name, widget in self.controls.items():
            control = Control(widget, partial(self._take_setting, name))
            self.watch(model, name, partial(self._show_setting, control, name))
        self.watch(model, "comparison", self._draw_cloud)
        self.watch(model, "comparison degree", self._draw_diagrams)
        self.on_close(model.unobserve_all)
        model.recompute()

    def _take_setting(self, name: str, value: Any) -> None:
        setattr(self.model, name, value / 100 if name == "outlier_share" else value)

    def _show_setting(self, control: Control, name: str) -> None:
        value = getattr(self.model, name)
        control.set(round(100 * value, 9) if name == "outlier_share" else value)
        self._lesson.value = _LESSONS[self.model.method]
        for setting in ("sigma", "blocks"):
            self.controls[setting].disabled = setting not in METHODS[self.model.method].settings

    def _draw_cloud(self) -> None:
        if (shown := self.model.comparison) is None:
            return
        plot, weights = self.cloud.children[1], shown.weights
        shade = _shade(shown.robust)
        plot.raster(shade, shown.bounds.ravel(), HAZE, low=0, high=1)
        plot.show(shown.points, shades(weights, _WEIGHT_MAP))
        key = colour_bar(
            _WEIGHT_MAP, f"{_weight_name(shown)} {weights.min():.2g}", f"{weights.max():.2g}"
        )
        self.cloud.caption.value = f"{key} {escape(self.model.scene.note)}"

    def _draw_diagrams(self) -> None:
        if (shown := self.model.comparison) is None:
            return
        degree = self.model.degree
        self.headline.value = _headline(shown, degree)
        for card, side in ((self.plain, shown.plain), (self.robust, shown.robust)):
            bars, colours = _coloured_bars(side, degree)
            card.children[1].show(bars, colours, band=_width(side, degree), span=_span(shown))
            card.say(" · ".join(_facts(side, degree)))


def _controls(model: RobustModel) -> dict[str, Any]:
    low, high = np.log10(model.sigma_range)
    on_release = {"continuous_update": False}
    return {
        "method": light.Dropdown(options=list(METHODS), description="Filter"),
        "outlier_kind": light.Dropdown(options=_KINDS, description="Outliers"),
        # In percent, since a slider reads a typed "30%" as 30.
        "outlier_share": ipw.FloatSlider(
            max=100 * MAX_SHARE,
            step=1,
            readout_format=".0f",
            description="Outlier share, %",
            tooltip="The outliers to add, as a percentage of all the points",
            **on_release,
        ),
        "sigma": ipw.FloatLogSlider(
            min=low,
            max=high,
            step=0.01,
            description="Bandwidth σ",
            tooltip="The width of the Gaussian kernel",
            **on_release,
        ),
        "blocks": ipw.IntSlider(
            min=1,
            max=len(model.scene.points),
            description="Blocks Q",
            tooltip="The median resists outliers in fewer than half the blocks",
            **on_release,
        ),
        "degree": light.Dropdown(options={"clusters": 0, "loops": 1}, description="Features"),
    }


def _shade(side: Side) -> np.ndarray:
    """The filter with y along the rows, light everywhere and darkest at the data."""
    values = side.grid.values.T * (1 if side.grid.is_density else -1)
    return 0.55 * (values - values.min()) / (np.ptp(values) or 1)


def _weight_name(shown: DiagramPair) -> str:
    return "relative weight" if shown.robust.grid.is_density else "weight (radius)"


def _span(shown: DiagramPair) -> tuple[float, float]:
    """The range of values that both diagrams share."""
    sides = (shown.plain, shown.robust)
    if shown.robust.grid.is_density:
        return 0.0, max(side.grid.values.max() for side in sides)
    bars = np.vstack([bars for side in sides for bars in side.bars])
    finite = bars[np.isfinite(bars)]
    return finite.min(), finite.max()


def _headline(shown: DiagramPair, degree: int) -> str:
    if not shown.added:
        return "No outliers have been added."
    plain, robust = shown.plain.moved[degree], shown.robust.moved[degree]
    if max(plain, robust) < _STILL * np.ptp(_span(shown)):
        return "The outliers barely move either diagram."
    verdict = "The two filters fare alike"
    if max(plain, robust) > _ALIKE * min(plain, robust):
        verdict = f"The {'robust' if robust < plain else 'plain'} filter holds better"
    return (
        f"{verdict}: the outliers move the plain diagram by {number_text(plain, 2)} and the robust "
        f"one by {number_text(robust, 2)}."
    )


def _width(side: Side, degree: int) -> float:
    return side.widths[degree] if side.widths else 0.0


def _beyond_band(side: Side, degree: int) -> np.ndarray:
    return persistence(side.bars[degree]) > (side.widths[degree] if side.widths else np.inf)


def _coloured_bars(side: Side, degree: int) -> tuple[np.ndarray, np.ndarray]:
    """Shortest first, so that the significant ones lie on top."""
    colours = np.where(_beyond_band(side, degree), FEATURE_COLOURS[0], FAINT)
    return side.bars[degree][::-1], colours[::-1]


def _facts(side: Side, degree: int) -> list[str]:
    longest = persistence(side.bars[degree]).max(initial=0)
    facts = [f"longest bar {number_text(longest)}"] if np.isfinite(longest) else []
    if side.widths is None:
        facts.append("no band yet")
    else:
        count = int(_beyond_band(side, degree).sum())
        noun = FEATURE_NOUNS[degree] + "s" * (count > 1)
        facts.append(f"{count or 'no'} {noun} beyond the 95% band")
    return [side.function.describe(), *facts]


def _figure(shown: DiagramPair, degree: int) -> Any:
    from cmpi_widget.figures.canvas import new_figure

    figure = new_figure(11, 3.7)
    figure.suptitle(_headline(shown, degree), fontsize=10)
    cloud, *diagrams = figure.subplots(1, 3)
    extent = [end for axis in shown.robust.grid.axes for end in axis[[0, -1]]]
    cloud.imshow(_shade(shown.robust), "Greys", vmin=0, vmax=1, extent=extent, origin="lower")
    dots = cloud.scatter(*shown.points.T, s=6, c=shown.weights, cmap=_WEIGHT_MAP)
    cloud.axis(extent)
    figure.colorbar(dots, label=_weight_name(shown), shrink=0.8)
    for axes, side in zip(diagrams, (shown.plain, shown.robust), strict=True):
        plot_diagram(
            axes, *_coloured_bars(side, degree), band=_width(side, degree), span=_span(shown)
        )
        axes.set_title("\n".join(_facts(side, degree)), fontsize=9)
    return figure

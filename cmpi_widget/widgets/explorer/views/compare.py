"""The CMPI beside the reference method's images, or beside other CMPIs, on one grid."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any

import ipywidgets as ipw

from cmpi_widget.analysis.pipeline import Analysis
from cmpi_widget.core.options import Options
from cmpi_widget.figures.image import Image
from cmpi_widget.figures.tables import table_html
from cmpi_widget.paper.comparison import Comparison, compare, persistence_image
from cmpi_widget.paper.reference import Reference, ReferenceRun
from cmpi_widget.results.calls import result_steps
from cmpi_widget.widgets.explorer.code import notebook_variables
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.explorer.views.image_strip import ImageStrip
from cmpi_widget.widgets.kit.panels import (
    Card,
    Control,
    Panel,
    StatusBar,
    button,
    row,
    show,
    styled,
    toolbar,
)
from cmpi_widget.widgets.kit.runner import Runner
from cmpi_widget.workers import Progress

_MOST_KEPT = 5
_LISTED = ["prevalence", "birth", "death", "support"]

# What is compared with the current result: its reference method, and images kept by title.
Others = tuple[Reference | None, dict[str, Image]]


class ComparePanel(Panel):
    """`comparison` and `reference` hold what is on display, or None."""

    def __init__(self, model: Model) -> None:
        self._model, self.runner = model, Runner()
        self.comparison: Comparison | None = None
        self.reference: Reference | None = None
        self._kept: dict[str, Image] = {}
        self.buttons = {
            "reference": button(
                "Add the reference method",
                self.add_reference,
                "The persistence image and the prevalence image of all rows. For small clouds only",
            ),
            "keep": button(
                "Keep this CMPI", self.keep, "Then change the options or the data, to compare them"
            ),
            "clear": button("Clear", self.clear, "Remove the other images"),
        }
        other = ipw.Text(
            description="Add the CMPI of other data",
            placeholder="variable or file, then Enter",
            tooltip="It is analysed with the same options and sample size",
            continuous_update=False,
        )
        self.other = Control(styled(other, "cmpi-wide"), self.add_data)
        self.strip = ImageStrip(model)
        self._distances, self._scores = ipw.HTML(), ipw.HTML()
        self._distance_card = Card("L1 distances", self._distances)
        self._score_card = Card("Bars of all rows, by prevalence", self._scores)
        self._score_card.say("Support is the number of samples that match the bar.")
        super().__init__(
            toolbar(self.buttons["reference"], self.buttons["keep"], other, self.buttons["clear"]),
            StatusBar(self.runner),
            self.strip,
            row(self._distance_card, self._score_card),
            classes="cmpi-compare",
        )
        self.on_close(self.runner.cancel)
        self.watch(model, "result", self._follow_result)

    def add_reference(self) -> None:
        model, kept = self._model, self._kept
        cloud, samples = model.cloud, model.result.samples
        options = replace(self._as_applied(), samples=samples, checkpoint=None)

        def gather(cancel: Event) -> Generator[Any, None, Others]:
            record = yield from ReferenceRun(cloud, options, cancel).on_samples(samples)
            return Reference(record), kept

        self._start(gather)

    def keep(self) -> None:
        model = self._model
        name = "X" if model.source is None else model.source.code
        self._redraw(self.reference, _with(self._kept, name, model.result))

    def add_data(self, name: str) -> None:
        """Add the CMPI of a variable of the notebook, or else of the file of that name."""
        model, reference, kept = self._model, self.reference, self._kept
        if not (name := name.strip()):
            return
        own, size = self._as_applied(), model.result.sample_size

        def gather(cancel: Event) -> Generator[Any, None, Others]:
            options = _for_other_data(own, size)
            for step in result_steps(
                Analysis(notebook_variables().get(name, name)), options, cancel
            ):
                yield Progress(step.stage, step.done, step.total, step.seconds_left)
            return reference, _with(kept, name, step.result())

        self.other.set("")
        self._start(gather)

    def clear(self) -> None:
        self._redraw(None, {})

    def _as_applied(self) -> Options:
        """The result's options, with the PCA that the search for a sample size may have added."""
        return replace(self._model.result_options, pca=self._model.result.options["pca"])

    def _follow_result(self) -> None:
        missing = self._model.result is None
        self.buttons["reference"].disabled = missing or self._model.cloud is None
        self.buttons["keep"].disabled = self.other.widget.disabled = missing
        self._redraw(None, self._kept)

    def _redraw(self, reference: Reference | None, kept: dict[str, Image]) -> None:
        def gather(_: Event) -> Generator[Any, None, Others]:
            yield Progress("Drawing")
            return reference, kept

        self.reference, self._kept = reference, kept
        self._start(gather)

    def _start(self, gather: Callable[[Event], Generator[Any, None, Others]]) -> None:
        result = self._model.result

        def job(cancel: Event) -> Iterator[Any]:
            reference, kept = yield from gather(cancel)
            yield Progress(
                "Drawing", finished=True, result=partial(_compared, result, reference, kept)
            )

        self.runner.stream(job, lambda found, _: self._draw(*found))

    def _draw(
        self, comparison: Comparison | None, reference: Reference | None, kept: dict[str, Image]
    ) -> None:
        self.comparison, self.reference, self._kept = comparison, reference, kept
        self.strip.show({} if comparison is None else comparison.images)
        show(self._distance_card, comparison is not None)
        show(self._score_card, reference is not None)
        if comparison is not None:
            self._distances.value = table_html(comparison.distances.round(2))
            sigma = next(iter(comparison.images.values())).sigma
            self._distance_card.say(f"0 if equal, 2 if disjoint. All images have σ = {sigma:.3g}.")
        if reference is not None:
            self._scores.value = table_html(reference.features[_LISTED].head())


def _for_other_data(options: Options, sample_size: int) -> Options:
    if not (options.weights is None or callable(options.weights)):
        raise ValueError("The weights belong to this data's rows, so other data cannot share them.")
    return replace(options, sample_size=sample_size, samples=None, checkpoint=None)


def _with(kept: dict[str, Image], name: str, result: Any) -> dict[str, Image]:
    """The latest kept images, and this result's under a new number."""
    number = 1 + max((int(title.partition(".")[0]) for title in kept), default=0)
    name = name if len(name) <= 24 else f"…{name[-23:]}"
    latest = dict(list(kept.items())[1 - _MOST_KEPT :])
    return latest | {f"{number}. {name}, s = {result.sample_size}": result.image}


def _compared(result: Any, reference: Reference | None, kept: dict[str, Image]) -> tuple:
    images = {} if result is None else {"This CMPI": result.image}
    if reference is not None:
        looks = {name: reference.options[name] for name in ("sigma", "resolution")}
        images["Reference image"] = reference.image
        images["Persistence image"] = persistence_image(reference.bars, **looks)
    comparison = compare(images | kept) if reference is not None or kept else None
    if comparison is not None:
        comparison.distances  # noqa: B018  (computed here, before the drawing lock is taken)
    return comparison, reference, kept

"""The images that the Compare tab holds, and their computation. It works without a display."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from threading import Event
from typing import Any

import numpy as np
from traitlets import Any as AnyTrait
from traitlets import HasTraits, Tuple

from cmpi_widget.analysis.pipeline import Analysis
from cmpi_widget.core.record import Record
from cmpi_widget.figures.image import Image
from cmpi_widget.formatting import label_text
from cmpi_widget.paper.comparison import Comparison, compare, persistence_image
from cmpi_widget.paper.reference import Reference, ReferenceRun
from cmpi_widget.results.calls import load, result_steps
from cmpi_widget.results.face import Face
from cmpi_widget.verdict.answer import FEATURE_NOUNS
from cmpi_widget.widgets.explorer.changes import LOOKS
from cmpi_widget.widgets.explorer.code import notebook_variables
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.explorer.part import PartSource
from cmpi_widget.widgets.kit.runner import DRAWING, Runner, plain_words
from cmpi_widget.workers import Progress

MOST_IMAGES = 12
_LONGEST_NAME = 24
_REFERENCE = "the reference method"


@dataclass(frozen=True, eq=False)
class _Kept:
    name: str
    image: Image
    options: dict[str, Any]
    record: Record | None = None  # for a test of the difference
    part: PartSource | None = None  # if its rows are only some of the data

    @classmethod
    def of(cls, name: str, item: Face | Image) -> _Kept:
        if isinstance(item, Image):
            return cls(name, item, {})
        record = item.record if isinstance(item.record, Record) else None
        return cls(name, item.image, item.options | {"sample_size": item.sample_size}, record)

    def overlaps(self, other: _Kept) -> bool:
        if self._whole_digest() != other._whole_digest():
            return False
        if self.part is None or other.part is None:
            return True
        return bool(np.isin(self.part.rows, other.part.rows).any())

    def _whole_digest(self) -> str | None:
        return self.part.whole.digest if self.part else self.record.digest if self.record else None


@dataclass(frozen=True, eq=False)
class _Request:
    name: str
    steps: Callable[[Event], Iterator[Progress]]  # the last gives a result or an image


class Lineup(HasTraits):
    """Requests wait their turn. Nothing leaves the lineup unasked without a line in `remarks`."""

    comparison = AnyTrait(None)
    waiting = Tuple()
    remarks = Tuple()

    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model, self.runner = model, Runner()
        self.reference: Reference | None = None
        self._kept: list[_Kept] = []
        self._graph: Any = None  # of the result whose samples the reference method uses
        self.runner.observe(self._drop_cancelled, "status")

    def follow_result(self) -> None:
        result = self._model.result
        graph = None if result is None else result.graph
        if graph is not self._graph:
            others = tuple(request for request in self.waiting if request.name != _REFERENCE)
            if self.reference is not None or others != self.waiting:
                self.remarks += ("The reference images were of the last result. Add them again.",)
            self._graph, self.reference, self.waiting = graph, None, others
        self._start()

    def add_reference(self) -> None:
        result = self._model.result
        options = replace(self._model.result_applied, samples=result.samples, checkpoint=None)

        def steps(cancel: Event) -> Iterator[Progress]:
            cloud = result.record.data("The reference method").cloud
            return ReferenceRun(cloud, options, cancel).run()

        if all(request.name != _REFERENCE for request in self.waiting):
            self._ask(_Request(_REFERENCE, steps))

    def keep(self) -> None:
        if self._has_room():
            self._kept.append(self._present())
            self.remarks = ()
            self._start()

    def add_data(self, name: str) -> None:
        """Add a variable of the notebook, or else the file of that name: data, or a result."""
        data = notebook_variables().get(name, name)
        options = replace(
            self._model.result_applied,
            sample_size=self._model.result.sample_size,
            samples=None,
            checkpoint=None,
        )

        def steps(cancel: Event) -> Iterator[Progress]:
            given = load(data) if isinstance(data, str) and data.endswith(".cmpi") else data
            if isinstance(given, Face | Image):
                yield Progress("Drawing", finished=True, result=lambda: given)
            elif options.weights is None or callable(options.weights):
                yield from result_steps(Analysis(given), options, cancel)
            else:
                raise ValueError("The weights belong to this data's rows. Others cannot use them.")

        if self._has_room():
            self._ask(_Request(name, steps))

    def other_rows(self) -> dict[str, Record]:
        """The added records that have none of the open rows, by the start of their titles."""
        if self._model.result is None:
            return {}
        own, others = self._present(), _numbered(self._kept)
        return {each.name: each.record for each in others if each.record and not each.overlaps(own)}

    def clear(self) -> None:
        self.reference, self._kept, self.waiting, self.remarks = None, [], (), ()
        self._start()

    def _present(self) -> _Kept:
        model = self._model
        part = model.source if isinstance(model.source, PartSource) else None
        return replace(_Kept.of(part.name if part else model.data_name, model.result), part=part)

    def _has_room(self) -> bool:
        if full := len(self._kept) + len(self.waiting) >= MOST_IMAGES:
            self.remarks = (f"There is room for {MOST_IMAGES} other images. Press Clear first.",)
        return not full

    def _ask(self, request: _Request) -> None:
        with DRAWING:
            busy = self.waiting and self.runner.busy
            self.waiting = (*self.waiting, request)
            if not busy:
                self.remarks = ()
                self._start()

    def _start(self) -> None:
        self.runner.stream(self._job, lambda found, _: self.set_trait("comparison", *found))

    def _drop_cancelled(self, change: Any) -> None:
        if change.new.state == "cancelled" and self.waiting:
            names = ", ".join(request.name for request in self.waiting)
            self.waiting, self.remarks = (), (*self.remarks, f"Cancelled, so not added: {names}.")

    def _job(self, cancel: Event) -> Iterator[Progress]:
        """Draw what there is, then again after each request. The last request's error is raised."""
        while True:
            yield Progress("Drawing", finished=True, result=self._compared)
            with DRAWING:
                if cancel.is_set() or not self.waiting:
                    return
                request = self.waiting[0]
            try:
                for step in request.steps(cancel):
                    stage = f"{request.name}: {step.stage}"
                    yield Progress(stage, step.done, step.total, step.seconds_left)
                outcome = step.result()
            except Exception as error:
                outcome = error
            with DRAWING:
                if cancel.is_set():
                    return
                self._take(request, outcome)

    def _take(self, request: _Request, outcome: Any) -> None:
        self.waiting = self.waiting[1:]
        if isinstance(outcome, Exception):
            if not self.waiting:
                raise outcome
            self.remarks += (f"Not added, {request.name}: {plain_words(outcome)}",)
        elif request.name == _REFERENCE:
            self.reference = outcome
        else:
            self._kept.append(_Kept.of(request.name, outcome))

    def _compared(self) -> tuple[Comparison | None]:
        with DRAWING:
            result, reference, kept = self._model.result, self.reference, list(self._kept)
        if reference is None and not kept:
            return (None,)
        shown = _numbered(kept)
        looks = {} if result is None else {name: result.options[name] for name in LOOKS}
        if reference is not None:
            whole = persistence_image(reference.bars, **looks)
            spots = reference.image.spots, reference.image.weights
            scored = replace(Image.of(*spots, **looks), degree=reference.degree)
            shown[:0] = _Kept("Reference image", scored, {}), _Kept("Persistence image", whole, {})
        if result is not None:
            shown.insert(0, _Kept.of("This CMPI", result))
        images = {_title(each, shown): each.image for each in shown}
        comparison = compare(images, sigma=looks.get("sigma", "auto"))
        comparison.distances  # noqa: B018  (computed here, before the drawing lock is taken)
        return (comparison,)


def _numbered(kept: list[_Kept]) -> list[_Kept]:
    return [replace(each, name=f"{i}. {_shortened(each.name)}") for i, each in enumerate(kept, 1)]


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"…{name[1 - _LONGEST_NAME :]}"


def _title(kept: _Kept, everyone: list[_Kept]) -> str:
    """The name, the sample size, and each option in which the images differ."""
    words = [kept.name]
    for name, value in kept.options.items():
        differs = any(other.options.get(name, value) != value for other in everyone)
        if name == "sample_size":
            words.insert(1, f"s = {value}")
        elif differs and name == "degree":
            words.append(f"{FEATURE_NOUNS[value]}s")
        elif differs and name not in LOOKS:
            words.append(f"{name}={'none' if value is None else label_text(value).strip('<>')}")
    return ", ".join(words)

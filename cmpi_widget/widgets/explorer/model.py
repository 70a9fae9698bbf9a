"""The Explorer's state. It works without a display; views draw it and forward gestures to it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from numbers import Integral
from threading import Event
from typing import Any

import numpy as np
import pandas as pd
from traitlets import Any as AnyTrait
from traitlets import Bool, Dict, Enum, HasTraits, Instance, Unicode, observe, validate

from cmpi_widget.checks import check_rows, whole_number
from cmpi_widget.core.cost import estimate
from cmpi_widget.core.options import Options
from cmpi_widget.figures.style import COLOUR_MAPS, featured
from cmpi_widget.figures.tint import Tint, label_tint
from cmpi_widget.files.choices import READ_OPTIONS
from cmpi_widget.files.series import is_series
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.results.calls import result_steps
from cmpi_widget.results.result import Result
from cmpi_widget.widgets.explorer import scene as scenes
from cmpi_widget.widgets.explorer.changes import LOOKS, choices, differences, with_choices
from cmpi_widget.widgets.explorer.code import (
    code_for,
    notebook_variables,
    placeholder,
    reproducing_line,
)
from cmpi_widget.widgets.explorer.source import Source, options_of
from cmpi_widget.widgets.kit.runner import DRAWING, Runner
from cmpi_widget.workers import Progress

ANGLE = ("angle",)  # as `colour_by`; a tuple, so that no label's name can equal it
_STOPPED = ("cancelled", "failed")
_KINDS, _OF_A_KIND = ("key", "distances", "network"), ("precomputed", "shortest_path")
# Options that belong to one data set, and their values for the next.
_OF_THE_DATA: dict[str, Any] = {
    "samples": None,
    "metric": "euclidean",
    "prepare": "auto",
    "weights": None,
    "checkpoint": None,
    "pca": None,
    "wrap": None,
}


class Model(HasTraits):
    """The state that an Explorer's views share. It works without a display.

    Parameters
    ----------
    **options
        Those of `cmpi`. Call `open` to give it data.

    Attributes
    ----------
    result : Result or None
        The last finished result.
    shown : Result or None
        What the views draw: the same, or a partial result while a job runs.
    options : Options
        Those of the running job, or else those of `shown`.
    applied : Options
        The same, with whatever `result` chose by itself filled in.
    unapplied : dict
        The changes that were cancelled or failed. `run` tries them again.
    refusal : Exception or None
        Why the last change made in a control was refused.
    selected, sample : int or None
        The number of a feature and of a sample of `shown`.
    colour_map, bar_style, projection, colour_by
        How the views draw it.
    """

    cloud = AnyTrait(None)
    options = Instance(Options, ())
    applied = Instance(Options, ())
    unapplied = Dict()
    refusal = AnyTrait(None)
    cost = AnyTrait(None)
    result = AnyTrait(None)
    shown = AnyTrait(None)
    selected = AnyTrait(None)
    sample = AnyTrait(None)

    colour_map = Unicode(COLOUR_MAPS[0])
    bar_style = Enum(("Diagram", "Barcode"), "Diagram")
    opened = Bool(False)  # whether the graph shows the selected feature alone
    projection = AnyTrait("pca")
    colour_by = AnyTrait(None)  # None, a label's name or ANGLE
    scene = AnyTrait(None)
    tint = Instance(Tint, ())

    def __init__(self, **options: Any) -> None:
        super().__init__()
        self.source: Source | None = None
        self.runner, self.placing, self.tinting = Runner(), Runner(), Runner()
        self._adopted = self.was_reread = False
        self._asked = options  # since the data was opened; they override a result's own
        self._given: Any = None  # the data, if it was passed as a value that may have a name
        self.options = self.result_options = self._shown_options = Options(**options)
        self.runner.observe(self._fall_back, "status")

    def open(self, data: Any, *, labels: Any = None, embedding: Any = None, **changes: Any) -> None:
        """Start on other data: anything that `cmpi` takes, a result, or a `Source`.

        The other keywords are options of `cmpi` or of `read`.
        """
        source, given = data, None
        if not isinstance(data, Source):
            reading = {name: changes.pop(name) for name in READ_OPTIONS if name in changes}
            source, given = Source.of(data, labels, embedding, **reading), data
        with DRAWING:
            options, asked = self.options, self._asked
            if self._adopted:
                options, asked = replace(options, **_OF_THE_DATA), {}
            self.was_reread = False
            options = replace(options, **changes)
            self.stop()
            self.source, self._given, self._adopted = source, given, False
            self._asked = asked | changes
            with self.hold_trait_notifications():
                self.options, self.unapplied = options, {}
                self.shown = self.result = self.selected = self.sample = None
                self.cloud = self.scene = self.cost = self.colour_by = None
                self.projection, self.tint = "pca", Tint()
            self.run()

    def reread(self, reading: dict[str, Any] | None = None) -> None:
        """Start again on the same file or variable as it is now, with the same options.

        `reading` replaces the options of `read`.
        """
        with DRAWING:
            assert self.source is not None
            given, options, source = self._given, self.options, self.source.again(reading)
            own = {name: getattr(options, name) for name in _OF_THE_DATA if name != "checkpoint"}
            # Whether the data is points, distances or edges is for the new reading to say.
            recast = any(source.reading.get(k) != self.source.reading.get(k) for k in _KINDS)
            if options.metric in _OF_A_KIND and (recast or "metric" not in self._asked):
                own["metric"] = "euclidean"
            asked, changed = set(self._asked), self.source.outdated
            self.open(source, **({} if self.source.result else own))
            self._asked = {name: value for name, value in self._asked.items() if name in asked}
            self._given, self.was_reread = given, changed

    def update(self, **changes: Any) -> None:
        """Change options of `cmpi` and recompute in the background. Bad ones raise at once."""
        if changes.keys() & {"sample_size", "n_samples", "seed"}:
            changes.setdefault("samples", None)
        with DRAWING:
            options = replace(self.options, **changes)
            self._asked |= changes
            redraw = changes.keys() <= set(LOOKS)
            with self.hold_trait_notifications():
                self.options, self.refusal = options, None
                self.unapplied = self.unapplied if redraw else {}
            if not redraw or self.result is not None or self.runner.status.state not in _STOPPED:
                self._start(same_data=redraw and not self.runner.busy)
            elif self.shown is not None:  # a partial picture, whose job stays stopped
                self._publish(_redrawn(self.shown, options), finished=False)

    def propose(self, **changes: Any) -> None:
        """As `update`, for a control: a bad value becomes the `refusal`, and disturbs nothing."""
        try:
            self.update(**changes)
        except (ValueError, TypeError) as error:
            self.refusal = error.with_traceback(None)

    def run(self) -> None:
        """Go on with what was cancelled or failed, keeping whatever pairs are known."""
        with DRAWING:
            with self.hold_trait_notifications():
                self.options = replace(self.options, **self.unapplied)
                self.unapplied, self.refusal = {}, None
            self._start()

    def stop(self) -> None:
        """Cancel all background work."""
        for runner in (self.runner, self.placing, self.tinting):
            runner.cancel()

    def wait(self, timeout: float | None = None) -> bool:
        """Block until all background work has ended. False if time ran out."""
        return all(runner.wait(timeout) for runner in (self.runner, self.placing, self.tinting))

    @property
    def chosen(self) -> dict[str, Any]:
        """What `result` chose by itself. Empty while the options ask for another result."""
        if self.result is None or differences(self.result_options, self.options, LOOKS):
            return {}
        return choices(self.result)

    @property
    def result_applied(self) -> Options:
        """The options of `result` with its choices filled in, whatever job is running."""
        return with_choices(self.result_options, choices(self.result))

    @property
    def data_name(self) -> str:
        """A few words for the data, such as its variable or file."""
        code = self._data_expression()
        return "this data" if code == placeholder("X") else code.strip("'")

    @property
    def code(self) -> str:
        """The line of Python that gives `result`, or "" if there is none."""
        with DRAWING:
            if self.result is None or self.source is None:
                return ""
            source, data, options = self.source, self._data_expression(), self.result_applied
        # What the line would read must be what was analysed.
        named = source.result is None and data.isidentifier()
        value = notebook_variables().get(data, self._given)
        if source.outdated or (named and not source.holds(value)):
            data = placeholder("X")
        return reproducing_line(source.read_code(data), options)

    @property
    def feature_count(self) -> int:
        """How many features `shown` has."""
        return 0 if self.shown is None else len(self.shown.features)

    @property
    def n_rows(self) -> int:
        """How many rows the data has, once it has been read."""
        return 0 if self.source is None else self.source.n_rows

    @property
    def has_points(self) -> bool:
        """Whether there are coordinates, and not just distances, a signal or a saved result."""
        cloud = self.cloud
        return cloud is not None and not (
            cloud.is_distance_matrix or cloud.network or is_series(cloud)
        )

    @property
    def signal(self) -> Any:
        """The time series that `result` comes from, if it does and has its data."""
        filtration = None if self.result is None else self.result.record.filtration
        return None if filtration is None else filtration.cloud.signal

    @property
    def projections(self) -> list[str]:
        """The ways in which this data can be placed in the plane."""
        embedded = self._adopted and self.source is not None and self.source.embedding is not None
        flat = self.has_points and self.cloud.shape[1] <= 2
        return ["pca"] * (not flat) + ["columns"] * self.has_points + ["embedding"] * embedded

    @property
    def colourings(self) -> list[Any]:
        """What `colour_by` can be, besides None."""
        labels = None if self.scene is None else self.scene.labels
        result = self.result
        loops = result is not None and result.degree == 1 and not result.features.empty
        return [*(() if labels is None else labels), *[ANGLE] * (loops and self.cloud is not None)]

    @property
    def selected_rows(self) -> np.ndarray:
        """The rows of the selected feature's cycle. Setting them selects the closest match."""
        if self.selected is None:
            return np.empty(0, int)
        return cycle_rows(self.shown.places.cycle(self.selected))

    @selected_rows.setter
    def selected_rows(self, rows: Any) -> None:
        if rows is None or not len(rows):
            self.selected = None
            return
        wanted = set(check_rows("selected_rows", rows, self.n_rows).tolist())
        cycles = self.shown.places.cycles(range(self.feature_count)) if self.feature_count else []
        owned = [set(cycle.ravel().tolist()) for cycle in cycles]
        overlaps = [len(wanted & own) / len(wanted | own) for own in owned]
        if not any(overlaps):
            raise ValueError("No feature's cycle passes through any of these rows.")
        self.selected = int(np.argmax(overlaps))

    @validate("selected")
    def _check_selected(self, proposal: Any) -> int | None:
        if proposal.value is not None and self.shown is None:
            raise ValueError("There is no feature to select yet. Call wait() first.")
        return None if proposal.value is None else self.shown.record.check_feature(proposal.value)

    @validate("sample")
    def _check_sample(self, proposal: Any) -> int | None:
        last = -1 if self.shown is None else len(self.shown.samples) - 1
        return None if proposal.value is None else whole_number("sample", proposal.value, 0, last)

    @validate("colour_map")
    def _check_colour_map(self, proposal: Any) -> str:
        from matplotlib import colormaps

        if proposal.value not in colormaps:
            raise ValueError(f"colour_map must be one of matplotlib's; got {proposal.value!r}.")
        return proposal.value

    @validate("projection")
    def _check_projection(self, proposal: Any) -> scenes.Projection:
        value = proposal.value
        if isinstance(value, str) and value != "columns" and value in self.projections:
            return value
        if isinstance(value, tuple | list) and len(value) == 2 and self.has_points:
            names = scenes.column_names(self.cloud)
            if all(c in (range(len(names)) if isinstance(c, Integral) else names) for c in value):
                x, y = (int(c) if isinstance(c, Integral) else names.index(c) for c in value)
                return x, y
        raise ValueError(
            'projection must be "pca", "embedding" if one was given, or two of the data\'s '
            f"columns; got {value!r}."
        )

    @validate("colour_by")
    def _check_colour_by(self, proposal: Any) -> Any:
        by = proposal.value
        by = ANGLE if by == "angle" and by not in self.colourings else by
        if by is not None and by not in self.colourings:
            names = ["angle" if choice == ANGLE else choice for choice in self.colourings]
            raise ValueError(f"colour_by must be None or one of {names}; got {proposal.value!r}.")
        return by

    def _data_expression(self) -> str:
        source = self.source
        if source is None or source.result is not None:
            return placeholder("X") if self.cloud is None else code_for(self.cloud.points, "X")
        return source.code if self._given is None else code_for(self._given, "X")

    @observe("options", "result")
    def _apply_choices(self, _: Any) -> None:
        self.applied = with_choices(self.options, self.chosen)

    def _start(self, same_data: bool = False) -> None:
        source = self.source
        if source is None:
            return
        # A result that was passed in cannot be read again, so its job reports the change.
        if not same_data and (source.path or source.result is None) and source.outdated:
            self.reread()
        elif self.options.metric == "shortest_path" and self.cloud and not self.cloud.network:
            self.reread()  # the rows were edges, and become vertices
        else:
            self.runner.stream(partial(self._job, source), self._publish)

    def _job(self, source: Source, cancel: Event) -> Iterator[Any]:
        if not self._adopted:
            yield Progress("Reading and checking the data")
            source.prepare(self.options)
        with DRAWING:
            if cancel.is_set():
                return
            if not self._adopted:
                self._adopt(source)
            options, known = self.options, self.result or source.result
            same_graph = not differences(self.result_options, options, LOOKS)
        if known is not None and same_graph:
            redraw = partial(_redrawn, known, options)
            yield Progress("Drawing", finished=True, result=partial(_ready_to_draw, redraw))
        elif source.analysis is None:
            raise ValueError("Recomputing needs the data again: use cw.load(path, data=X).")
        else:
            cost = estimate(source.unchanged("Another run"), options)
            with DRAWING:
                self.cost = self.cost if cancel.is_set() else cost
            yield Progress("Preparing the distances")
            for step in result_steps(source.analysis, options, cancel):
                yield replace(step, result=partial(_ready_to_draw, step.result))

    def _adopt(self, source: Source) -> None:
        """Take in data that has just been read."""
        cloud = None if source.analysis is None else source.analysis.cloud
        if source.result is not None:
            self.result_options = Options(**options_of(source.result) | source.result.record.asked)
            self.options = replace(self.result_options, **self._asked)
        elif cloud is not None and cloud.network:
            self.options = replace(self.options, metric="shortest_path")
        elif cloud is not None and cloud.is_distance_matrix:
            self.options = replace(self.options, metric="precomputed")
        self._adopted = True
        with self.hold_trait_notifications():
            self.cloud = cloud
            if source.embedding is not None:
                self.projection = "embedding"
            elif cloud is not None and self.has_points and "pca" not in self.projections:
                self.projection = (0, cloud.shape[1] - 1)
        self._place()

    def _publish(self, result: Result, finished: bool) -> None:
        before = self._prepared
        with self.hold_trait_notifications():
            self._show(result, self.options)
            if finished:
                self.result, self.result_options = result, self.options
        if finished and (not self.has_points or self._prepared is not before):
            self._place()

    def _show(self, result: Result, options: Options) -> None:
        self._shown_options = options
        selected = _same_feature(self.shown, self.selected, result)
        self.shown, self.selected = result, selected
        if self.sample not in range(len(result.samples)):
            self.sample = None

    def _fall_back(self, change: Any) -> None:
        """When a job stops short, return to the last result and to the options that gave it."""
        if change.new.state not in _STOPPED or self.shown is None:
            return
        with self.hold_trait_notifications():
            if self.result is not None:
                self._show(self.result, self.result_options)
            self.unapplied = self.unapplied | differences(self._shown_options, self.options)
            kept = differences(self.options, self._shown_options)
            self.options, self.cost = replace(self.options, **kept), None

    @property
    def _prepared(self) -> Cloud | None:
        """The columns as the result's `prepare` made them, if it did anything."""
        filtration = None if self.result is None else self.result.record.filtration
        return filtration.space.prepared if filtration and filtration.space.prepare else None

    @observe("projection")
    def _place(self, _: Any = None) -> None:
        source, projection = self.source, self.projection
        if source is None or not self._adopted:
            return
        if self.has_points or projection == "embedding":
            compute = partial(scenes.place_rows, source, projection, self._prepared)
        elif self.result is not None:
            compute = partial(scenes.result_scene, self.result, source.labels)
        else:
            return
        self.placing.submit(lambda _: compute(), self._set_scene, "Placing the rows…")

    def _set_scene(self, scene: scenes.Scene) -> None:
        before = self.scene
        with self.hold_trait_notifications():
            self.scene = scene
            if before is None or not np.array_equal(before.rows, scene.rows):
                self.tint = Tint()
            if before is None and scene.labels is not None and self.source is not None:
                self.colour_by = scenes.first_label(scene.labels, self.source.asked_label)

    @observe("scene", "colour_by", "result", "selected")
    def _recolour(self, change: Any) -> None:
        scene, by = self.scene, self.colour_by
        if by not in self.colourings:
            self.tinting.cancel()
            self.tint = self.tint if self.tint.is_plain else Tint()
        elif by != ANGLE:
            if change.name in ("scene", "colour_by"):
                self.tinting.cancel()
                self.tint = label_tint(scene.labels[by])
        elif self.shown is self.result:
            compute = partial(scenes.angle_tint, self.result, self.selected or 0, scene.rows)
            publish = partial(self.set_trait, "tint")
            self.tinting.submit(lambda _: compute(), publish, "Finding the rows' angles…")


def cycle_rows(cycle: np.ndarray) -> np.ndarray:
    """The distinct rows of a cycle; for a loop, in walking order."""
    return pd.unique(cycle.ravel())


def _ready_to_draw(compute: Callable[[], Result | None]) -> Result | None:
    """The result, with what the views need computed before they take the drawing lock."""
    if (result := compute()) is not None:
        result.image.values  # noqa: B018
        result.places.cycles(featured(result.record, None))
    return result


def _redrawn(result: Result, options: Options) -> Result:
    """The result with the image that the options ask for."""
    looks = result.options | {name: getattr(options, name) for name in LOOKS}
    if looks == result.options:
        return result
    return Result(replace(result.record, options=looks, grid=None), result.places)


def _same_feature(before: Result | None, feature: int | None, after: Result) -> int | None:
    """The feature of `after` that holds the central bar of an earlier one, if it has that bar."""
    if before is None or feature is None or before.degree != after.degree:
        return None
    old, new = before.graph, after.graph
    centre = old.members(feature)[0]
    same = (new.sample == old.sample[centre]) & (new.feature >= 0)
    same &= (new.birth == old.birth[centre]) & (new.death == old.death[centre])
    twins = np.flatnonzero(same)
    if not len(twins):
        return None
    return int(new.feature[twins[np.abs(new.bar[twins] - old.bar[centre]).argmin()]])

"""The Explorer's data, options and results, and the jobs that lead from one to the next."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any

from traitlets import Any as AnyTrait
from traitlets import Dict, HasTraits, Instance, observe

from cmpi_widget.analysis.forecast import forecast
from cmpi_widget.core.options import Options
from cmpi_widget.core.precompile import compile_the_rest
from cmpi_widget.figures.style import featured
from cmpi_widget.files.choices import READ_OPTIONS
from cmpi_widget.files.series import is_series
from cmpi_widget.results.calls import result_steps
from cmpi_widget.results.result import Result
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
    "rare": "auto",
    "wrap": None,
}


class Session(HasTraits):
    """The part of `Model` that computes. `options` are always those of the job, or of `shown`."""

    cloud = AnyTrait(None)
    options = Instance(Options, ())
    applied = Instance(Options, ())
    unapplied = Dict()
    refusal = AnyTrait(None)
    cost = AnyTrait(None)
    result = AnyTrait(None)
    shown = AnyTrait(None)

    def __init__(self, **options: Any) -> None:
        super().__init__()
        self.source: Source | None = None
        self.runner = Runner()
        self._adopted = self.was_reread = False
        self._asked = options  # since the data was opened; they override a result's own
        self._given: Any = None  # the data, if it was passed as a value that may have a name
        self.options = self.result_options = self._shown_options = Options(**options)
        self.runner.observe(self._fall_back, "status")

    def open(self, data: Any, *, labels: Any = None, embedding: Any = None, **changes: Any) -> None:
        """Start on other data: anything that `cmpi` takes, a result, or a `Source`.

        Parameters
        ----------
        data : array-like, path, Result or Source
        labels, embedding : optional
            As in `explore`.
        **changes
            Options of `cmpi` or of `read`.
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
            self.runner.cancel()
            self.source, self._given, self._adopted = source, given, False
            self._asked = asked | changes
            with self.hold_trait_notifications():
                self.options, self.unapplied = options, {}
                self._forget()
            self.run()

    def open_related(self, source: Source, **changes: Any) -> None:
        """As `open`, for more or fewer rows of the same data, which keeps its name."""
        with DRAWING:
            assert self.source is not None
            given = self.cloud.points if self.source.result and self.cloud else self._given
            self.open(source, **changes)
            self._given = given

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
        """Change options of `cmpi` and recompute in the background. Bad ones raise at once.

        Parameters
        ----------
        **changes
            Options of `cmpi`.
        """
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
        """As `update`, for a control: a bad value becomes the `refusal`, and disturbs nothing.

        A fixed sample size chooses nothing, so fixing it also fixes the choices on display.
        """
        if isinstance(changes.get("sample_size"), int):
            changes = differences(self.options, self.applied) | changes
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
            source, data = self.source, self._data_expression()
            result, asked = self.result, self.result_options
        # What the line would read must be what was analysed.
        named = source.result is None and data.isidentifier()
        value = notebook_variables().get(data, self._given)
        if source.outdated or (named and not source.holds(value)):
            data = placeholder("X")
        return reproducing_line(source.read_code(data), result, asked)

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

    def _forget(self) -> None:
        self.cloud = self.cost = self.shown = self.result = None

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
            self._note_cost(None, cancel)
            yield Progress("Preparing the distances")
            self._note_cost(forecast(source.analysis, options), cancel)
            for step in source.guarded("A run", result_steps(source.analysis, options, cancel)):
                if step.finished:
                    compile_the_rest(options.n_jobs)
                yield replace(step, result=partial(_ready_to_draw, step.result))

    def _note_cost(self, cost: Any, cancel: Event) -> None:
        with DRAWING:
            self.cost = self.cost if cancel.is_set() else cost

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
        self._adopted, self.cloud = True, cloud

    def _publish(self, result: Result, finished: bool) -> None:
        with self.hold_trait_notifications():
            self._show(result, self.options)
            if finished:
                self.result, self.result_options = result, self.options

    def _show(self, result: Result, options: Options) -> None:
        self._shown_options, self.shown = options, result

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

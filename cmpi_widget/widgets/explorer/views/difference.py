"""In the Compare tab: how far apart chance alone puts two images, and a test of the difference."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from threading import Event

from cmpi_widget.core.record import Record
from cmpi_widget.formatting import number_text
from cmpi_widget.inference.bootstrap import chance_distance
from cmpi_widget.inference.rerun import Rerun
from cmpi_widget.results.difference import difference_steps
from cmpi_widget.widgets.explorer.lineup import Lineup
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.finding import finding_html, order_menu
from cmpi_widget.widgets.kit.panels import Panel, StatusBar, button, show, styled, toolbar
from cmpi_widget.widgets.kit.runner import Runner
from cmpi_widget.workers import Progress

_NO_UNITS = {"each row alone": ()}  # a menu whose value is None shows nothing


class DifferencePanel(Panel):
    def __init__(self, model: Model, lineup: Lineup) -> None:
        self._model, self._lineup = model, lineup
        self.runner, self.resampling = Runner(), Runner()
        self._others: dict[str, Record] = {}
        self.other = light.Dropdown(description="Test against", tooltip="Other data that was added")
        self.units = light.Dropdown(
            options=_NO_UNITS,
            description="Independent units",
            tooltip="A label, such as the donor or the trial, whose rows are permuted together",
        )
        self.order = order_menu()
        self.start = button("Test", self.test, "A permutation test of whether the two differ")
        self.chance, self.outcome = styled(light.HTML(), "cmpi-note"), light.HTML()
        self._tools = toolbar(styled(self.other, "cmpi-wide"), self.units, self.order, self.start)
        status = StatusBar(self.runner)
        super().__init__(self.chance, self._tools, status, self.outcome)
        self.on_close(self.runner.cancel)
        self.on_close(self.resampling.cancel)
        self.watch(self.runner, "status", lambda: show(status, self.runner.status.state != "done"))
        self.watch(lineup, "comparison", self._follow_comparison)
        self.watch(self.other, "value", self._offer_units)

    def test(self) -> None:
        model, name = self._model, self.other.value
        records, order, units = (
            (model.result.record, self._others[name]),
            self.order.value,
            self.units.value or None,
        )
        options = replace(
            model.result_applied, samples=None, weights=None, checkpoint=None, rare=False
        )

        def job(cancel: Event) -> Iterator[Progress]:
            X, Y = (record.data("A test").cloud for record in records)
            for step in difference_steps(X, Y, options, units, order, cancel):
                if not step.finished:
                    yield step
            found = step.result()
            statement = f"X is this data, and Y is {name}. {found.statement}"
            figure = found.plot(("this data", name))
            yield replace(step, result=partial(finding_html, statement, figure, found.features))

        self.runner.stream(job, lambda html, _: self.outcome.set_trait("value", html))

    def _follow_comparison(self) -> None:
        result, comparison = self._model.result, self._lineup.comparison
        own = None if result is None or comparison is None else result.record.filtration
        self.runner.reset()
        self.resampling.reset()
        self.chance.value = self.outcome.value = ""
        self._others = {
            name: record
            for name, record in self._lineup.other_rows().items()
            if own and record.filtration
        }
        self.other.options = tuple(self._others)
        self.other.value = next(reversed(self._others), None)
        self._offer_units()
        show(self._tools, bool(self._others))
        if own is not None and not own.cloud.network:
            image = next(iter(comparison.images.values()))

            def job(cancel: Event) -> Iterator[Progress]:
                rerun = Rerun.of(result.record, "A chance distance", cancel, n_jobs=1)
                distance = yield from chance_distance(rerun, image)
                yield Progress("Done", finished=True, result=lambda: distance)

            self.resampling.stream(job, self._show_chance)

    def _show_chance(self, distance: float, _: bool) -> None:
        self.chance.value = (
            f"By chance alone, other rows from the same source would give an image about "
            f"{number_text(distance, 2)} from this CMPI."
        )

    def _offer_units(self) -> None:
        self.runner.reset()
        self.outcome.value = ""
        other = self._others.get(self.other.value)
        theirs = [] if other is None else _labels(other)
        shared = [name for name in theirs if name in _labels(self._model.result.record)]
        self.units.options = _NO_UNITS | {name: name for name in shared}
        self.units.index = 0


def _labels(record: Record) -> list[str]:
    labels = None if record.filtration is None else record.filtration.cloud.labels
    return [] if labels is None else [name for name in labels if isinstance(name, str)]

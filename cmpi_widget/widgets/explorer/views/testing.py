"""P-values and confidence intervals for the result on screen."""

from collections.abc import Iterator
from dataclasses import replace
from threading import Event
from typing import Any

from cmpi_widget.core.record import Outcome
from cmpi_widget.inference.bootstrap import interval_steps
from cmpi_widget.inference.testing import testing_steps
from cmpi_widget.results.significance import Significance
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.finding import finding_html, order_menu
from cmpi_widget.widgets.kit.panels import Panel, StatusBar, button, show, styled, toolbar
from cmpi_widget.widgets.kit.runner import Runner
from cmpi_widget.workers import Progress

_NULLS = {
    "no such feature": "auto",
    "columns shuffled": "shuffle",
    "columns shifted in time": "shift",
    "a Gaussian cloud": "gaussian",
    "surrogate series": "surrogate",
}
_INTERVALS = "95% confidence intervals for what far more rows would show at this sample size."


class TestingPanel(Panel):
    """The Test tab. A test stays with its result, and so goes into its file and report."""

    def __init__(self, model: Model) -> None:
        self._model, self.runner, self._graph = model, Runner(), None
        self.null = light.Dropdown(
            options=_NULLS,
            description="Null hypothesis",
            tooltip="The first asks whether the feature is real. The others show less",
        )
        self.order = order_menu()
        self.buttons = {
            "test": button("Test", self.test, "A p-value for each leading feature"),
            "intervals": button("Intervals", self.intervals, _INTERVALS),
        }
        self.outcome, self.ranges = light.HTML(), light.HTML()
        status = StatusBar(self.runner)
        controls = toolbar(styled(self.null, "cmpi-wide"), self.order, *self.buttons.values())
        super().__init__(controls, status, self.outcome, self.ranges)
        self.on_close(self.runner.cancel)
        self.watch(self.runner, "status", lambda: show(status, self.runner.status.state != "done"))
        self.watch(model, "result", self._follow_result)

    def test(self) -> None:
        result, null, order, how = (
            self._model.result,
            self.null.value,
            self.order.value,
            self._how(),
        )

        def job(cancel: Event) -> Iterator[Progress]:
            for step in testing_steps(result.record, null, order=order, cancel=cancel, **how):
                if not step.finished:
                    yield step
            yield replace(step, result=lambda: _drawn(step.result()))

        def publish(found: tuple[Outcome, str], _: bool) -> None:
            for own in (result, self._model.result):  # it may have been redrawn with another sigma
                own.record = replace(own.record, test=found[0])
            self.outcome.value = found[1]

        self.runner.stream(job, publish)

    def intervals(self) -> None:
        record, order, how = self._model.result.record, self.order.value, self._how()

        def publish(table: Any, _: bool) -> None:
            self.ranges.value = finding_html(_INTERVALS, table=table)

        self.runner.stream(
            lambda cancel: interval_steps(record, 0.95, order, cancel, **how), publish
        )

    def _how(self) -> dict[str, Any]:
        return {"n_jobs": self._model.options.n_jobs, "executor": self._model.options.executor}

    def _follow_result(self) -> None:
        result = self._model.result
        for each in self.buttons.values():
            each.disabled = result is None
        if (graph := result and result.graph) is not self._graph:
            self._graph, self.outcome.value, self.ranges.value = graph, "", ""
            self.runner.reset()
            if outcome := result and result.record.test:
                self.runner.submit(
                    lambda _: _drawn(outcome)[1], lambda html: self.outcome.set_trait("value", html)
                )


def _drawn(outcome: Outcome) -> tuple[Outcome, str]:
    return outcome, finding_html(outcome.statement, Significance(outcome).plot())

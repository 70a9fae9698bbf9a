"""The Explorer: every view of one analysis, linked, and filled in from the background."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from cmpi_widget.files.choices import READ_OPTIONS
from cmpi_widget.files.writing import write_whole
from cmpi_widget.meaning.rows import chosen_rows
from cmpi_widget.results.result import Result
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.explorer.part import PartSource, open_part, open_whole, whole_of
from cmpi_widget.widgets.explorer.tabs import Tabs
from cmpi_widget.widgets.explorer.views import export
from cmpi_widget.widgets.explorer.views.cloud import CloudView
from cmpi_widget.widgets.explorer.views.controls import Controls
from cmpi_widget.widgets.explorer.views.file_notice import FileNotice
from cmpi_widget.widgets.explorer.views.headline import Headline
from cmpi_widget.widgets.explorer.views.image import ImageView
from cmpi_widget.widgets.explorer.views.lasso import Parts
from cmpi_widget.widgets.explorer.views.read_as import ReadAs
from cmpi_widget.widgets.kit.panels import (
    Dashboard,
    StatusBar,
    box,
    button,
    row,
    show,
)
from cmpi_widget.widgets.kit.runner import DRAWING


class Explorer(Dashboard):
    """The widget that `explore` returns, and whose arguments it takes.

    Attributes
    ----------
    model : Model
        The state that every view shares.
    controls : Controls
    read_as : ReadAs
        The panel that shows and corrects how a file was read.
    image : ImageView
    cloud : CloudView
    parts : Parts
        The lasso, and the bar that says which part is open.
    tabs : ipywidgets.ToggleButtons
        Its `value` is the title of the open tab.
    panels : dict
        The tabs that have been opened, by title.
    """

    def __init__(
        self, X: Any = None, *, labels: Any = None, embedding: Any = None, **options: Any
    ) -> None:
        reading = {name: options.pop(name) for name in READ_OPTIONS if name in options}
        if reading and (X is None or isinstance(X, Result)):
            raise ValueError(f"The {next(iter(reading))} option needs a file or data to read.")
        self.model = model = Model(**options)
        self.read_as = ReadAs(model)
        self.controls = Controls(model)
        self.image, self.cloud = ImageView(model), CloudView(model)
        self.parts = Parts(model, self.cloud.plot)
        self.cloud.header.children += (self.parts.switch,)
        self.status = StatusBar(model.runner)
        self._resume = button("Run", model.run, "Go on with what was stopped, from the pairs done")
        self._tabs = Tabs(model)
        self.tabs, self.panels = self._tabs.bar, self._tabs.panels
        self._pictures = row(self.image, self.cloud)
        super().__init__(
            Headline(model),
            self.parts,
            box("cmpi-bar", self.status, self._resume, self.read_as.toggle),
            self.read_as,
            self._pictures,
            self.controls,
            self._tabs,
            runner=model.runner,
            still=lambda: export.figure(model),
            words=lambda: "" if model.result is None else model.result.answer,
        )
        self.watch(model, export.PICTURED, self._restyle_still)
        # So that `explorer.observe(callback, "selected")` works as on any widget.
        model.observe(self.notify_change, ["selected", "result"])
        self.on_close(lambda: model.unobserve(self.notify_change, ["selected", "result"]))
        self.on_close(model.stop)
        self._begin(X, labels=labels, embedding=embedding, **reading)
        self.watch(model.runner, "status", self._arrange)
        self.watch(model, "unapplied", self._arrange)

    @property
    def result(self) -> Result | None:
        """The latest finished result."""
        return self.model.result

    @property
    def selected(self) -> int | None:
        """The selected feature's number."""
        return self.model.selected

    @selected.setter
    def selected(self, feature: int | None) -> None:
        with DRAWING:
            self.model.selected = feature

    @property
    def selected_rows(self) -> np.ndarray:
        """The rows of X on the selected feature's cycle; for a loop, in walking order.

        Setting them selects the feature whose cycle overlaps them most.
        """
        with DRAWING:
            return self.model.selected_rows

    @selected_rows.setter
    def selected_rows(self, rows: Any) -> None:
        with DRAWING:
            self.model.selected_rows = rows

    @property
    def error(self) -> str | None:
        """The error on display, if the last request failed."""
        if self.model.refusal is not None:
            return str(self.model.refusal)
        status = self.runner.status
        return status.message if status.state == "failed" else None

    @property
    def code(self) -> str:
        """The line of Python that gives `result`. What has no name is a `<placeholder>`."""
        return self.model.code

    @property
    def part_rows(self) -> np.ndarray | None:
        """The rows of X that are open, if only a group or a lasso's part is."""
        source = self.model.source
        return source.rows.copy() if isinstance(source, PartSource) else None

    def open_part(self, rows: Any) -> None:
        """Analyse only these rows of X, given as to `cw.part`. None opens them all again.

        Parameters
        ----------
        rows : mask, row numbers, names, {label: value} or None
        """
        with DRAWING:
            whole = whole_of(self.model)[0]
            if whole is None or whole.analysis is None:
                raise ValueError("There is no data to take part of yet. Call wait() first.")
            if rows is None:
                open_whole(self.model)
            else:
                chosen = np.unique(chosen_rows(whole.analysis.cloud, rows, "rows"))
                open_part(self.model, chosen, "the chosen rows")

    def update(self, **options: Any) -> None:
        """Change options, as the controls do, and return at once.

        Parameters
        ----------
        **options
            Those of `cmpi`. A bad one raises here, and changes nothing.
        """
        self.model.update(**options)

    def cancel(self) -> None:
        """Stop computing, and return to the last finished result and its options."""
        self.runner.cancel()

    def wait(self, timeout: float | None = None) -> bool:
        """Block until the work is done or has failed.

        Parameters
        ----------
        timeout : float, optional
            The most seconds to wait for each part of the work.

        Returns
        -------
        bool
            False if time ran out.
        """
        return (
            self.parts.runner.wait(timeout) and self.model.wait(timeout) and super().wait(timeout)
        )

    def export(self, path: str | os.PathLike, *, labels: Any = ()) -> None:
        """Write the result to a file, whole or not at all.

        Parameters
        ----------
        path : str or path
            Its suffix chooses the figure as on screen (.png, .svg, .pdf), the table (.csv), the
            graph (.graphml) or the whole result (.cmpi).
        labels : list of str, optional
            The label columns that a .cmpi file keeps. By default, none.
        """
        write_whole(path, export.contents(self.model, Path(path).suffix[1:].lower(), labels))

    def _begin(self, X: Any, **given: Any) -> None:
        if X is None or isinstance(X, str | os.PathLike):
            from cmpi_widget.widgets.explorer.views.picker import DataPicker

            self.picker, self._notice = DataPicker(self.model), FileNotice(self.model)
            self.children = (self.children[0], self._notice, self.picker, *self.children[1:])
            if X is None:
                return
            self.picker.stand_by(os.fspath(X))
        self.model.open(X, **given)

    def _arrange(self) -> None:
        model, state = self.model, self.runner.status.state
        stopped = state in ("cancelled", "failed")
        show(self._resume, stopped or bool(model.unapplied))
        unread = model.source is None or (stopped and model.cloud is None and model.shown is None)
        for part in (self._pictures, self._tabs):
            show(part, not unread)

    def _restyle_still(self) -> None:
        if self.result is not None and not self.runner.busy:
            self._still.schedule(changed=True)

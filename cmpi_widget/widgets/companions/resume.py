"""What a companion widget shows once its work has been cut short."""

from collections.abc import Callable

from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import Panel, button, show, styled
from cmpi_widget.widgets.kit.runner import Runner


class Resume(Panel):
    """After Cancel or an error, it marks the pictures as out of date and offers to go on."""

    def __init__(self, runner: Runner, again: Callable[[], object]) -> None:
        words = "The pictures below are unfinished, or show earlier settings."
        self.button = button("Resume", again, "Compute with the settings above")
        super().__init__(styled(light.HTML(words), "cmpi-note"), self.button, classes="cmpi-status")
        stopped = ("cancelled", "failed")
        self.watch(runner, "status", lambda: show(self, runner.status.state in stopped))

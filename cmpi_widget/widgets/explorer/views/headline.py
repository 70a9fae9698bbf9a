"""The answer in one sentence, and the facts it rests on."""

from html import escape

from cmpi_widget.checks import name_list
from cmpi_widget.verdict.answer import FEATURE_NOUNS
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import Panel, duration


class Headline(Panel):
    """The answer in one sentence, and the facts that it rests on.

    Parameters
    ----------
    model : Model
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._answer = light.HTML(_dom_classes=["cmpi-answer"])
        self._facts = light.HTML(_dom_classes=["cmpi-note"])
        super().__init__(self._answer, self._facts, classes="cmpi-headline")
        self.watch(model, "cloud shown result cost", self._draw)
        self.watch(model.runner, "status", self._draw)

    def _draw(self) -> None:
        model = self._model
        final = model.result is not None and not model.runner.busy
        first, _, advice = (model.result.answer if final else self._meanwhile()).partition(". ")
        kind = "cmpi-final" if final else "cmpi-provisional"
        more = f". <small>{escape(advice)}</small>" if advice else ""
        self._answer.value = f'<span class="{kind}">{escape(first)}{more}</span>'
        # A no-break space keeps the line's height, so that the plots below do not jump.
        self._facts.value = escape(" ".join(self._sentences())) or "&nbsp;"

    def _meanwhile(self) -> str:
        model = self._model
        if model.source is None:
            return "Choose data to explore."
        if model.runner.busy:
            return f"Looking for {FEATURE_NOUNS[model.options.degree]}s…"
        return "No answer yet." if model.shown is None else "Stopped early: the picture is partial."

    def _sentences(self) -> list[str]:
        model = self._model
        cloud, result, sentences = model.cloud, model.shown, []
        if model.was_reread:
            sentences.append("The data had changed, so it was read again.")
        elif model.source is not None and model.source.changed_early:
            sentences.append("The data was changed after it was opened. These are its new values.")
        if cloud is not None:
            columns = f" of {cloud.shape[1]:,} columns" if model.has_points else ""
            columns = " of distances" if cloud.is_distance_matrix else columns
            sentences += [f"{len(cloud):,} rows{columns}."] * (not cloud.network)
            sentences += cloud.describe().splitlines()
        elif result is not None:
            sentences.append(f"A saved result of {result.n_rows:,} rows, without its data.")
            sentences += [f"Coordinates: {name_list(result.columns)}."] if result.columns else []
        if result is not None:
            sentences += [note for note in result.notes if cloud is None or note not in cloud.notes]
            count = result.options["n_samples"] if result.record.rare else len(result.samples)
            sentences.append(f"Showing {count} samples of {result.sample_size}.")
        if model.cost is not None and model.runner.busy:
            searched = isinstance(model.options.sample_size, str) and not model.options.samples
            sentences.append(
                f"Estimated cost: {duration(model.cost.seconds)} and "
                f"{model.cost.bytes / 1e6:,.0f} MB{', or more at larger sizes' * searched}."
            )
        return sentences

"""The data against the null hypothesis."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import bdtrc

from cmpi_widget.core.record import Outcome
from cmpi_widget.figures.canvas import new_figure
from cmpi_widget.figures.style import FAINT, FEATURE_COLOURS, feature_colours
from cmpi_widget.inference.permutation import Permutation
from cmpi_widget.inference.wording import p_equals

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SHOWN = 7
_TAIL = 0.05


def plot_outcome(outcome: Outcome) -> Figure:
    ax = (figure := new_figure(7.2, 3.6)).add_subplot()
    (_plot_copies if outcome.copies else _plot_tallies)(outcome, ax)
    _finish(ax, f"Is any feature more than noise? {p_equals(outcome.p_value)}")
    return figure


def _plot_tallies(outcome: Outcome, ax: Axes) -> None:
    features = list(outcome.p_values)[:_SHOWN]
    names = [f"feature {k}\n{p_equals(outcome.p_values[k])}" for k in features]
    for place, (k, colour) in enumerate(zip(features, feature_colours(features), strict=True)):
        on, inside = outcome.tallies.get(k, (0, 0))
        if not (total := on + inside):
            ax.text(
                1,
                place,
                "not found again as a closed feature",
                va="center",
                size=8,
            )
            continue
        least = total - np.argmax(bdtrc(np.arange(total + 1), total, 0.5) <= _TAIL)
        ax.barh(place, 100 - 100 * least / total, 0.6, 100 * least / total, color=FAINT, alpha=0.4)
        ax.plot(100 * inside / total, place, "o", color=colour, ms=9, clip_on=False)
        ax.annotate(
            f"{inside} of {total}",
            (100 * inside / total, place),
            (8, 0),
            textcoords="offset points",
            va="center",
            size=8,
        )
    ax.set_yticks(range(len(features)), names, size=8)
    ax.set(xlim=(0, 100), ylim=(max(len(features), 1) - 0.5, -0.5))
    ax.set_xlabel(
        "share in the hole, against the thinnest place round it (%)\n"
        "grey: what a filled-in hole gives 95% of the time"
    )


def _plot_copies(outcome: Outcome, ax: Axes) -> None:
    ax.hist(outcome.copies, 20, color=FAINT, label="best of each copy from the null")
    features = list(outcome.observed)[:_SHOWN]
    for k, colour in zip(features, feature_colours(features), strict=True):
        label = f"feature {k}, {p_equals(outcome.p_values[k])}"
        ax.axvline(outcome.observed[k], color=colour, linewidth=2, label=label)
    ax.set(xlabel="score", ylabel="copies")
    ax.legend(fontsize="small", frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


def plot_permutation(test: Permutation, names: tuple[str, str] = ("X", "Y")) -> Figure:
    bars, null = (figure := new_figure(9, 3.6)).subplots(1, 2)
    for name, lengths, colour, side in zip(
        names, test.lengths, FEATURE_COLOURS, (-1, 1), strict=False
    ):
        ranks = np.arange(1, lengths.shape[1] + 1) + 0.15 * side
        jitter = np.linspace(-0.08, 0.08, len(lengths))[:, None]
        label = textwrap.shorten(name, 40).replace("$", r"\$")
        bars.plot(
            (ranks + jitter).ravel(),
            lengths.ravel(),
            "o",
            color=colour,
            ms=4,
            alpha=0.7,
            label=label,
        )
    bars.set(xlabel="bar, longest first", ylabel="log(death / birth)")
    bars.legend(frameon=False)
    _finish(bars, f"Separate samples of {test.size} rows")
    null.hist(test.permuted, 40, color=FAINT, label="labels permuted")
    null.axvline(test.observed, color=FEATURE_COLOURS[5], linewidth=2, label="observed")
    null.set(xlabel="largest standardised difference", yticks=[])
    null.legend(edgecolor="none", framealpha=1)  # the line may pass behind it
    _finish(null, f"Do they differ? {p_equals(test.p_value)}")
    return figure


def _finish(ax: Axes, title: str) -> None:
    ax.set_title(title, loc="left", fontsize="medium", fontweight="bold")
    ax.spines[["top", "right"]].set_visible(False)

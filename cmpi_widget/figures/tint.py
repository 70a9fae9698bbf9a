"""The colours of a cloud's rows, and the key to them, for still figures and live views alike."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cmpi_widget.figures.style import FAINT, FEATURE_COLOURS
from cmpi_widget.formatting import MISSING, label_texts, number_texts

if TYPE_CHECKING:
    import pandas as pd

# Colours that show on white and on black. The first seven suit colour-blind readers.
LABEL_COLOURS = (
    *FEATURE_COLOURS,
    *("#8C564B", "#BCBD22", "#7B68EE", "#E31A1C", "#17BECF", "#4D8B1F", "#FF7FD0"),
    *("#FDBF6F", "#3F51B5", "#8FDB7A", "#B8860B", "#C5A3E8", "#007F7F"),
)
_OTHERS = "#CDBFA6"
_SHADES = 32
# For angles. Matplotlib's cyclic maps pass through white and black, and vanish in either theme.
_CYCLIC = ("#E8C547", "#C8553D", "#7B4FA3", "#2F7FC1", "#7FD1C7", "#E8C547")


class Ramp(NamedTuple):
    colour_map: str
    low: str
    high: str


@dataclass(frozen=True, eq=False)
class Tint:
    """A colour and an opacity for each row, or for all. The rest is the key, in plain text."""

    colours: Any = FAINT
    opacity: Any = 0.55
    title: str = ""
    ramp: Ramp | None = None
    swatches: list[tuple[str, str]] = field(default_factory=list)  # a name and its colour

    @property
    def is_plain(self) -> bool:
        return self.ramp is None and not self.swatches


def label_tint(values: pd.Series) -> Tint:
    """A ramp for measurements and dates; otherwise a colour each for the commonest values."""
    from cmpi_widget.files.label_order import date_readings, in_order

    codes, distinct = in_order(values, sequence=False)
    # Dates in no certain order get no ramp, but can still be told apart.
    dates = [each for each in date_readings(distinct) if each.is_monotonic_increasing]
    title, missing = str(values.name), [(MISSING, FAINT)] * bool((codes < 0).any())
    if dates and len(distinct) > 2:
        times = dates[0]
        numbers, ends = (
            (times - times[0]).total_seconds().to_numpy(),
            label_texts(distinct[[0, -1]]),
        )
    elif distinct.dtype.kind in "iuf" and _are_measurements(numbers := distinct.to_numpy(float)):
        ends = number_texts(numbers[np.isfinite(numbers)][[0, -1]])
    else:
        counts = np.bincount(codes[codes >= 0], minlength=len(distinct))
        kinds = np.sort(np.argsort(-counts, kind="stable")[: len(LABEL_COLOURS)])
        colours = np.array([*[_OTHERS] * len(distinct), FAINT])
        colours[kinds] = LABEL_COLOURS[: len(kinds)]
        swatches = list(zip(label_texts(distinct[kinds]), LABEL_COLOURS, strict=False))
        if left := len(distinct) - len(kinds):
            swatches.append((f"{left:,} other{'s' * (left > 1)}", _OTHERS))
        return Tint(colours[codes], 0.75, title, None, swatches + missing)
    colours = np.append(shades(numbers, "labels"), FAINT)
    return Tint(colours[codes], 0.8, title, Ramp("labels", *ends), missing)


def _are_measurements(distinct: np.ndarray) -> bool:
    """Whole numbers may name groups, for as long as there are colours for them."""
    whole = (distinct == np.round(distinct)).all()
    return len(distinct) > len(LABEL_COLOURS if whole else FEATURE_COLOURS)


def shades(
    values: Any, colour_map: str = "viridis", low: float | None = None, high: float | None = None
) -> np.ndarray:
    """A colour for each value, in few enough steps to draw them colour by colour. NaN is grey."""
    values = np.asarray(values, float)
    steps = np.array([f"#{bytes(rgb).hex()}" for rgb in palette(colour_map, _SHADES)])
    return np.where(np.isnan(values), FAINT, steps[levels(values, _SHADES, low, high)])


def levels(values: np.ndarray, count: int, low: float | None, high: float | None) -> np.ndarray:
    finite = np.isfinite(values)
    low = values.min(where=finite, initial=np.inf) if low is None else low
    high = values.max(where=finite, initial=-np.inf) if high is None else high
    if not high > low:
        return np.zeros(values.shape, np.uint8)
    scaled = np.nan_to_num((values - low) * (count / (high - low)), copy=False)
    return scaled.clip(0, count - 1).astype(np.uint8)


@cache
def palette(colour_map: str, count: int) -> np.ndarray:
    """(count, 3) bytes along one of matplotlib's colour maps, "cyclic" or "labels"."""
    from matplotlib import colormaps, colors

    if colour_map == "cyclic":
        ramp: Any = colors.LinearSegmentedColormap.from_list(colour_map, _CYCLIC)
    elif colour_map == "labels":  # without the ends, which vanish on black and on white
        ramp = colors.ListedColormap(colormaps["viridis"](np.linspace(0.2, 0.95, 256)))
    else:
        ramp = colormaps[colour_map]
    return np.ascontiguousarray(ramp(np.linspace(0, 1, count), bytes=True)[:, :3])

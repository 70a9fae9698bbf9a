"""Periodic columns, such as angles and hours. Each is bent into a circle as long as its turn."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np

from cmpi_widget.checks import name_list, require_positive
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.preparation import Prepared, fit_preparation
from cmpi_widget.geometry.projection import fitting_rows

Wrap = float | bool | list[float | None] | dict[str, float | None]

_TURNS = {"2π": 2 * math.pi, "360": 360.0}
_LOOKED_AT, _MOST_COLUMNS = 2000, 500
# Shares of a turn: how far rounding may carry a value past an end, how near the values must come
# to it, and the strip beside it that must be well filled, as a bell's tail is not.
_ROUNDING, _NEAR, _STRIP = 3e-3, 0.03, 0.08
_COARSE = 16  # values to a turn
_BY_CHANCE = 0.05  # that bell-shaped values all stay within a turn


def check_wrap(wrap: Any) -> Wrap:
    """The option in plain values. Text is as on the command line: 360, 2pi or phi=360,hour=24."""
    if wrap is False or (isinstance(wrap, str) and wrap.lower() == "false"):
        return False
    if isinstance(wrap, str):
        parts = [part.rpartition("=") for part in wrap.split(",")]
        if all(name for name, _, _ in parts):
            return {name.strip(): _spelled(turn, wrap) for name, _, turn in parts}
        turns = [_spelled("".join(part), wrap) for part in parts]
        return turns if len(turns) > 1 else turns[0] or False
    if isinstance(wrap, Mapping):
        return {str(name): _turn(turn) for name, turn in wrap.items()}
    if np.iterable(wrap):
        return [_turn(turn) for turn in wrap]
    return require_positive("wrap, the full turn of a periodic column,", wrap)


def wrap_text(wrap: Wrap | None) -> str:
    """The option as `check_wrap` reads it."""
    if isinstance(wrap, dict):
        return ",".join(f"{name}={wrap_text(turn)}" for name, turn in wrap.items())
    if isinstance(wrap, list):
        return ",".join(wrap_text(turn) or "none" for turn in wrap)
    return "" if wrap is None else "2pi" if wrap == 2 * math.pi else str(wrap).removesuffix(".0")


def _turn(turn: Any) -> float | None:
    return None if turn is None else require_positive("Each full turn in wrap", turn)


def _spelled(text: str, whole: str) -> float | None:
    text = text.strip().lower().replace("π", "pi")
    if text in ("", "none"):
        return None
    factor = text.removesuffix("pi").rstrip("* ")
    try:
        turn = float(factor or 1) * (1 if factor == text else math.pi)
    except ValueError:
        raise ValueError(
            f"wrap must be a full turn such as 360 or 2pi, one for each column as in 360,none,24, "
            f"or turns by name as in phi=360,hour=24; got {whole!r}."
        ) from None
    return _turn(turn)


def turns_of(cloud: Cloud, wrap: Wrap) -> np.ndarray:
    """Each column's full turn, or 0 if it has none."""
    width = cloud.shape[1]
    if isinstance(wrap, dict):
        names, turns = cloud.columns or [*map(str, range(width))], np.zeros(width)
        for name, turn in wrap.items():
            if name not in names:
                raise ValueError(
                    f"wrap names {name!r}, which is not among the analysed columns: "
                    f"{name_list(names)}."
                )
            turns[names.index(name)] = turn or 0
        return turns
    if isinstance(wrap, list) and len(wrap) != width:
        raise ValueError(
            f"wrap has {len(wrap)} entries, but the data has {width} coordinates. Give one for "
            "each, with None for those that are not periodic."
        )
    return np.array(
        [turn or 0 for turn in wrap] if isinstance(wrap, list) else [wrap] * width, float
    )


@dataclass(frozen=True, eq=False)
class Wrapped(Prepared):
    """A periodic column's cosine takes its place, and the sines follow the last column."""

    periodic: int

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.cloud), self.cloud.shape[1] + self.periodic


def wrapped(cloud: Cloud, wrap: Wrap, prepare: str | None) -> Wrapped:
    if prepare == "counts":
        raise ValueError('Counts are not periodic: drop wrap or prepare="counts".')
    turns = turns_of(cloud, wrap)
    periodic = np.flatnonzero(turns)
    scale, radii = None, turns[periodic] / (2 * np.pi)
    if prepare:  # a full circle then varies as much as a standardised column
        scale, radii = fit_preparation(cloud, prepare, False).transform, np.ones(len(periodic))
    bend = partial(_bent, periodic, turns[periodic], radii, scale)
    return Wrapped(cloud, bend, None, len(periodic))


def _bent(
    periodic: np.ndarray,
    turns: np.ndarray,
    radii: np.ndarray,
    scale: Callable[[Any], np.ndarray] | None,
    block: Any,
) -> np.ndarray:
    block = block if isinstance(block, np.ndarray) else block.toarray()
    angles = block[:, periodic] % turns * (2 * np.pi / turns)
    bent = np.hstack([scale(block) if scale else block, radii * np.sin(angles)])
    bent[:, periodic] = radii * np.cos(angles)
    return bent


def wrap_doubt(cloud: Cloud, wrap: Wrap | None, sampled: np.ndarray | None = None) -> str:
    """Advice if columns look like angles that were not declared, or declared in the other unit.

    From disk, only rows among the `sampled` ones are read.
    """
    if cloud.precomputed or cloud.is_sparse or cloud.image_shape or cloud.shape[1] > _MOST_COLUMNS:
        return ""
    rows = sampled if cloud.on_disk and sampled is not None else fitting_rows(cloud, _LOOKED_AT)
    block = cloud.take(rows[:_LOOKED_AT])
    names = cloud.columns or [f"column {j}" for j in range(cloud.shape[1])]
    for spelled, turn in _TURNS.items():
        suspect = _spans(block, turn)
        if wrap is not None:
            other = sum(_TURNS.values()) - turn
            suspect &= np.isclose(turns_of(cloud, wrap), other, rtol=0.01)
        if not suspect.any():
            continue
        which = [names[j] for j in np.flatnonzero(suspect)]
        value = "2 * np.pi" if turn < 360 else spelled
        if not suspect.all():
            keys = which if cloud.columns else np.flatnonzero(suspect).tolist()
            value = "{" + name_list([f"{key!r}: {value}" for key in keys], 4) + "}"
        return (
            f"The values of {name_list(which, 4)} span almost exactly {spelled}, as angles do. If "
            f"the two ends meet, use wrap={value}; if not, wrap=False."
        )
    return ""


def _spans(block: np.ndarray, turn: float) -> np.ndarray:
    """Which columns fill a turn up to both ends, from 0 or a few quarter turns below it."""
    low, high = block.min(axis=0) / turn, block.max(axis=0) / turn
    start = np.clip(np.rint(4 * low), -4, 0) / 4
    # A small table leaves wider gaps, and a grid of angles stops a step short.
    near = min(max(_NEAR, 4 / len(block)), _STRIP)
    gaps = np.array([low - start, start + 1 - high])
    fits = np.asarray(((gaps > -_ROUNDING) & (gaps < near)).all(axis=0))
    shares = block[:, fits] / turn - start[fits]
    filled = np.minimum((shares < _STRIP).sum(axis=0), (shares > 1 - _STRIP).sum(axis=0))
    fits[fits] = filled >= max(3, 0.015 * len(block))
    for j in np.flatnonzero(fits):
        fits[j] = _is_cut_off(block[:, j] / turn - start[j])
    return fits


def _is_cut_off(shares: np.ndarray) -> bool:
    """Whether values end at 0 and 1 because the turn does, and not by rounding or by luck."""
    distinct = np.unique(shares)
    steps = (len(distinct) - 1) / np.ptp(distinct)  # to a turn
    # Whole numbers from -3 to 3 nearly span 2π, but unlike a grid of angles they do not divide it.
    if steps < _COARSE and abs(steps - round(steps)) > 0.1:
        return False
    bell = NormalDist(shares.mean(), shares.std())
    return (bell.cdf(1) - bell.cdf(0)) ** len(shares) < _BY_CHANCE

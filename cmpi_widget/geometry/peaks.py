"""The peaks of a signal's spectrum that noise of any colour would hardly give.

A peak is compared with the higher of its two flanks, so no slope or knee of the spectrum is one.
Frequencies are in turns per record, which is the spacing of the Fourier transform.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

FEWEST_TURNS = 1.9
_SHORTEST_PERIOD = 2.2  # rows; an alternation goes to and fro, not round
_FLANK, _GAP = 16, 2  # cells on each side of a peak, and from its middle to the first of them
_SLOW_TURNS, _SLOW_ROWS, _SLOW_HARMONICS = 12, 512, 3
_SURPRISE = 5.0  # minus the log of the chance that noise gives such a peak at any frequency
_ROUNDING = 1e-14  # of the variance: weaker peaks are patterns in the last digits
_RIPPLE = 0.03  # of the variance in the two octaves below a peak
_EXPLAINED = 0.6  # sharp peaks that hold this share of a broad one stand in its place
_MOST = 60  # peaks of one width


class Peak(NamedTuple):
    turns: float
    width: float  # how far the frequency may lie from `turns`
    power: float  # the variance that it holds


def peaks(values: np.ndarray) -> list[Peak]:
    """The significant peaks of a (rows, channels) signal, from slow to fast."""
    power = _spectrum(_without(_trend(len(values)), values))
    below, floor = np.cumsum(power), _ROUNDING * values.var(axis=0).sum()
    kept: list[Peak] = []
    for peak in _candidates(values, power):
        # Smoothed noise has ripples above its cut-off, which are nothing beside the rest of it.
        cell = min(int(peak.turns), len(power) - 1)
        ripple = peak.power < _RIPPLE * (below[cell] - below[cell // 4])
        if ripple or peak.power < floor or peak.turns * _SHORTEST_PERIOD > len(values):
            continue
        within = [k for k in kept if abs(peak.turns - k.turns) < 0.5 + 3 * peak.width]
        if sum(k.power for k in within) < _EXPLAINED * peak.power:
            kept = [*(k for k in kept if k not in within), peak]
    return sorted(kept)


def _candidates(values: np.ndarray, cells: np.ndarray) -> Iterator[Peak]:
    """From sharp to broad. A wandering pace spreads a peak, which shows once cells are pooled."""
    yield from _slow_peaks(values)
    pooled = 1
    while len(cells) > 4 * _GAP:
        yield from sorted(_peaks_among(cells, pooled), key=lambda peak: -peak.power)[:_MOST]
        cells, pooled = cells[: len(cells) // 2 * 2].reshape(-1, 2).sum(axis=1), 2 * pooled


def _trend(rows: int, degree: int = 2) -> np.ndarray:
    return np.vander(np.linspace(-1, 1, rows), degree + 1)


def _without(terms: np.ndarray, values: np.ndarray) -> np.ndarray:
    return values - terms @ np.linalg.lstsq(terms.T @ terms, terms.T @ values)[0]


def _spectrum(values: np.ndarray) -> np.ndarray:
    """The variance at each frequency. The taper keeps a strong peak from raising its flanks."""
    taper = np.sin(np.pi * (np.arange(len(values)) + 0.5) / len(values))
    transform = np.fft.rfft(values * taper[:, None], axis=0)
    return (transform.real**2 + transform.imag**2).sum(axis=1) * (2 / len(values)) ** 2


def _surprise(ratio: np.ndarray, inside: float, outside: np.ndarray, tries: float) -> np.ndarray:
    """Of a ratio of two mean powers, which rest on so many independent frequencies."""
    from scipy.special import fdtrc

    return -np.log(np.maximum(fdtrc(2 * inside, 2 * outside, ratio), 1e-300) * tries)


def _peaks_among(cells: np.ndarray, pooled: int) -> list[Peak]:
    """Peaks of three cells, each of `pooled` frequencies."""
    reach = _GAP + _FLANK
    padded = np.pad(cells, reach, constant_values=np.nan)
    padded[reach] = np.nan  # the trend's cell
    around = np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1)
    at = 1 + np.flatnonzero((cells[1:-1] > cells[:-2]) & (cells[1:-1] >= cells[2:]))
    at = at[at >= 2 * _GAP + 1]
    offsets = np.arange(-reach, reach + 1)
    # Far below a peak, red noise is so much stronger that it says nothing about the peak's place.
    near = np.where(offsets >= -0.6 * at[:, None], around[at], np.nan)
    middle = near[:, reach - 1 : reach + 2]
    (low, below), (high, above) = _median(near[:, :_FLANK]), _median(near[:, -_FLANK:])
    # The taper ties neighbouring frequencies together; a median is lower than a mean, and rougher.
    each = max(1, pooled / 1.25)
    level = np.fmax(low, high) / (1 - 1 / (3 * each)) + 1e-300
    surprise = _surprise(
        middle.mean(axis=1) / level, 2.4 * pooled, (below + above) * each / 2, len(cells)
    )
    centres = (at + middle @ [-1, 0, 1] / middle.sum(axis=1)) * pooled + (pooled - 1) / 2
    return [
        Peak(centres[i], pooled / 2, middle[i].sum() - 3 * level[i])
        for i in np.flatnonzero(surprise > _SURPRISE)
    ]


def _median(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's median and count, without its NaNs."""
    ordered, count = np.sort(rows, axis=1), np.isfinite(rows).sum(axis=1)
    each = np.arange(len(rows))
    return (ordered[each, (count - 1) // 2] + ordered[each, count // 2]) / 2, count


def _slow_peaks(values: np.ndarray) -> list[Peak]:
    """With few turns a peak covers its own flanks, so they are measured with the wave taken out."""
    block = max(1, len(values) // _SLOW_ROWS)
    means = values[: len(values) // block * block].reshape(-1, block, values.shape[1]).mean(axis=1)
    rows, trend = len(means), _trend(len(means), 1)
    fastest = min(_SLOW_TURNS, rows / _SHORTEST_PERIOD)

    def left_by(turns: float, harmonics: int) -> np.ndarray:
        multiples = [h for h in range(1, harmonics + 1) if h == 1 or 2 * h * turns < rows]
        phases = np.outer(np.arange(rows) * 2 * np.pi * turns / rows, multiples)
        return _without(np.hstack([trend, np.cos(phases), np.sin(phases)]), means)

    def best(tried: np.ndarray, harmonics: int) -> float:
        return tried[np.argmin([np.sum(left_by(turns, harmonics) ** 2) for turns in tried])]

    tried = np.arange(FEWEST_TURNS - 0.4, fastest + 0.5, 0.25)
    left = np.array([np.sum(left_by(turns, 1) ** 2) for turns in tried])
    dips = 1 + np.flatnonzero((left[1:-1] < left[:-2]) & (left[1:-1] <= left[2:]))
    found = []
    for turns in tried[dips[np.argsort(left[dips])[:3]]]:
        turns = best(turns + np.linspace(-0.2, 0.2, 17), _SLOW_HARMONICS)
        power = np.sum(_without(trend, means) ** 2 - left_by(turns, 1) ** 2) / rows
        rest = _spectrum(left_by(turns, _SLOW_HARMONICS))
        cells = np.arange(len(rest))
        flanks = cells[(cells >= turns / 2) & (cells <= 2 * turns + 3) & (abs(cells - turns) > 0.7)]
        # As if the noise were a random walk above the peak, and white below it.
        level = np.mean(rest[flanks] * np.maximum(flanks / turns, 1) ** 2) + 1e-300
        surprise = _surprise(power / level, 1, np.array(len(flanks) / 2), 3 * _SLOW_TURNS)
        if surprise > _SURPRISE and turns >= FEWEST_TURNS:
            found.append(Peak(turns * len(values) / (rows * block), 0.5, power))
    return found

"""A signal as a cloud: each row becomes the window of values around it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cmpi_widget.checks import whole_number
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.rhythms import Rhythm, rhythms_of, strongest_period
from cmpi_widget.geometry.signal import Clock, Signal

FEWEST_VALUES = 16
_SHRINK = 0.75  # of each further rhythm's circle: loops of one size would swap places
_GOLDEN = (5**0.5 - 1) / 2
_SPIKY = 8.0  # a kurtosis; that of Gaussian noise is 3
_FEWEST_SPIKES, _SPIKE_ROWS = 4, 16
_SHORTEST_WINDOW, _MOST_LAGS = 8, 12
_FEWEST_WINDOWS = 40  # that fit end to end: fewer would show one path, and not where paths go
_SMOOTH = 2.6  # how fast squared steps grow as the lag doubles: 2 on a walk, and 4 on a line
_GLANCE = 1 << 16  # rows that suffice to judge a signal's character


class _View(NamedTuple):
    values: np.ndarray
    words: str = ""  # what was done to the signal
    decisive: bool = False  # whether the first rhythm that shows here settles the matter
    beat: float | None = None  # the usual rows from one spike to the next


def windows_of(cloud: Cloud, window: int | str = "auto", clock: Clock | None = None) -> Cloud:
    """The cloud of a signal whose columns are channels. Row i still belongs to row i."""
    if len(cloud) < FEWEST_VALUES:
        raise ValueError(
            f"A single column is read as a time series, which needs at least {FEWEST_VALUES} "
            f"values; this has {len(cloud)}. For clusters along a line, use degree=0."
        )
    signal = Signal(cloud.take(np.arange(len(cloud))), cloud.columns, clock=clock or Clock())
    values = signal.values
    if not (isinstance(window, str) and window == "auto"):
        name, why = 'window, unless "auto",', ", a quarter of the signal"
        window = whole_number(name, window, 2, len(cloud) // 4, why)
        faint = strongest_period(_levelled(values[: max(_GLANCE // 2, 16 * window)]))
        return _plain(cloud, replace(signal, faint=faint), window)
    if not np.ptp(values, axis=0).any():
        raise ValueError("The signal is constant: every value is the same.")
    best, strongest = None, None
    for view in _views(_without_outliers(values)):
        found, period = rhythms_of(_levelled(view.values), view.beat)
        found, strongest = found[:1] if view.decisive else found, strongest or period
        if found and (best is None or _clearer(found, best[1])):
            best = view, found
        # With only a few rows to a turn, every change is steep.
        if found and view.decisive and len(cloud) > _SPIKE_ROWS * found[0].turns:
            break
    if best is None:
        return _plain(cloud, replace(signal, faint=strongest), None)
    return _rhythmic(cloud, signal, *best)


def _levelled(values: np.ndarray) -> np.ndarray:
    """Centred, and scaled so that every channel has the same say."""
    centred = values - values.mean(axis=0)
    centred /= np.maximum(abs(centred).max(axis=0), 1e-300)  # lest the squares overflow
    return centred / np.maximum(centred.std(axis=0), 1e-300)


def _without_outliers(values: np.ndarray) -> np.ndarray:
    """One wild value would drown every frequency."""
    few = 2 + len(values) // 2000
    low, high = np.partition(values, [few, -few - 1], axis=0)[[few, -few - 1]]
    margin = np.where(high > low, (high - low) / 2, np.inf)
    return values.clip(low - margin, high + margin)


def _views(values: np.ndarray) -> Iterator[_View]:
    """Forms of a signal in which a rhythm may show. Each keeps the rhythm's timing."""
    if (spikes := _spikes(values)) is not None:
        yield _View(spikes, "Its spikes were followed.", True, _beat(spikes[:, 0]))
    yield _View(values)
    low, high = values.min(axis=0), values.max(axis=0)
    if (low >= 0).all() and (high > 2 * low).all():
        floor = np.where(low > 0, 0, values.mean(axis=0) / 4)
        yield _View(np.log(values + floor), "Logarithms were taken, to even out its swings.")


def _spikes(values: np.ndarray) -> np.ndarray | None:
    """The steep edges of a spiky signal, whose slow waves say little about its beat."""
    if values.shape[1] > 1:
        return None
    x = _levelled(values)[:, 0]

    def kurtosis(lag: int) -> float:
        steps = x[lag:_GLANCE] - x[:_GLANCE][:-lag]
        return float(np.mean((steps**2) ** 2) / max(np.mean(steps**2) ** 2, 1e-300))

    lag = max((lag for lag in (1, 2, 4, 8, 16) if lag < len(x) / 4), key=kurtosis)
    if kurtosis(lag) < _SPIKY:
        return None
    steps = np.pad(x[lag:] - x[:-lag], (lag // 2, lag - lag // 2))
    edges = (steps * np.copysign(1, np.sum(steps**2 * steps))).clip(0) ** 2
    return np.minimum(edges, np.quantile(edges, 0.995) or np.inf)[:, None]


def _beat(edges: np.ndarray) -> float | None:
    """A few uneven spikes make no clear peak in the spectrum, but they can be counted."""
    gaps = np.diff(np.flatnonzero(edges > edges.max() / 4))
    gaps = gaps[gaps > 2]
    # Short gaps lie within one spike, and take up little of the time.
    gaps = gaps[gaps > np.sum(gaps**2) / max(gaps.sum(), 1) / 4]
    return float(np.median(gaps)) if len(gaps) >= _FEWEST_SPIKES else None


def _clearer(these: list[Rhythm], those: list[Rhythm]) -> bool:
    return these[0].evidence > 1.2 * those[0].evidence


def _rhythmic(cloud: Cloud, signal: Signal, view: _View, rhythms: list[Rhythm]) -> Cloud:
    rows = len(cloud)
    periods = tuple(rows / rhythm.turns for rhythm in rhythms)
    moments = _moments(np.arange(rows))
    swings = [
        _SHRINK**k * rhythm.swings * np.exp(2j * np.pi / period * moments)
        for k, (rhythm, period) in enumerate(zip(rhythms, periods, strict=True))
    ]
    points = np.column_stack(swings).view(np.float64)
    signal = replace(signal, periods=periods)
    fitted = "; ".join(
        f"a wave of period {signal.clock.span(period)}, in windows of {rhythm.window:,} rows"
        for rhythm, period in zip(rhythms, periods, strict=True)
    )
    note = (
        f"{_opening(signal)} {view.words} Above a local trend, each row was fitted with {fitted}."
    )
    names = [f"{part} of rhythm {k + 1}" for k in range(len(rhythms)) for part in ("cos", "sin")]
    return _derived(cloud, signal, points, names, note.replace("  ", " "))


def _moments(rows: np.ndarray) -> np.ndarray:
    """When each row's wave is read: up to half a row early or late.

    Otherwise monthly values would give a year only 12 places, with gaps between them.
    """
    return (rows * _GOLDEN) % 1 - 0.5


def phases(windows: Cloud, rows: np.ndarray) -> np.ndarray:
    """(rows, rhythms): the share of a turn since each rhythm's crest, at the rows' own times."""
    if windows.signal is None or not windows.signal.periods:
        return np.empty((len(rows), 0))
    turns = np.angle(windows.take(rows).view(complex)) / (2 * np.pi)
    return (turns - _moments(rows)[:, None] / windows.signal.periods) % 1


def _plain(cloud: Cloud, signal: Signal, window: int | None) -> Cloud:
    """Windows of the values themselves, as a view of one array. Row i's window starts at row i."""
    values, rows, chosen = _levelled(signal.values), len(cloud), window is None
    longest = max(rows // _FEWEST_WINDOWS, min(_SHORTEST_WINDOW, rows // 4))
    drifts = _memory(values) > longest
    if drifts:
        span = 2 * max(longest, window or 0) + 1
        # Of a straight line only rounding is left, and that has patterns.
        values = np.round(values - _running_mean(values, span), 7)
    # Windows of red noise lie near a plane, where its few long arcs close loops by chance.
    if red := not signal.faint and _is_red(values):
        values = _innovations(values)
    if window is None:
        window = min(max(round(signal.faint or 1.5 * _memory(values)), _SHORTEST_WINDOW), longest)
    lag = -(-window // _MOST_LAGS)
    windows = np.lib.stride_tricks.sliding_window_view(values, window, axis=0)[..., ::lag]
    note = f"{_opening(signal)} "
    if chosen:
        note += "No steady rhythm that repeats at least twice stands out, so it was cut into "
    else:
        note += "It was cut into "
    note += f"windows of {windows.shape[2]} values, {lag:,} apart"
    note += f", less a running mean over {span:,} rows." if drifts else "."
    note += " As it wanders like red noise, only what is new in each value was kept." * red
    channels = signal.names
    names = [f"{name} +{step}" for name in channels for step in range(0, window, lag)]
    return _derived(cloud, signal, windows[:, 0] if len(channels) == 1 else windows, names, note)


def _memory(values: np.ndarray) -> int:
    """The first lag, of a series that grows by quarters, at which the signal has lost its past."""
    lag, variance = 1, np.vdot(values, values)
    while lag < len(values) / 4 and np.vdot(values[lag:], values[:-lag]) > variance / np.e:
        lag += 1 + lag // 4
    return lag


def _is_red(values: np.ndarray) -> bool:
    """Whether a signal has a memory, but is as rough as a random walk within it."""
    if (memory := _memory(values)) < _SHORTEST_WINDOW:
        return memory > 1
    lag = memory // _SHORTEST_WINDOW
    near, middle, far = (np.var(values[k:] - values[:-k]) for k in (lag, 2 * lag, 4 * lag))
    # White noise on top adds the same to all three.
    return bool(far - middle < _SMOOTH * (middle - near) or middle <= near)


def _innovations(values: np.ndarray) -> np.ndarray:
    """Each value less the share of it that the one before foretells."""
    carried = (values[1:] * values[:-1]).sum(axis=0) / (values**2).sum(axis=0).clip(1e-300)
    return np.vstack([0 * values[:1], values[1:] - carried * values[:-1]])


def _running_mean(values: np.ndarray, span: int) -> np.ndarray:
    # An odd reflection carries a slope on past each end.
    padded = np.pad(values, ((span // 2 + 1, span // 2), (0, 0)), "reflect", reflect_type="odd")
    sums = np.cumsum(padded, axis=0)
    return (sums[span:] - sums[:-span]) / span


def _opening(signal: Signal) -> str:
    rows, channels = signal.values.shape
    return f"The data is a time series of {rows:,} rows" + (
        "." if channels == 1 else f" and {channels} channels."
    )


def _derived(cloud: Cloud, signal: Signal, points: Any, names: list[str], note: str) -> Cloud:
    kept = slice(len(points))
    return replace(
        cloud,
        points=points,
        columns=names,
        labels=None if cloud.labels is None else cloud.labels.iloc[kept],
        row_names=None if cloud.row_names is None else cloud.row_names[kept],
        arrays={},
        notes=(*cloud.notes, note),
        signal=signal,
    )

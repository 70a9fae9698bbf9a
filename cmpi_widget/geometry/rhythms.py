"""The steady rhythms of a signal, each followed through a sliding window.

In every window, a wave of the rhythm's period is fitted on top of a trend. Its height and phase are
one complex number, the swing. The fit is linear, so the swings of Gaussian noise fill a disc; only
a rhythm that keeps going leaves the disc's middle empty.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from cmpi_widget.geometry.peaks import Peak, peaks

_MOST_RHYTHMS, _MOST_TRIED = 3, 8
_FAINT_BASE, _FAINT_RHYTHM = 0.01, 0.03  # shares of the strongest peak's and rhythm's variance
_HIGH_HARMONIC = 5
_HARMONIC_GAP = 7  # a higher multiple than this is a harmonic only by way of lower ones
# The standard deviation of a swing's height over its mean: of noise, and the most for a first
# rhythm, for a further one, and for a window that need not be any longer.
_NOISE, _STEADY, _STEADY_BESIDE, _AMPLE = 0.49, 0.38, 0.25, 0.1
_BURST = 2  # times the median height: a disturbance's higher swings are cut back to this
_EVIDENCE = 6.0
# Rhythms that make p turns to q, and the a and b for which a p + b q = 1.
_RATIOS = [(1, q, 1, 0) for q in range(1, 9)]
_RATIOS += [(2, 3, -1, 1), (3, 4, -1, 1), (2, 5, -2, 1), (3, 5, 2, -1)]
_FITS_PER_WINDOW = 12


class Rhythm(NamedTuple):
    swings: np.ndarray  # a complex number per row, of height about 1
    window: int  # rows
    unsteadiness: float

    @property
    def evidence(self) -> float:
        """Roughly minus the log of the chance that noise is as steady, in as many windows."""
        return _evidence(self.unsteadiness, len(self.swings) / self.window)

    @property
    def turns(self) -> float:
        """How often it goes round in the whole signal."""
        steps = np.angle(self.swings[1:] * self.swings[:-1].conj())
        return float(steps.mean() * len(self.swings) / (2 * np.pi))


def rhythms_of(values: np.ndarray, beat: float | None = None) -> tuple[list[Rhythm], float | None]:
    """The unrelated rhythms of a (rows, channels) signal, and its strongest peak's period.

    `beat` is a period to try first. It has no peak to vouch for it, so it counts as a broad one.
    """
    families = _families(peaks(values), len(values))
    strongest = len(values) / families[0].turns if families else None
    if beat is not None:
        families.insert(0, Peak(len(values) / beat, 1, 0))
    found: list[tuple[Peak, Rhythm]] = []
    for peak in families[:_MOST_TRIED]:
        if len(found) == _MOST_RHYTHMS or peak.power < _FAINT_RHYTHM * families[0].power:
            break
        if _is_mixture(peak, [known for known, _ in found], len(values)):
            continue
        rhythm = _followed(values, peak)
        # Noise that resonates has a broad peak too, but it is steady only by chance.
        beyond_chance = peak.width <= 0.5 or rhythm.evidence > _EVIDENCE
        # A short window takes in a neighbouring peak too, and so may follow a known rhythm again.
        new = all(abs(rhythm.turns - p.turns) > len(values) / rhythm.window for p, _ in found)
        if new and beyond_chance and rhythm.unsteadiness < (_STEADY_BESIDE if found else _STEADY):
            found = _with_common_base([*found, (peak._replace(turns=rhythm.turns), rhythm)])
    return [rhythm for _, rhythm in found], strongest


def strongest_period(values: np.ndarray) -> float | None:
    """That of the strongest peak, steady or not."""
    families = _families(peaks(values), len(values))
    return len(values) / families[0].turns if families else None


def _families(found: list[Peak], rows: int) -> list[Peak]:
    """The peaks that are no harmonics, the strongest first, with their harmonics' power."""
    strongest = max((peak.power for peak in found), default=0)
    bases: list[Peak] = []
    highest: list[int] = []
    for peak in found:
        for i, base in enumerate(bases):
            multiple = round(peak.turns / base.turns)
            # A faint week does not make the day its seventh harmonic.
            carried = multiple < _HIGH_HARMONIC or base.power > peak.power / 4
            near = 1 < multiple <= highest[i] + _HARMONIC_GAP
            if carried and near and _sums_to(peak, [base], [multiple], rows):
                # A harmonic tells the frequency more finely than the base does.
                turns = peak.turns / multiple if peak.width <= base.width else base.turns
                bases[i], highest[i] = Peak(turns, base.width, base.power + peak.power), multiple
                break
        else:
            if peak.power >= _FAINT_BASE * strongest:
                bases.append(peak)
                highest.append(1)
    return sorted(bases, key=lambda base: -base.power)


def _sums_to(peak: Peak, parts: list[Peak], multiples: Sequence[int], rows: int) -> bool:
    """Whether a peak lies at this sum of frequencies, which sampling may have folded back."""
    total = sum(m * part.turns for m, part in zip(multiples, parts, strict=True))
    slack = sum(abs(m) * _blur(part) for m, part in zip(multiples, parts, strict=True))
    return abs(abs(total - rows * round(total / rows)) - peak.turns) < peak.width + slack


def _blur(peak: Peak) -> float:
    """The middle of a sharp peak is known to a small part of its width."""
    return peak.width - 0.4


def _is_mixture(peak: Peak, known: list[Peak], rows: int) -> bool:
    """Whether a peak comes from the known rhythms: as a folded harmonic, or by their interplay."""
    most = 2 * _HARMONIC_GAP if len(known) == 1 else 3
    return any(
        _sums_to(peak, known, multiples, rows)
        for multiples in product(range(-most, most + 1), repeat=len(known))
        if any(multiples)
    )


def _with_common_base(found: list[tuple[Peak, Rhythm]]) -> list[tuple[Peak, Rhythm]]:
    """Two rhythms that keep in step, such as 2 turns to 3, are harmonics of one, maybe silent."""
    for pair in combinations(found, 2):
        (low, slow), (high, fast) = sorted(pair, key=lambda each: each[0].turns)
        for p, q, a, b in _RATIOS:
            if abs(q * low.turns - p * high.turns) < 0.5 + 0.1 * q:
                if p == 1 and q >= _HIGH_HARMONIC:
                    return found[:-1]  # the stronger stands for both
                phases = a * np.angle(slow.swings) + b * np.angle(fast.swings)
                swings = np.sqrt(abs(slow.swings * fast.swings)) * np.exp(1j * phases)
                base = Peak(low.turns / p, low.width, low.power + high.power)
                others = [each for each in found if each[0] not in (low, high)]
                return [(base, pair[0][1]._replace(swings=swings)), *others]
    return found


def _followed(values: np.ndarray, peak: Peak) -> Rhythm:
    """The rhythm in the window that shows it best.

    A longer window averages out more noise and parts closer rhythms. But fewer such windows fit in
    the signal, and among a few, noise too is steady by chance.
    """
    rows, period = len(values), len(values) / peak.turns
    best = None
    for window in _windows(rows, period, rows / max(3, 4 * peak.width)):
        centres, fits = _fits(values, period, window)
        heights = np.maximum(abs(fits), 1e-300)
        # A swing that grows or fades throughout is still one rhythm.
        gain = np.full(len(fits), heights.mean())
        if rows >= 2 * window:
            gain = np.exp(
                np.polyval(np.polyfit(centres / rows, np.log(heights), 1), centres / rows)
            )
        gain *= np.maximum(heights / gain / (_BURST * np.median(heights / gain)), 1)
        unsteadiness = np.std(heights / gain) / np.mean(heights / gain)
        evidence = _evidence(unsteadiness, np.sqrt(rows / window))
        if best is None or evidence > best[0]:
            best = evidence, centres, fits / gain, window, unsteadiness
        if unsteadiness < _AMPLE:
            break
    assert best is not None
    _, centres, fits, window, unsteadiness = best
    each = np.arange(rows)
    swings = np.interp(each, centres, fits) * np.exp(2j * np.pi / period * each)
    return Rhythm(swings, window, float(unsteadiness))


def _evidence(unsteadiness: float, windows: float) -> float:
    ratio = np.clip(unsteadiness / _NOISE, 1e-9, 1)
    return float((windows - 1) * (ratio**2 - 1 - 2 * np.log(ratio)))


def _windows(rows: int, period: float, longest: float) -> Iterator[int]:
    """Whole numbers of periods, from 2: under the taper, those leave out every harmonic."""
    yield min(max(round(2 * period), 7), rows)
    turns = 3
    while turns * period <= longest:
        yield round(turns * period)
        turns = turns * 3 // 2 if turns < 9 else 2 * turns


def _fits(values: np.ndarray, period: float, window: int) -> tuple[np.ndarray, np.ndarray]:
    """The middles of overlapping windows, and each one's wave, with its phase taken at row 0."""
    times = np.arange(window)
    taper = np.sin(np.pi * (times + 0.5) / window) ** 2
    phases = 2 * np.pi / period * times
    terms = np.column_stack(
        [np.cos(phases), -np.sin(phases), np.ones(window), times / window - 0.5]
    )
    weighted = terms.T * taper
    kernel = np.linalg.solve(weighted @ terms, weighted)[:2].T
    hop = max(1, window // _FITS_PER_WINDOW)
    windows = np.lib.stride_tricks.sliding_window_view(values, window, axis=0)[::hop]
    starts = hop * np.arange(len(windows))
    waves = np.einsum("tcw,w->tc", windows, kernel[:, 0].copy()) + 1j * np.einsum(
        "tcw,w->tc", windows, kernel[:, 1].copy()
    )
    if values.shape[1] > 1:  # the mix of channels that carries most of the wave
        mix = np.linalg.eigh(waves.conj().T @ waves)[1][:, -1]
        waves = waves @ (mix * np.exp(-1j * np.angle(mix[np.argmax(abs(mix))])))[:, None]
    return starts + (window - 1) / 2, waves[:, 0] * np.exp(-2j * np.pi / period * starts)

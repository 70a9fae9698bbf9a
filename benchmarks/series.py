"""Simulated signals: rhythms with their true periods, and noise that has none."""

import numpy as np
from scipy.signal import lfilter


def tone(n, period, rng):
    return np.sin(2 * np.pi * (np.arange(n) / period + rng.random()))


def red(n, memory, rng):
    return lfilter([1], [1, -memory], rng.normal(size=n + 500))[500:]


def wandering(n, period, jitter, rng):
    """Turns so far at each row, if each turn's length varies by the share `jitter`."""
    lengths = period * np.exp(jitter * rng.normal(size=int(2 * n / period) + 3))
    ends = np.cumsum(lengths)
    return np.interp(np.arange(n) + ends[0] + period * rng.random(), ends, np.arange(len(ends)))


def outbreaks(rng, n=114, period=9.6):
    """Counts that boom and crash, each boom to another height."""
    turns = wandering(n, period, 0.08, rng)
    level = 6.7 + 0.25 * red(n, 0.85, rng) + 0.15 * rng.normal(size=n)
    return np.rint(np.exp(level + 1.5 * np.sin(2 * np.pi * turns)))


def passengers(rng, n=144):
    """A season of fixed shape, in proportion to a level that grows fivefold."""
    months = np.arange(n)
    season = 0.14 * np.cos(np.pi * months / 6) + 0.08 * np.sin(np.pi * months / 3)
    season += 0.03 * np.cos(2 * np.pi * months / 3)
    return np.rint(110 * np.exp(1.6 * months / n + season + 0.025 * red(n, 0.7, rng)))


def heartbeat(rng, n=7200, period=290, jitter=0.05, t_wave=0.25):
    """Narrow spikes between small humps, on a wandering baseline."""
    phase = wandering(n, period, jitter, rng) % 1
    waves = [(0.2, 0.03, 0.12), (0.37, 0.01, -0.15), (0.4, 0.012, 1), (0.43, 0.01, -0.3)]
    beat = sum(
        height * np.exp(-0.5 * ((phase - at) / width) ** 2)
        for at, width, height in [*waves, (0.7, 0.05, t_wave)]
    )
    return beat + 0.005 * red(n, 0.999, rng) + 0.02 * rng.normal(size=n)


def noisy(values, sd, rng):
    return values + sd * rng.normal(size=len(values))


# Each gives a signal; beside it are the periods of its loops.
RHYTHMS = {
    "clean tone": (lambda r: tone(1000, 50, r), [50]),
    "two and a half turns": (lambda r: noisy(tone(500, 200, r), 0.05, r), [200]),
    "five noisy turns": (lambda r: noisy(tone(300, 60, r), 0.4, r), [60]),
    "tone under noise": (lambda r: noisy(tone(5000, 37.3, r), 2, r), [37.3]),
    "tone on a walk": (lambda r: tone(2000, 40, r) + 0.15 * r.normal(size=2000).cumsum(), [40]),
    "quarters": (lambda r: noisy(tone(100, 4, r) + np.arange(100) / 10, 0.2, r), [4]),
    "six years of months": (lambda r: noisy(tone(72, 12, r), 0.3, r), [12]),
    "harmonics": (
        lambda r: noisy(tone(3000, 60, r) + 1.5 * tone(3000, 30, r) + tone(3000, 20, r), 0.2, r),
        [60],
    ),
    "silent base": (lambda r: noisy(tone(3000, 30, r) + tone(3000, 20, r), 0.2, r), [60]),
    "sawtooth": (lambda r: noisy(np.arange(1500) / 47.3 % 1, 0.05, r), [47.3]),
    "square": (lambda r: np.sign(tone(1500, 21.7, r)), [21.7]),
    "pulses": (lambda r: noisy(1.0 * (np.arange(3000) % 73.4 < 2), 0.03, r), [73.4]),
    "fading": (lambda r: noisy(tone(1000, 40, r) * np.exp(-np.arange(1000) / 400), 0.02, r), [40]),
    "outbreaks": (outbreaks, [9.6]),
    "passengers": (passengers, [12]),
    "heartbeat": (heartbeat, [290]),
    "short heartbeat": (lambda r: heartbeat(r, n=2400), [290]),
    "uneven bare spikes": (lambda r: heartbeat(r, jitter=0.12, t_wave=0), [290]),
    "two tones": (
        lambda r: noisy(tone(4000, 50, r) + tone(4000, 50 / 2**0.5, r), 0.1, r),
        [50, 35.4],
    ),
    "unequal tones": (
        lambda r: noisy(tone(3000, 97, r) + 0.4 * tone(3000, 97 / np.pi, r), 0.1, r),
        [97, 30.9],
    ),
    "close tones": (lambda r: noisy(tone(6000, 40, r) + tone(6000, 43.7, r), 0.2, r), [40, 43.7]),
}
NOISES = {
    "white": lambda n, r: r.normal(size=n),
    "red": lambda n, r: red(n, r.choice([0.5, 0.8, 0.9, 0.95, 0.99]), r),
    "walk": lambda n, r: r.normal(size=n).cumsum(),
    "smoothed": lambda n, r: np.convolve(r.normal(size=n + 20), np.hanning(21), "valid"),
    "summed walk": lambda n, r: r.normal(size=n).cumsum().cumsum(),
    "prices": lambda n, r: np.exp(0.03 * r.standard_t(3, size=n).cumsum()),
    "counts": lambda n, r: r.poisson(0.5, n).astype(float),
}

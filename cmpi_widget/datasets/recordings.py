"""Simulated experiments with a known answer: cycling cells, neurons and a circadian rhythm."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cmpi_widget.checks import require_positive, whole_number
from cmpi_widget.datasets.shapes import Seed

if TYPE_CHECKING:
    from anndata import AnnData
    from pandas import DataFrame, Series

_STAGES = {"G1": 0.4, "S": 0.7, "G2": 0.88, "M": 1.0}  # and the share of the cycle at their end
_DISPERSION = 10  # of the negative binomial law
_BLOCK_ROWS = 2000
_SECONDS = 0.25  # in a bin


def cell_cycle(n: int = 2000, *, genes: int = 1000, cycling: int = 80, seed: Seed = 0) -> AnnData:
    """Raw single-cell counts, in which some planted genes follow a cycle: one loop.

    Of the planted genes, a fifth have one sharp peak, a tenth have two peaks, and the rest one
    broad peak. Depth varies about sevenfold between cells. Two batches differ slightly in every
    gene, and have nothing to do with the cycle.

    Parameters
    ----------
    n, genes : int
        How many cells and genes there are.
    cycling : int
        How many of the genes follow the cycle.
    seed : int or numpy.random.Generator

    Returns
    -------
    AnnData
        `X` holds sparse counts. `obs` has each cell's true `phase` in radians, its `stage` and its
        `batch`. `var` says whether a gene is `cycling`, its `shape`, and the phase of its `peak`.
    """
    import pandas as pd
    from anndata import AnnData
    from scipy.sparse import csr_matrix, vstack

    n, genes = whole_number("n", n, 1), whole_number("genes", genes, 1)
    cycling = whole_number("cycling", cycling, 0, genes, ", the number of genes")
    rng = np.random.default_rng(seed)
    phase, batch = rng.uniform(0, 2 * np.pi, n), rng.integers(2, size=n)
    planted = rng.choice(genes, cycling, replace=False)
    peaks = rng.uniform(0, 2 * np.pi, cycling)
    shapes = np.resize(["broad"] * 7 + ["sharp"] * 2 + ["double"], cycling)
    sizes = rng.uniform(0.7, 1.3, cycling)
    levels = rng.lognormal(-1, 1.2, genes)
    levels[planted] = rng.lognormal(0.7, 0.5, cycling)
    levels = levels * rng.lognormal(0, 0.08, (2, genes))
    depths = rng.lognormal(0, 0.5, n)

    blocks = []
    for rows in np.array_split(np.arange(n), n // _BLOCK_ROWS + 1):
        lag = phase[rows, None] - peaks
        sharp = 2.5 * np.exp(8 * (np.cos(lag) - 1)) - 0.5
        waves = np.select(
            [shapes == "sharp", shapes == "double"], [sharp, np.cos(2 * lag)], np.cos(lag)
        )
        rates = levels[batch[rows]] * depths[rows, None]
        rates[:, planted] *= np.exp(sizes * waves)
        counts = rng.negative_binomial(_DISPERSION, _DISPERSION / (_DISPERSION + rates))
        blocks.append(csr_matrix(counts, dtype=np.float32))

    def names(start: str, count: int) -> pd.Index:
        return pd.Index([f"{start}{i}" for i in range(count)], dtype=object)

    def categories(codes: np.ndarray, values: list[str]) -> pd.Categorical:
        return pd.Categorical.from_codes(codes, pd.Index(values, dtype=object))

    stage = np.searchsorted(list(_STAGES.values()), phase / (2 * np.pi))
    obs = {
        "phase": phase,
        "stage": categories(stage, list(_STAGES)),
        "batch": categories(batch, ["A", "B"]),
    }
    kinds, shape, peak = (
        ["broad", "double", "flat", "sharp"],
        np.full(genes, 2),
        np.full(genes, np.nan),
    )
    shape[planted], peak[planted] = np.searchsorted(kinds, shapes), peaks
    var = {"cycling": ~np.isnan(peak), "shape": categories(shape, kinds), "peak": peak}
    return AnnData(
        vstack(blocks, format="csr"),
        pd.DataFrame(obs, names("cell", n)),
        pd.DataFrame(var, names("gene", genes)),
    )


def head_direction(
    n: int = 6000, *, cells: int = 30, rate: float = 30.0, gain: float = 0.2, seed: Seed = 0
) -> tuple[DataFrame, DataFrame]:
    """Spike counts of head-direction cells while an animal turns about: one loop.

    The animal faces its favourite direction about four times as often as the opposite one. Cells
    differ in their preferred direction, sharpness and rate, and fire by Poisson's law.

    Parameters
    ----------
    n : int
        How many bins of a quarter of a second there are.
    cells : int
        How many cells are recorded.
    rate : float
        A typical cell's spikes a second in its preferred direction.
    gain : float
        The standard deviation of the logarithm of a slow gain that all the cells share.
    seed : int or numpy.random.Generator

    Returns
    -------
    spikes : DataFrame
        A column for each cell, and a row for each bin, indexed by `time` in seconds.
        `attrs["preferred"]` has the cells' preferred directions.
    truth : DataFrame
        The true `heading` in radians and the `gain`, with the same index.
    """
    import pandas as pd
    from scipy.signal import lfilter

    n, cells = whole_number("n", n, 1), whole_number("cells", cells, 1)
    rate, gain = require_positive("rate", rate), require_positive("gain", gain, or_zero=True)
    rng = np.random.default_rng(seed)

    def drift(memory: float) -> np.ndarray:
        """Noise of variance 1, with this correlation between one bin and the next."""
        return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=n))

    # An even wander, slowed down near the favourite direction.
    wander = np.cumsum(0.3 * drift(0.8))
    heading = (wander - 0.6 * np.sin(wander)) % (2 * np.pi)
    gains = np.exp(gain * drift(0.98))
    preferred = 2 * np.pi * (np.arange(cells) + rng.uniform(-1, 1, cells)) / cells % (2 * np.pi)
    preferred = rng.permutation(preferred)
    tuning = np.exp(rng.uniform(2, 6, cells) * (np.cos(heading[:, None] - preferred) - 1)) + 0.02
    counts = rng.poisson(_SECONDS * rate * rng.lognormal(0, 0.3, cells) * tuning * gains[:, None])

    time = pd.Index(_SECONDS * np.arange(n), name="time")
    spikes = pd.DataFrame(counts, time, [f"cell{i}" for i in range(cells)])
    spikes.attrs["preferred"] = dict(zip(spikes, preferred.tolist(), strict=True))
    return spikes, pd.DataFrame({"heading": heading, "gain": gains}, time)


def circadian(
    days: int = 30, *, period: float = 23.5, noise: float = 0.5, seed: Seed = 0
) -> tuple[Series, Series]:
    """The light of a clock gene's reporter, measured every half hour: one loop.

    The rhythm is a lopsided wave whose pace wanders by about 5%. It rides on a baseline that drifts
    and falls.

    Parameters
    ----------
    days : int
        How long the recording is.
    period : float
        The rhythm's usual period, in hours.
    noise : float
        The standard deviation of each measurement's error. The wave's amplitude is about 1.
    seed : int or numpy.random.Generator

    Returns
    -------
    light : Series
        Indexed by `time`, a date and hour.
    phase : Series
        The true phase in radians, with the same index. It rises by 2π in each turn.
    """
    import pandas as pd
    from scipy.signal import lfilter

    n, period = 48 * whole_number("days", days, 1), require_positive("period", period)
    noise = require_positive("noise", noise, or_zero=True)
    pace, drift, error = np.random.default_rng(seed).normal(size=(3, n))
    pace = np.exp(0.05 * lfilter([np.sqrt(1 - 0.97**2)], [1, -0.97], pace))
    phase = np.cumsum(np.pi / period * pace)
    baseline = 8 + 4 * np.exp(-np.arange(n) / 500) + 0.04 * np.cumsum(drift)
    light = baseline + np.cos(phase) + 0.3 * np.sin(2 * phase) + noise * error
    time = pd.date_range("2024-03-01", periods=n, freq="30min", name="time")
    return pd.Series(light, time, name="light"), pd.Series(phase, time, name="phase")

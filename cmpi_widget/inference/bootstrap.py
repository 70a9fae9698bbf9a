"""What other rows from the same source might have shown: intervals, and chance distances."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import combinations
from threading import Event
from typing import Any

import numpy as np
from scipy.special import stdtrit

from cmpi_widget.checks import require_positive
from cmpi_widget.core.record import Record
from cmpi_widget.core.surface import Surface
from cmpi_widget.inference.order import block_rows
from cmpi_widget.inference.rerun import Rerun, leading, pools
from cmpi_widget.workers import Progress, quietly

QUANTITIES = ("prevalence", "birth", "death")
_REPLICATES, _MOST_SAMPLES = 20, 25
_IMAGES = 4
_MOST_ROWS = 1_000_000  # with more, which rows we have matters far less than which we sample


def resampled_rows(rows: np.ndarray | int, block: int, rng: np.random.Generator) -> np.ndarray:
    """As many rows again, drawn with replacement in blocks that wrap round."""
    n = rows if isinstance(rows, int) else len(rows)
    starts = rng.integers(n, size=(-(-min(n, _MOST_ROWS) // block), 1))
    drawn = (starts + np.arange(block)).ravel()[:n] % n
    return drawn if isinstance(rows, int) else rows[drawn]


def replicate(
    rerun: Rerun, rows: np.ndarray | None, size: int, count: int, block: int, number: int
) -> Generator[Progress, None, Record]:
    rng = np.random.default_rng([rerun.options.seed, number])
    among = resampled_rows(rerun.record.n_rows if rows is None else rows, block, rng)
    return rerun.among(among, size, count, int(rng.integers(2**31)))


def interval_steps(
    record: Record, level: float, order: str, cancel: Event | None = None, **how: Any
) -> Iterator[Progress]:
    """The last step's result is a frame of the leading features' quantities and intervals."""
    import pandas as pd

    if require_positive("level", level) >= 1:
        raise ValueError(f"level must lie between 0 and 1, as 0.95 does; got {level!r}.")
    rerun, features = Rerun.of(record, "An interval", cancel, **how), leading(record)
    block = block_rows(rerun.filtration.space, order)
    if block > 1 and record.n_rows < 6 * block:
        raise ValueError(
            "The rows follow each other as in a recording, and hold too few independent stretches "
            'for an interval. If their order means nothing, as in a sorted table, use order="none".'
        )
    found = np.full((_REPLICATES, len(features), len(QUANTITIES)), np.nan)
    found[:, :, 0] = 0
    count = min(record.options["n_samples"], _MOST_SAMPLES)
    for pool in pools(record, features):
        own_block = block if pool.rows is None else 1
        for number in range(_REPLICATES):
            stage = Progress("Resampling the rows", number, _REPLICATES)
            other = yield from quietly(
                replicate(rerun, pool.rows, pool.size, count, own_block, number), stage
            )
            same = yield from quietly(rerun.find(pool.features, other, len(pool.features)), stage)
            for k, theirs in same.items():
                found[number, k] = [other.table[name][theirs] for name in QUANTITIES]

    columns: dict[str, np.ndarray] = {}
    share = min(len(record.samples[0]) / record.n_rows, 1)
    for name, values in zip(QUANTITIES, found.transpose(2, 1, 0), strict=True):
        estimates = record.table[name][features]
        ends = [_interval(*pair, level, share) for pair in zip(estimates, values, strict=True)]
        low, high = np.clip(np.reshape(ends, (-1, 2)), 0, 1 if name == "prevalence" else None).T
        columns |= {name: estimates, f"{name}_low": low, f"{name}_high": high}
    yield Progress(
        "Done", finished=True, result=lambda: pd.DataFrame(columns).rename_axis("feature")
    )


def _interval(
    estimate: float, replicates: np.ndarray, level: float, share: float
) -> tuple[float, float]:
    """It holds the estimate both with and without the bias that the replicates show.

    Samples of few rows repeat and share them, which makes a feature later and more prevalent.
    """
    seen = replicates[~np.isnan(replicates)]
    if len(seen) < len(replicates) / 2:
        return np.nan, np.nan
    unbiased = 2 * estimate - seen.mean()
    # Resampling cannot fill the rows' own gaps. So the bias is only roughly known, and the spread
    # is too small, the more so the larger the `share` of the rows that one sample holds.
    error = np.hypot(seen.std(ddof=1) * (1 + share), unbiased - estimate)
    reach = stdtrit(len(seen) - 1, (1 + level) / 2) * error
    return min(estimate, unbiased) - reach, max(estimate, unbiased) + reach


def chance_distance(rerun: Rerun, image: Surface) -> Generator[Progress, None, float]:
    """The mean L1 distance, on this image's grid, between images of the record's rows resampled."""
    record, block = rerun.record, block_rows(rerun.filtration.space, "auto")
    size, count, images = len(record.samples[0]), record.options["n_samples"], []
    for number in range(_IMAGES):
        stage = Progress("Resampling the rows", number, _IMAGES)
        other = yield from quietly(replicate(rerun, None, size, count, block, number), stage)
        spots, weights = other.spots()
        images.append(replace(image, spots=spots, weights=weights).values)
    return float(np.mean([np.abs(a - b).sum() for a, b in combinations(images, 2)]))

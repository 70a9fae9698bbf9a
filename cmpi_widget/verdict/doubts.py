"""Why a count is in doubt, and what would help."""

from typing import NamedTuple

import numpy as np

from cmpi_widget.core.record import Record
from cmpi_widget.geometry.layout import principal_coordinates
from cmpi_widget.geometry.spikes import directions_above_noise
from cmpi_widget.verdict import constants as c
from cmpi_widget.verdict.evidence import Evidence

_AXES_ROWS, _MANY_COLUMNS = 500, 10


class Doubt(NamedTuple):
    predicate: str  # of a feature
    advice: str


FLAWS = {
    "thin": Doubt(
        "thins out almost to a gap",
        "At one place the rows thin out almost to a gap. More rows from there would tell.",
    ),
    "wandering": Doubt(
        "may be a chance crossing of a path",
        "The rows form a path that goes round too few times to rule out a chance crossing. A "
        "longer recording would tell.",
    ),
    "coiled": Doubt(
        "may be a spiral that never closes",
        "The rows may wind round in a spiral that never closes. More rows would tell.",
    ),
}


def advice(record: Record, evidence: Evidence) -> str:
    """Nothing, if the count is conclusive."""
    if len(record.samples) < c.FEWEST_SAMPLES:
        return f"There are too few samples to tell: use at least {c.FEWEST_SAMPLES}."
    if evidence.flaws.unsure:
        return next(FLAWS[flaw].advice for flaw in evidence.flaws.doubts.values())
    doubt = _close_call(evidence.scores)
    # Whatever stands out, even if it does not count, shows that the run could see.
    if not doubt and evidence.all_scores.max(initial=0) < c.REAL:
        doubt = _little_power(record, evidence)
    return doubt and f"{doubt} {_remedy(record, evidence)}."


def was_searched(record: Record) -> bool:
    return record.options["sample_size"] == "auto" and record.options["samples"] is None


def _close_call(scores: np.ndarray) -> str:
    real, others = scores[scores >= c.REAL], scores[scores < c.REAL]
    if (real < c.CERTAIN).any():
        return f"{'The weakest' if len(real) > 1 else 'It'} stands only just above the noise."
    if (others >= c.DOUBTFUL).any():
        return f"{'Another' if len(real) else 'One'} feature comes close to being significant."
    return ""


def _little_power(record: Record, evidence: Evidence) -> str:
    """Why finding nothing says little, if it does."""
    sampling = evidence.sampling
    if record.n_rows > c.REPEATS * sampling.points and sampling.overlap > 0.5:
        return ""  # the rows repeat a few values, and a sample has most of them
    if sampling.points < c.FEWEST_POINTS:
        return f"A sample holds only about {sampling.points:.0f} distinct points."
    if sampling.overlap > c.MOST_OVERLAP:
        return "The samples share so many points that noise recurs as a real feature would."
    if record.degree and sampling.blur > c.NOISY and record.n_rows < c.FEW_NOISY_ROWS:
        return f"{record.n_rows} rows are few for data this noisy."
    if record.degree and sampling.blur > c.NOISY and _is_drowned(record, sampling.blur):
        return "The rows have some shape, but noise nearly drowns it."
    return ""


def _is_drowned(record: Record, blur: float) -> bool:
    """Whether enough axes for a hole rise above the noise, but too little for it to show."""
    space = record.data("A verdict").space
    rows = np.unique(np.concatenate(record.samples)[:_AXES_ROWS])
    if (above := directions_above_noise(space, rows)) <= record.degree:
        return False
    if blur > c.VERY_NOISY:
        return True
    columns = space.pca or space.cloud.shape[1]
    variances = principal_coordinates(space.distances(rows), np.arange(len(rows)), columns).var(0)
    return bool(variances[record.degree] < c.CLEAR_AXIS * variances[above:].mean())


def _remedy(record: Record, evidence: Evidence) -> str:
    space, noisy = record.data("A verdict").space, evidence.sampling.blur > c.NOISY
    largest = 2 * c.LARGEST_PROBE[record.degree]
    if not was_searched(record):
        remedy = 'Try sample_size="auto"'
    elif record.n_rows > 4 * largest and record.sample_size < largest and not noisy:
        remedy = f"Try sample_size={largest}"
    else:
        remedy = "More distinct rows would help"
    if noisy and space.metric != "precomputed" and space.cloud.shape[1] > _MANY_COLUMNS:
        remedy += "; against noise in many columns, keep only those that bear on your question"
        if space.metric == "euclidean":
            remedy += ', or try metric="diffusion"'
    return remedy

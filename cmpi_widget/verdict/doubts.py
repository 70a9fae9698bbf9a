"""Why a count is in doubt, and what would help."""

from __future__ import annotations

from cmpi_widget.core.record import Record
from cmpi_widget.verdict import constants as c
from cmpi_widget.verdict.evidence import Evidence


def advice(record: Record, evidence: Evidence) -> str:
    """Nothing, if the count is conclusive."""
    if len(record.samples) < c.FEWEST_SAMPLES:
        return f"There are too few samples to tell: use at least {c.FEWEST_SAMPLES}."
    if evidence.flaws.unsure:
        return "The rows leave a gap that chance might just explain. More rows there would tell."
    doubt = _doubt(record, evidence)
    return doubt and f"{doubt} {_remedy(record, evidence)}."


def _doubt(record: Record, evidence: Evidence) -> str:
    scores, sampling = evidence.scores, evidence.sampling
    real, others = scores[scores >= c.REAL], scores[scores < c.REAL]
    if (real < c.CERTAIN).any():
        return f"{'The weakest' if len(real) > 1 else 'It'} stands only just above the noise."
    if (others >= c.DOUBTFUL).any():
        return f"{'Another' if len(real) else 'One'} feature comes close to being significant."
    if len(real):
        return ""
    if min(record.sample_size, record.n_rows) > 4 * sampling.points:
        return ""  # the rows repeat a few values, and a sample has them all
    if sampling.points < c.FEWEST_POINTS:
        return f"A sample holds only about {sampling.points:.0f} distinct points."
    if not was_searched(record) and sampling.overlap > c.MOST_OVERLAP:
        return "The samples share so many points that noise recurs as a real feature would."
    return ""


def was_searched(record: Record) -> bool:
    return record.options["sample_size"] == "auto" and record.options["samples"] is None


def _remedy(record: Record, evidence: Evidence) -> str:
    if not was_searched(record):
        remedy = 'Try sample_size="auto"'
    elif evidence.sampling.overlap > 0.1:
        remedy = "More distinct rows would help"
    else:
        remedy = f"Try sample_size={2 * record.sample_size}"
    plain = record.options["metric"] == "euclidean" and record.options["pca"] is None
    if plain and record.data("A verdict").cloud.shape[1] > 10:
        remedy += '; against noise in many columns, try pca=10 or metric="diffusion"'
    return remedy

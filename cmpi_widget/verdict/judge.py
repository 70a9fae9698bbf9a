"""Which features are real, and whether the data can tell."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cmpi_widget.core.record import Record, Verdict
from cmpi_widget.verdict.evidence import Evidence, weigh
from cmpi_widget.verdict.order import real_first

# Scores: a feature counts from the second, and one between the first and the last leaves doubt.
DOUBTFUL, REAL, CERTAIN = 1.7, 2.2, 3.0
_FEWEST_POINTS = 50  # in a sample, for the absence of features to mean something
_FEWEST_SAMPLES = 8


class Count(NamedTuple):
    """A reading of the evidence."""

    real: int  # how many of the strongest features
    weakest: float  # the score of the last of them
    rival: float  # the highest score of the others
    set_aside: int = 0  # how many more stand out, but are bridged or excursions

    @classmethod
    def of(cls, evidence: Evidence) -> Count:
        # Beside a much stronger feature, a marginal one is mostly a gap in that feature's surface.
        outshone = evidence.scores < np.maximum.accumulate(evidence.scores) / 2
        scores = evidence.scores * np.where(outshone, REAL / CERTAIN, 1)
        real = np.flatnonzero(scores >= REAL).max(initial=-1) + 1
        return cls(int(real), scores[real - 1] if real else np.inf, scores[real:].max(initial=0))

    @property
    def clear(self) -> bool:
        return bool(self.weakest >= CERTAIN and self.rival < DOUBTFUL)


def judged(record: Record) -> Record:
    """The record with its verdict, and its real features first."""
    evidence = weigh(record)
    count = Count.of(evidence)
    advice = _advice(record, evidence, count)
    scores = np.zeros(record.n_features)
    scores[evidence.features] = evidence.scores
    real = tuple(sorted(evidence.features[: count.real].tolist()))
    return real_first(record, Verdict(real, not advice, advice, scores=tuple(scores.tolist())))


def _advice(record: Record, evidence: Evidence, count: Count) -> str:
    """Why the count is in doubt and what would help, or nothing."""
    if len(record.samples) < _FEWEST_SAMPLES:
        return f"There are too few samples to tell: use at least {_FEWEST_SAMPLES}."
    searched = record.options["sample_size"] == "auto" and record.options["samples"] is None
    if count.weakest < CERTAIN:
        doubt = "The weakest stands only just above the noise."
    elif count.rival >= DOUBTFUL:
        doubt = "A further feature comes close to being significant."
    elif not count.real and evidence.sampling.points < _FEWEST_POINTS:
        doubt = f"A sample holds only about {evidence.sampling.points:.0f} distinct points."
    elif not count.real and not searched and evidence.sampling.overlap > 0.4:
        doubt = "The samples share so many points that noise recurs as a real feature would."
    else:
        return ""
    if not searched:
        remedy = 'Try sample_size="auto"'
    elif evidence.sampling.overlap > 0.1:
        remedy = "More distinct rows would help"
    else:
        remedy = f"Try sample_size={2 * record.sample_size}"
    plain = record.options["metric"] == "euclidean" and record.options["pca"] is None
    if plain and record.data("A verdict").cloud.shape[1] > 10:
        remedy += '; against noise in many columns, try pca=10 or metric="diffusion"'
    return f"{doubt} {remedy}."

"""Which features are real, and whether the data can tell."""

from typing import NamedTuple

import numpy as np

from cmpi_widget.core.record import Record, Verdict
from cmpi_widget.verdict.constants import CERTAIN, DOUBTFUL, REAL
from cmpi_widget.verdict.doubts import advice
from cmpi_widget.verdict.evidence import Evidence, weigh
from cmpi_widget.verdict.order import real_first
from cmpi_widget.verdict.remarks import limits, remarks


class Count(NamedTuple):
    """A reading of the evidence."""

    real: int  # how many of the strongest features
    weakest: float  # the score of the last of them
    rival: float  # the highest score of the others
    set_aside: int = 0  # how many more stand out, but are bridged or excursions
    unsure: int = 0  # how many of either sort have a gap that might or might not be chance

    @classmethod
    def of(cls, evidence: Evidence) -> Count:
        scores, flaws = evidence.scores, evidence.flaws
        real = int(np.count_nonzero(scores >= REAL))
        weakest, rival = scores[:real].min(initial=np.inf), scores[real:].max(initial=0)
        return cls(real, weakest, rival, len(flaws.gaps) + len(flaws.excursions), len(flaws.unsure))

    @property
    def clear(self) -> bool:
        return bool(self.weakest >= CERTAIN and self.rival < DOUBTFUL and not self.unsure)


def judged(record: Record) -> Record:
    """The record with its verdict, and its real features first."""
    evidence = weigh(record, fine=True)
    doubt = advice(record, evidence)
    verdict = Verdict(
        significant=tuple(evidence.features[: Count.of(evidence).real].tolist()),
        conclusive=not doubt,
        advice=doubt,
        remarks=remarks(record, evidence),
        scores=tuple(evidence.all_scores.tolist()),
        gaps=evidence.flaws.gaps,
        excursions=evidence.flaws.excursions,
        limits=limits(record, evidence),
    )
    return real_first(record, verdict)

"""The sentences that follow the count: what does not count, and what could have been missed."""

import numpy as np

from cmpi_widget.core.record import Record
from cmpi_widget.formatting import number_text
from cmpi_widget.verdict.constants import LARGEST_PROBE, POINTS_NEEDED, REAL
from cmpi_widget.verdict.doubts import was_searched
from cmpi_widget.verdict.evidence import Evidence

FEATURE_NOUNS = ("cluster", "loop", "void")
_FEWEST_GROUPS, _NAMED_EXCURSIONS = 3, 3


def remarks(record: Record, evidence: Evidence) -> str:
    flaws = evidence.flaws
    sentences = _bridged(record, list(flaws.gaps.values())), _excursions(flaws.excursions)
    return " ".join(filter(None, sentences))


def limits(record: Record, evidence: Evidence) -> str:
    """After a search for loops or voids in which nothing stood out, what it could not have seen."""
    if not record.degree or evidence.all_scores.max(initial=0) >= REAL:
        return ""
    if record.data("A verdict").cloud.signal:  # the windows' units mean nothing to the user
        return "A rhythm of only a few cycles, or one drowned in noise, could have been missed."
    size = max(record.sample_size, LARGEST_PROBE[record.degree] * was_searched(record))
    needed, noun = POINTS_NEEDED[record.degree], FEATURE_NOUNS[record.degree]
    rows = float(f"{min(max(needed * record.n_rows / size, needed), record.n_rows):.2g}")
    deaths, narrow = np.concatenate(record.barcodes)[:, 1], ""
    if len(deaths):
        width = number_text(np.quantile(deaths, 0.9), 2)
        narrow = f", or no wider than the chance holes between rows (about {width}),"
    return f"A {noun} of fewer than about {rows:,.0f} rows{narrow} could have been missed."


def _bridged(record: Record, gaps: list[list[list[int]]]) -> str:
    noun = FEATURE_NOUNS[record.degree]
    if not gaps:
        return ""
    if len(gaps) > 1:
        return f"{len(gaps)} {noun}s are bridged and do not count: they close only across gaps."
    if len(gaps[0]) >= _FEWEST_GROUPS:
        return "There are groups that lie in a ring, bridged across the gaps between them."
    first, second = sorted(gaps[0][0])
    return (
        f"One {noun} is bridged and does not count: it closes only across a gap, as between rows "
        f"{first} and {second}."
    )


def _excursions(excursions: dict[int, list[int]]) -> str:
    if not excursions:
        return ""
    spans = [f"{first} to {last}" for first, last in excursions.values()]
    named = ", ".join(spans[:_NAMED_EXCURSIONS]) + " and others" * (len(spans) > _NAMED_EXCURSIONS)
    what = "an excursion" if len(spans) == 1 else "excursions"
    return f"The rows form a path, which crosses itself by chance: rows {named} make {what}."

"""The one place that decides which of a table's columns of numbers measure nothing."""

import re
from typing import Any

import numpy as np

from cmpi_widget.geometry.cloud import Doubt

# What pandas, R and readr call the index that they write, or once wrote, beside the data.
_INDEX_NAME = re.compile(r"unnamed: \d+(\.\d+)?|\.\.\.\d+|__index_level_\d+__|level_\d+", re.I)
is_id_name = re.compile(r"(?i:(.*[ _.-])?id|.+[ _.-]n[or]\.?|id[ _.-].+)|.*[a-z](ID|Id)").fullmatch
_is_group_name = re.compile(
    r"((.*[ _.-])?(label|class|cluster|group|batch|category)|labels|leiden|louvain|seurat_clusters"
    r"|subject|sample|patient|participant|donor|animal|mouse|replicate|trial|run|session|plate"
    r"|well|site|condition|sex|year|chr|chrom|chromosome|row.?names?)"
    r"([ _.-]?(n[or]|num|number|code))?",
    re.I,
).fullmatch
_INDEX_WORD = re.compile(r"(.*[ _.-])?(index|idx)|target|row.?number", re.I)
_TIME_NAME = re.compile(
    r"(t|time|time.?(stamp|step|point)|date|datetime|day|step|frame|iteration|epoch)"
    r"([ _(\[]+(\w{1,3}|\w*seconds)[)\]]?)?",
    re.I,
)
_COUNTER, _CLOCK = "numbers the rows", "gives the rows' times"


def is_label_name(name: str) -> bool:
    return bool(is_id_name(name) or _is_group_name(name))


def is_whole(values: np.ndarray) -> bool:
    """Whether all values, but for the missing ones, are whole numbers."""
    return values.dtype.kind != "f" or bool(((values == np.rint(values)) | np.isnan(values)).all())


def numeric_labels(
    numbers: dict[int, np.ndarray], names: dict[int, str], as_text: set[int]
) -> tuple[set[int], list[str]]:
    """The columns that are labels, and a note on each and on each that might be.

    `as_text` are those that a source with types holds as text.
    """
    whole = {j for j, values in numbers.items() if is_whole(values[:64]) and is_whole(values)}
    reasons = {j: _by_name(names[j], numbers[j], j in whole, j == min(numbers)) for j in numbers}
    measured = [numbers[j] for j in numbers if j not in whole and not reasons[j]]
    suspects = [j for j in numbers if j in whole and not reasons[j] and names[j] not in [*"xyz"]]
    # Many columns of whole numbers are counts.
    few = len(suspects) <= 3
    notes: list[str] = []
    spread = max((_spread(values) for values in measured), default=0) if suspects else 0
    for j in suspects:
        first = few and j == min(numbers)
        if _counts_rows(numbers[j], first, bool(measured)):
            reasons[j] = _COUNTER
        elif measured and j in as_text:
            reasons[j] = "has whole numbers stored as text"
        elif few and measured:
            reasons[j] = _by_pattern(numbers[j], first, spread, len(measured))
            if not reasons[j]:
                notes.append(
                    Doubt(
                        f"{names[j]!r} has only whole numbers, and is used as a coordinate. If it "
                        "is a class, an identifier or a date, name it in the labels option."
                    )
                )
    if all(reasons.values()):  # evenly spaced points on a line
        reasons = {j: why for j, why in reasons.items() if why not in (_CLOCK, _COUNTER)}
    for j, values in numbers.items():
        if why := reasons.get(j):
            notes.append(type(why)(f"{names[j]!r} {why}, so it is a label and no coordinate."))
        elif j not in whole and len(numbers) > 1 and j == min(numbers) and _steps_evenly(values):
            notes.append(
                Doubt(
                    f"{names[j]!r} rises in even steps, and is used as a coordinate. If it is a "
                    "time, name it in the labels option."
                )
            )
    return {j for j, why in reasons.items() if why}, notes


def _by_name(name: str, values: np.ndarray, whole: bool, first: bool) -> str | None:
    if _INDEX_NAME.fullmatch(name) and (first or whole):
        return "is an index"
    if _TIME_NAME.fullmatch(name) and len(values) > 4:
        # A clock falls only where a new run starts; a measurement, half of the time.
        falls = np.mean(values[1:] < values[:-1])
        if falls == 0 or _steps_evenly(values) or (falls < 0.25 and name != "T"):
            return _CLOCK
    if whole and (is_label_name(name) or _INDEX_WORD.fullmatch(name)):
        return "has whole numbers and the name of a label"
    if is_label_name(name) and np.allclose(values, values.round(2), 0, 1e-6, equal_nan=True):
        return Doubt("has the name of a label")
    return Doubt("has the name of an identifier") if is_id_name(name) else None


def _spread(values: np.ndarray) -> float:
    finite = values[np.isfinite(values)]
    return float(finite.std()) if finite.size else 0.0


def _steps_evenly(values: np.ndarray) -> bool:
    """Whether most steps are one step up, as in a counter that may restart."""
    steps = np.diff(values[np.isfinite(values)][:5000].astype(float))
    usual = np.median(steps) if len(steps) >= 8 else 0
    return bool(usual > 0 and np.mean(abs(steps - usual) < 1e-3 * usual) > 0.6)


def _counts_rows(values: np.ndarray, first: bool, measured: bool) -> bool:
    """Whether a column counts the rows. Beside measurements, it may be shuffled."""
    values = values.astype(float)
    if len(values) >= 3 and (np.diff(values) == 1).all():
        return len(values) >= 5 or (first and values[0] in (0, 1))
    return measured and len(values) >= 8 and bool((np.diff(np.sort(values)) == 1).all())


def _by_pattern(values: np.ndarray, first: bool, spread: Any, measured: int) -> str | None:
    """A rounded coordinate spreads about as far as the others do. An identifier dwarfs them."""
    if len(values) < 20:
        return None
    dwarfs, distinct = _spread(values) > 10 * spread, len(np.unique(values))
    if _steps_evenly(values) and (measured > 1 or dwarfs):
        return Doubt("counts steps")
    if dwarfs and first and distinct == len(values):
        return Doubt("seems to identify the rows")
    in_blocks = distinct == 1 + np.count_nonzero(np.diff(values)) and 3 * distinct <= len(values)
    return Doubt("seems to name groups of rows") if dwarfs and in_blocks and measured > 1 else None

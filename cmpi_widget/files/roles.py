"""The one place that decides which of a table's columns of numbers measure nothing."""

import re

import numpy as np

from cmpi_widget.geometry.cloud import Doubt

# What pandas, R and readr call the index that they write, or once wrote, beside the data.
_INDEX_NAME = re.compile(r"unnamed: \d+(\.\d+)?|\.\.\.\d+|__index_level_\d+__|level_\d+", re.I)
is_label_name = re.compile(
    r"(?i:((.*[ _.-])?(id|label|class|cluster|group|batch|category)|labels|leiden|louvain|code"
    r"|seurat_clusters|subject|sample|patient|participant|donor|animal|mouse|replicate|trial|run"
    r"|session|plate|well|site|condition|sex|year|chr|chrom|chromosome|row.?names?)"
    r"([ _.-]?(n[or]\.?|num|number|code|#))?)|.*[a-z](ID|Id)"
).fullmatch
# These may also name a measurement, such as a body mass index, unless the numbers are whole.
_NUMBER_NAME = re.compile(
    r"(.*[ _.-])?(index|idx)|.+[ _.-]n[or]\.?|id[ _.-].+|target|row.?number", re.I
)
_TIME_NAME = re.compile(
    r"(t|(.*[ _.])?time|time.?(stamp|step|point)|elapsed|date|datetime|day|step|frame"
    r"|iteration|epoch)([ _(\[]+(\w{1,3}|\w*seconds)[)\]]?)?",
    re.I,
)
_COUNTER, _CLOCK = "numbers the rows", "gives the rows' times"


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
    first = min(numbers)
    reasons = {j: _by_name(names[j], numbers[j], j in whole, j == first) for j in numbers}
    unnamed = [j for j in numbers if not reasons[j] and names[j] not in [*"xyz"]]
    suspects = [j for j in unnamed if j in whole or (j == first and _steps_evenly(numbers[j]))]
    measured = [numbers[j] for j in numbers.keys() - whole - {*suspects} if not reasons[j]]
    few = len(suspects) <= 3  # many columns of whole numbers are counts
    spread = max(map(_spread, measured), default=0) if suspects else 0
    notes: list[str] = []
    for j in suspects:
        if j in whole and _counts_rows(numbers[j], few and j == first, bool(measured)):
            reasons[j] = _COUNTER
        elif j in whole and measured and j in as_text:
            reasons[j] = "has whole numbers stored as text"
        elif few and measured:
            reasons[j] = _by_pattern(numbers[j], j == first, spread, len(measured))
            trait = "has only whole numbers" if j in whole else "rises in even steps"
            advice = "If it is a class, an identifier or a time, name it in the labels option."
            if not reasons[j]:
                notes.append(Doubt(f"{names[j]!r} {trait}, and is used as a coordinate. {advice}"))
    if all(reasons.values()):  # evenly spaced points on a line
        reasons = {j: why for j, why in reasons.items() if why not in (_CLOCK, _COUNTER)}
    labels = {j: why for j, why in reasons.items() if why}
    for j, why in labels.items():
        notes.append(type(why)(f"{names[j]!r} {why}, so it is used as a label, not a measurement."))
    return set(labels), notes


def _by_name(name: str, values: np.ndarray, whole: bool, first: bool) -> str | None:
    if _INDEX_NAME.fullmatch(name) and (first or whole):
        return "is an index"
    if _TIME_NAME.fullmatch(name) and len(values) > 4:
        # A clock falls only where a new run starts; a measurement, half of the time.
        falls = np.mean(values[1:] < values[:-1])
        even = _steps_evenly(values) or _steps_evenly(np.sort(values))
        if falls == 0 or even or (falls < 0.25 and name != "T"):
            return _CLOCK
    if whole and (is_label_name(name) or _NUMBER_NAME.fullmatch(name)):
        return "has whole numbers and the name of a label"
    if is_label_name(name) and np.allclose(values, values.round(2), 0, 1e-6, equal_nan=True):
        return Doubt("has the name of a label")
    return None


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


def _by_pattern(values: np.ndarray, first: bool, spread: float, measured: int) -> str | None:
    """A rounded coordinate spreads about as far as the others do. An identifier dwarfs them."""
    if len(values) < 20:
        return None
    dwarfs, distinct = _spread(values) > 5 * spread, len(np.unique(values))
    if not is_whole(values):  # beside one measurement, it may be the axis of a curve
        return Doubt("seems to give the rows' times") if dwarfs and measured > 1 else None
    if _steps_evenly(values) and (measured > 1 or dwarfs):
        return Doubt("counts steps")
    if dwarfs and first and distinct == len(values):
        return Doubt("seems to identify the rows")
    in_blocks = distinct == 1 + np.count_nonzero(np.diff(values)) and 3 * distinct <= len(values)
    grouped = in_blocks or distinct <= min(12, len(values) / 10)
    return Doubt("seems to name groups of rows") if dwarfs and grouped and measured > 1 else None

"""How numbers and missing values are spelled in the cells of a table."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# These patterns are matched by both Python's and Arrow's engines, so they use only what both know.
_EXPONENT = r"([eEdD][+-]?[0-9]+)?"
_OTHER_MARK = {".": ",", ",": "."}


def _plain(mark: str) -> str:
    return rf"[+−-]?([0-9]+([{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}"


def _grouped(mark: str) -> str:
    separator = f"[{_OTHER_MARK[mark]} '’\u00a0\u202f]"
    return rf"[+−-]?[1-9][0-9]{{0,2}}({separator}[0-9]{{3}})+([{mark}][0-9]*)?"


_NUMBER = {mark: re.compile(f"{_plain(mark)}|{_grouped(mark)}") for mark in ".,"}
_FRACTION = r"[0-9][.,][0-9]"
# Meant as numbers, readable or not, and so no labels: 12%, (3.5), <0.1, 4.2 mm, 1+2j, [0.5, 1.5].
_NUMERAL = (
    rf"[(<>≤≥~≈$€£±+–-]* ?({_NUMBER['.'].pattern}|{_NUMBER[','].pattern}) ?[)%€*-]*"
    r"|[+−-]?[0-9]+[.,][0-9]+ ?[a-zA-Zµμ°/]{1,5}"
    r"|\(?[-+.0-9e]*[0-9] ?[+-] ?[-+.0-9e]+[ij]\)?"
    r"|\[ *[-+]?[0-9]*\.[0-9][-+.,0-9eE \n]*\]"
)
_MISSING = (
    r"(?i:[+-]?(nan|inf|infinity)|n/?a|n\.[ad]\.|<na>|null|none|missing|[.?–—-]|--|#n/a"
    r"|#[a-z/0]+[!?]|)"
)

is_numeral = re.compile(_NUMERAL).fullmatch
is_missing = re.compile(_MISSING).fullmatch
is_whole = re.compile(r"[+-]?[0-9]+").fullmatch
is_plain = {mark: re.compile(_plain(mark)).fullmatch for mark in ".,"}
is_code = re.compile(r"0[0-9]+").fullmatch


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark that most of the numbers among `cells` can only be read with."""
    marked = [cell for cell in cells if "," in cell or "." in cell]
    if not any("," in cell for cell in marked):
        return "."
    points, commas = ({*filter(_NUMBER[mark].fullmatch, marked)} for mark in ".,")
    doubtful = sorted(cell for cell in points & commas if "," in cell)
    if points == commas and doubtful:
        raise ValueError(
            f"{doubtful[0]!r} could have a decimal comma or a thousands comma, and no other number "
            'tells which. Set the decimal option to "," or ".".'
        )
    return "," if len(commas) > len(points) else "."


def _matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(texts, f"^({pattern})$"))


def trimmed(texts: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(texts.cast(pa.large_string()).fill_null(""))


def all_match(texts: pa.Array, pattern: str) -> bool:
    return bool(_matches(texts[:16], pattern).all() and _matches(texts, pattern).all())


def to_numbers(texts: pa.Array, mark: str) -> np.ndarray | None:
    """A column of trimmed text as floats, with NaN for each unreadable cell; None if it is words.

    A few words do not make a column of numbers into labels, nor do any number of missing values.
    """
    if all_match(texts, "0[0-9]+|[1-9][0-9]*") and _matches(texts, "0[0-9]+").any():
        return None  # codes such as 007
    if mark == ".":
        with suppress(pa.ArrowInvalid):
            return np.asarray(texts.cast(pa.float64()))
    readable = _matches(texts, _plain(mark))
    if not readable.all():
        numerals = _matches(texts, _NUMERAL)
        words = ~numerals & ~_matches(texts, _MISSING)
        fractions = numerals & _matches(texts, f".*{_FRACTION}.*")
        if words.sum() > max(numerals.sum(), 9 * fractions.sum()):
            return None
        # One 1,234 among 0.567 and 2.345 is a slip of the finger, not a thousand.
        grouped, decimals = _matches(texts, _grouped(mark)), _matches(texts, f".*[{mark}].*")
        if (grouped & decimals).any() or not decimals.any():
            readable = readable | grouped
            texts = pc.replace_substring_regex(texts, f"[^0-9eEdD+−{mark}-]", "")
    texts = pc.if_else(readable, texts, "nan")
    for written, meant in ((f"[{mark}]", "."), ("−", "-"), ("[dD]", "e")):
        texts = pc.replace_substring_regex(texts, written, meant)
    return np.asarray(texts.cast(pa.float64()))


def unreadable(texts: pa.Array, numbers: np.ndarray) -> np.ndarray:
    """Which cells are neither numbers nor spelled as missing."""
    return np.isnan(numbers) & ~_matches(texts, _MISSING)


def are_classes(texts: pa.Array, numbers: np.ndarray, named_so: bool) -> bool:
    """Whether a column is a few classes, like 0.5uM and 2uM, or 1 to 22 and X, and not mistyped."""
    odd, plain = unreadable(texts, numbers), numbers[~np.isnan(numbers)]
    if not odd.any() or named_so:
        return bool(odd.any())
    distinct = len(pc.unique(texts))
    recurring = odd.sum() >= 2 * len(pc.unique(texts.filter(odd)))
    few = not plain.size or (distinct <= 100 and (plain == np.rint(plain)).all())
    return bool(recurring and few and 2 * distinct <= len(texts))

"""How two sets of options differ, and what a result chose where they were left open."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from cmpi_widget.core.options import Options
from cmpi_widget.results.result import Result

LOOKS = ("sigma", "resolution")  # these redraw the image and change nothing else


def differences(before: Options, after: Options, ignoring: Collection[str] = ()) -> dict[str, Any]:
    """The values in `after` that would give another result, by name."""
    names = (name for name in before.plain() if name not in ignoring)
    return {
        name: getattr(after, name)
        for name in names
        if not _same(getattr(before, name), getattr(after, name))
    }


def choices(result: Result) -> dict[str, Any]:
    """What the result chose, for each option that was left open."""
    return {name: result.options[name] for name in result.record.asked}


def with_choices(options: Options, chosen: dict[str, Any]) -> Options:
    """Options that leave nothing to choose. At a fixed size, "auto" means the plain value."""
    plain = {"prepare": None, "sampling": "uniform", "rare": False}.items()
    return replace(options, **dict(item for item in chosen.items() if item not in plain))


def _same(a: Any, b: Any) -> bool:
    # Checking copies samples and lists, so those are compared by value.
    if isinstance(a, tuple | list) and isinstance(b, tuple | list):
        return len(a) == len(b) and all(map(np.array_equal, a, b, strict=True))
    return a is b or (type(a) is type(b) and isinstance(a, str | int | float | dict) and a == b)

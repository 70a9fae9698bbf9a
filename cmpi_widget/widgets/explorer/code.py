"""The line of Python that reproduces a result."""

import os
import sys
from contextlib import suppress
from typing import Any

import numpy as np
from IPython import get_ipython

from cmpi_widget.core.options import Options
from cmpi_widget.results.result import Result
from cmpi_widget.verdict.answer import answer
from cmpi_widget.verdict.judge import judged
from cmpi_widget.widgets.explorer.changes import choices, differences, with_choices


def reproducing_line(data: str, result: Result, asked: Options) -> str:
    """A call of `cmpi` on the expression `data` that gives the result, with its choices in it."""
    used = with_choices(asked, choices(result))
    if result.record.asked.get("sample_size") != "auto" or _stands_without_search(result):
        return _call(data, used)
    chosen = ", ".join(f"{name}={value!r}" for name, value in differences(asked, used).items())
    return f"{_call(data, asked)}  # chooses {chosen}"


def _stands_without_search(result: Result) -> bool:
    """Whether its size alone gives the answer. A "no" may rest on all the sizes that were tried."""
    with suppress(ValueError):  # the data is not at hand
        return not result.record.rare and answer(judged(result.record)) == result.answer
    return False


def _call(data: str, options: Options) -> str:
    defaults, arguments = Options().plain(), [data]
    implied = () if options.samples is None else ("n_samples", "sample_size")
    for name, value in options.plain().items():
        if value == defaults[name] or name in implied:
            continue
        given = getattr(options, name)
        described = isinstance(value, str) and value.startswith("<")
        if described and isinstance(given, str):  # a saved result has only the description
            arguments.append(f"{name}={placeholder(name)}")
        else:
            arguments.append(f"{name}={code_for(given, name) if described else repr(value)}")
    return f"result = cw.cmpi({', '.join(arguments)})"


def code_for(value: Any, parameter: str) -> str:
    """A path's literal, one of our filters' public name, or the user's present name for the value.

    A value that has none of these gets something that cannot run as it is.
    """
    if isinstance(value, str | os.PathLike):
        return repr(os.fspath(value))
    if getattr(value, "builds_filter", False) and value.__module__.startswith("cmpi_widget."):
        return f"cw.robust.{value.__name__}"
    script = get_ipython() is None
    variables = vars(sys.modules["__main__"]).copy() if script else notebook_variables()
    for name, held in variables.items():
        if held is value or (parameter == "samples" and _same_samples(held, value)):
            return name
    # A script's functions have variables that cannot be seen from here, so a free name will do.
    return parameter if script and parameter not in variables else placeholder(parameter)


def placeholder(parameter: str) -> str:
    """A syntax error that says what belongs in its place."""
    return f"<your {'data' if parameter == 'X' else parameter}>"


def notebook_variables() -> dict[str, Any]:
    """The user's own variables, or none outside IPython."""
    shell = get_ipython()
    variables = {} if shell is None else shell.user_ns.copy()
    return {name: value for name, value in variables.items() if not name.startswith("_")}


def _same_samples(held: Any, samples: tuple[np.ndarray, ...]) -> bool:
    listed = isinstance(held, list | tuple) or (isinstance(held, np.ndarray) and held.ndim == 2)
    return (
        listed
        and len(held) == len(samples)
        and all(map(np.array_equal, held, samples, strict=True))
    )

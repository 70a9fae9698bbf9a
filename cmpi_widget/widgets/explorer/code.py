"""The line of Python that reproduces a result."""

import os
import sys
from typing import Any

import numpy as np
from IPython import get_ipython

from cmpi_widget.core.options import Options


def reproducing_line(data: str, options: Options) -> str:
    """A call of `cmpi` on the expression `data`, with the options that are not the defaults."""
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
    return listed and len(held) == len(samples) and all(map(np.array_equal, held, samples))

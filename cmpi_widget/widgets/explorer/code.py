"""The line of Python that reproduces a result."""

import os
from typing import Any

from IPython import get_ipython

from cmpi_widget.core.options import Options


def reproducing_line(data: str, options: Options, described: dict[str, Any]) -> str:
    """A call of `cmpi` on the expression `data`, with the options that are not the defaults.

    `described` is the result's own record of them, in which functions and arrays are in <>.
    """
    defaults, arguments = Options().plain(), [data]
    for name, value in described.items():
        if value == defaults.get(name) or (name == "n_samples" and described["samples"]):
            continue
        if isinstance(value, str) and value.startswith("<"):
            given = getattr(options, name)
            arguments.append(f"{name}={name if isinstance(given, str) else code_for(given, name)}")
        else:
            arguments.append(f"{name}={value!r}")
    return f"result = cw.cmpi({', '.join(arguments)})"


def code_for(value: Any, otherwise: str) -> str:
    """A path's literal, one of our filters' public name, or the notebook's name for the value."""
    if isinstance(value, str | os.PathLike):
        return repr(os.fspath(value))
    if getattr(value, "builds_filter", False) and value.__module__.startswith("cmpi_widget."):
        return f"cw.robust.{value.__name__}"
    names = (name for name, held in notebook_variables().items() if held is value)
    return otherwise if value is None else next(names, otherwise)


def notebook_variables() -> dict[str, Any]:
    """The user's own variables, or none outside IPython."""
    shell = get_ipython()
    variables = {} if shell is None else shell.user_ns.copy()
    return {name: value for name, value in variables.items() if not name.startswith("_")}

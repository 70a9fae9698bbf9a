"""Where a kernel's machine code is kept. This file relies on numba's inner workings.

numba's own cache misses a change to a callee in another file, and its shared index can name the
wrong code after two processes have compiled at once. Here a file's name says all that its code
depends on, so there is no index, and a stale file is never asked for.
"""

import hashlib
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize
from numba.core.runtime import rtsys

from cmpi_widget.kernels.ahead import left_to_helper

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^\s*from cmpi_widget([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def keep_on_disk(dispatcher: Any) -> None:
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache can be written
        dispatcher._cache = _Cache(dispatcher.py_func)


class _Cache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        source = Path(function.__code__.co_filename)
        name = f"{source.stem}.{function.__name__}.{sys.implementation.cache_tag}"
        # The sources are read as they are imported: an upgrade may replace them before a call.
        self._cache_file = _Files(Path(self.cache_path), name, _sources_digest(source))
        self._kernel = f"{function.__module__}.{function.__name__}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import all that its compiler knows. Finished code needs only memory.
        rtsys.initialize(context)
        code = self._load_overload(signature, context)
        if code is None and left_to_helper(self._kernel):
            code = self._load_overload(signature, context)
        return code


class _Files:
    """A file for each signature and processor of one kernel."""

    def __init__(self, folder: Path, name: str, sources: str) -> None:
        self._folder, self._name, self._sources = folder, name, sources

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            stored = self._path(key).read_bytes()
            if stored[:32] == hashlib.sha256(stored[32:]).digest():
                return pickle.loads(stored[32:])
        return None

    def save(self, key: Any, code: Any) -> None:
        contents, draft = serialize.dumps(code), self._folder / f"{self._name}.{uuid.uuid4().hex}"
        with suppress(OSError):  # a full disk costs a later compilation, and no more
            draft.write_bytes(hashlib.sha256(contents).digest() + contents)
            draft.replace(self._path(key))
            for other in self._folder.glob(f"{self._name}.*.nbc"):
                if self._sources not in other.name:
                    other.unlink()

    def flush(self) -> None:
        """Nothing stale is ever loaded, so nothing need be dropped."""

    def _path(self, key: Any) -> Path:
        signature, processor, _ = key
        variant = _digest(repr((signature, processor, vars(numba.config)["BOUNDSCHECK"])))
        return self._folder / f"{self._name}.{self._sources}.{variant}.nbc"


@cache
def _sources_digest(source: Path) -> str:
    """Of this file and of all in the package that it imports, however indirectly."""
    files, waiting = {source}, [source]
    while waiting:
        new = _read(waiting.pop())[1] - files
        files |= new
        waiting += new
    return _digest(numba.__version__ + "".join(sorted(_read(file)[0] for file in files)))


@cache
def _read(source: Path) -> tuple[str, set[Path]]:
    """A file's digest, and the package's files that it imports."""
    text, imported = source.read_text("utf-8"), set()
    for module, names in _IMPORT.findall(text):
        place = _PACKAGE.joinpath(*module.split("."))
        within = re.findall(r"\w+", names) if place.is_dir() else []
        imported |= {place.with_suffix(".py"), *(place / f"{n}.py" for n in [*within, "__init__"])}
    return _digest(text), {file for file in imported if file.is_file()}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]

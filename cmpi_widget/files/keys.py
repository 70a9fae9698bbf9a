"""Choosing one of the arrays or sheets in a file."""

from collections.abc import Mapping

from cmpi_widget.checks import name_list

Shapes = Mapping[str, tuple[int, ...]]


class SeveralArrays(ValueError):
    """The file holds more than one candidate. `keys` gives the shape of each."""

    def __init__(self, keys: Shapes) -> None:
        super().__init__(keys)
        self.keys, self.listing = dict(keys), f"several arrays: {_listed(keys)}"

    def __str__(self) -> str:
        return (
            f"The file holds {self.listing}. Choose one with the key option, "
            f"as in read(path, key={next(iter(self.keys))!r})."
        )


def _listed(shapes: Shapes) -> str:
    sizes = {key: "×".join(map(str, shape)) for key, shape in shapes.items()}
    return name_list(
        [f"{key!r} ({size})" if size else repr(key) for key, size in sizes.items()], 40
    )


def choose_key(shapes: Shapes, key: str | None = None) -> str:
    """The key meant: the only one, or the one given, whole or by the last part of its path."""
    if not shapes:
        raise ValueError("The file holds no array of numbers with a row per point.")
    if key is not None:
        key = str(key).removeprefix("/")
        if key in shapes:
            return key
        matching = {name: shape for name, shape in shapes.items() if name.endswith(f"/{key}")}
        if not matching:
            raise ValueError(f"There is no array {key!r}. The file holds {_listed(shapes)}.")
        shapes = matching
    if len(shapes) > 1:
        raise SeveralArrays(shapes)
    return next(iter(shapes))

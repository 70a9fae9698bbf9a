"""AnnData, from memory or from a file: one of its arrays as a cloud, and a way to the others."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from cmpi_widget.checks import name_list
from cmpi_widget.files.choices import Choices
from cmpi_widget.geometry.cloud import Cloud, Doubt


def is_anndata(X: Any) -> bool:
    return hasattr(X, "obs") and hasattr(X, "var_names")


def parts_in_memory(data: Any) -> dict[str, Any]:
    """An AnnData's arrays and frames, under the paths that they have in its file."""
    parts = {"obs": data.obs, "var": data.var, "X": data.X}
    parts |= {f"obsm/{name}": array for name, array in data.obsm.items()}
    parts |= {f"layers/{name}": array for name, array in data.layers.items() if name is not None}
    if data.raw is not None:
        parts |= {"raw/X": data.raw.X, "raw/var": data.raw.var}
    return {name: part for name, part in parts.items() if part is not None}


def parts_in_file(root: Any) -> dict[str, Any]:
    """The same of an HDF5 or Zarr group, unread."""
    parts = {name: root[name] for name in ("obs", "var", "X") if name in root}
    for folder in ("obsm", "layers", "raw"):
        if folder in root and not hasattr(root[folder], "dtype"):
            parts |= {f"{folder}/{name}": root[folder][name] for name in root[folder]}
    return parts


def _shape(part: Any) -> tuple[int, ...]:
    if hasattr(part, "shape"):
        return tuple(part.shape or ())
    if "column-order" in part.attrs:
        index = part[part.attrs["_index"]]
        return (index if hasattr(index, "shape") else index["values"]).shape[0], len(
            part.attrs["column-order"]
        )
    return tuple(map(int, part.attrs.get("shape", ())))


def _frame(part: Any) -> Any:
    """A frame that is in a file, read. Anything else stays as it is."""
    if hasattr(part, "shape") or "column-order" not in part.attrs:
        return part
    from anndata.io import read_elem

    return read_elem(part)


def from_parts(
    parts: dict[str, Any],
    choices: Choices,
    wrap: Callable[[Any, Choices], Cloud],
) -> Cloud:
    """The chosen array, or else X, with the names of its rows and columns, and obs as labels."""
    frames = ("obs", "var", "raw/var")
    shapes = {name: _shape(part) for name, part in parts.items() if name not in frames}
    shapes = {name: shape for name, shape in shapes.items() if len(shape) > 1}
    unsettled = choices.key is None and "obsm/X_pca" in shapes  # many would mean that one
    name = choices.choose_key(shapes, default="X")
    # Gaps in a frame are left for the caller to find, as those in a matrix are.
    cloud = wrap(_frame(parts[name]), Choices(missing="drop", distances=False))
    obs = _frame(parts["obs"])
    if not name.startswith("obsm/"):
        genes = _frame(parts["raw/var" if name == "raw/X" else "var"]).index
        cloud = replace(cloud, columns=list(map(str, genes)))
    labels = obs.reset_index(drop=True)
    if cloud.labels is not None:
        labels = labels.join(
            cloud.labels.drop(columns=[*labels, obs.index.name or "index"], errors="ignore")
        )
    keys: Any = dict.fromkeys(shapes)  # `with_arrays` gives each its reader
    others = [other for other in shapes if other != name]
    note = f"Read from the array {name!r}. The key option chooses another: {name_list(others)}."
    return replace(
        cloud,
        labels=labels if labels.shape[1] else None,
        row_names=obs.index,
        arrays=keys,
        notes=(Doubt(note) if unsettled else note, *cloud.notes) if others else cloud.notes,
    )

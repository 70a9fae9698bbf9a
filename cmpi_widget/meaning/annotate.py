"""Writing loops' angles and drivers into the user's own AnnData or data frame."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cmpi_widget.core.record import Record
from cmpi_widget.files.annotated import is_anndata
from cmpi_widget.meaning.angles import Along
from cmpi_widget.meaning.drivers import OWN_PREFIX, course
from cmpi_widget.meaning.rows import matched_rows
from cmpi_widget.verdict.answer import answer

_OF_COLUMNS = ("strength", "peak", "amplitude")


def annotate(target: Any, loops: Sequence[Along]) -> None:
    """Everything is computed before anything is written, so an error leaves `target` as it was."""
    if not (is_anndata(target) or isinstance(target, pd.DataFrame)):
        raise TypeError(
            f"annotate writes into an AnnData or a pandas DataFrame, not {type(target).__name__}. "
            "result.angles(k) gives the angles as a table."
        )
    table = target.obs if is_anndata(target) else target
    rows = matched_rows(loops[0].space.cloud, table.index, len(table), "the target")

    def of_target(values: np.ndarray) -> np.ndarray:
        return np.concatenate([values, np.full_like(values[:1], np.nan)])[rows]

    by_row = {
        f"{OWN_PREFIX}{name}_{loop.k}": of_target(values.to_numpy())
        for loop in loops
        for name, values in loop.table().items()
    }
    if is_anndata(target):
        has_values = target.isbacked or target.X is not None
        rankings = {loop.k: course(loop, target).ranking() for loop in loops if has_values}
        summary = {**target.uns.get("cmpi", {}), **_summary(loops[0].record)}
        for k, ranking in rankings.items():
            for name in _OF_COLUMNS:
                target.var[f"{OWN_PREFIX}{name}_{k}"] = ranking[name].to_numpy()[: target.n_vars]
            labels = ranking.iloc[target.n_vars :].sort_values("strength", ascending=False)
            summary[f"labels_{k}"] = _storable(labels[list(_OF_COLUMNS)])
        for loop in loops:
            target.obsm[f"X_{OWN_PREFIX}{loop.k}"] = of_target(loop.placed.positions)
        target.uns["cmpi"] = summary
        table = target.obs  # a view has become a copy by now
    for name, values in by_row.items():
        table[name] = values


def _summary(record: Record) -> dict[str, Any]:
    options = {
        name: value if isinstance(value, str | int | float) else repr(value)
        for name, value in record.options.items()
        if value is not None
    }
    features = _storable(pd.DataFrame(record.feature_columns()))
    return {"answer": answer(record), "params": options, "features": features}


def _storable(frame: pd.DataFrame) -> pd.DataFrame:
    """With text as Python objects, since anndata will not write pandas' own strings unasked."""
    texts = {name: object for name, kind in frame.dtypes.items() if kind.kind == "O"}
    return frame.astype(texts).set_axis(pd.Index(map(str, frame.index), dtype=object))

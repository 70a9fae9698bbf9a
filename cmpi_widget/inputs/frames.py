"""Which columns of a table are coordinates, and which are labels."""

from typing import Any

import pandas as pd

from cmpi_widget.inputs.cloud import Cloud


def from_frame(table: Any) -> Cloud:
    frame = pd.DataFrame(table).reset_index(drop=True)
    numbers = frame.select_dtypes("number")
    labels = frame.drop(columns=numbers.columns)
    return Cloud(
        numbers.to_numpy(dtype=float),
        columns=list(map(str, numbers.columns)),
        labels=labels if labels.shape[1] else None,
    )

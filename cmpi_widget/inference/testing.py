"""The choice of a test for a record."""

from collections.abc import Iterator
from threading import Event
from typing import Any

from cmpi_widget.checks import one_of, whole_number
from cmpi_widget.core.record import Record
from cmpi_widget.inference.default import default_test
from cmpi_widget.inference.nulls import NULLS, Null
from cmpi_widget.inference.order import ORDERS
from cmpi_widget.inference.rerun import Rerun
from cmpi_widget.inference.resampling import resampling_test
from cmpi_widget.workers import Progress

NULL_NAMES = ("auto", *NULLS)
RESAMPLES = 99


def testing_steps(
    record: Record,
    null: Any = "auto",
    resamples: int = RESAMPLES,
    order: str = "auto",
    cancel: Event | None = None,
    **how: Any,
) -> Iterator[Progress]:
    """The last step's result is an `Outcome`. `how` may give n_jobs and executor."""
    resamples, order = (
        whole_number("resamples", resamples, 1, 100_000),
        one_of("order", order, ORDERS),
    )
    model: Null | None
    if callable(null):
        name = getattr(null, "__name__", type(null).__name__)
        model = Null(null, f"the data is a draw from the function {name}", "such draws", columns=0)
    else:
        model = NULLS.get(one_of("null, unless a function,", null, NULL_NAMES))
    rerun = Rerun.of(record, "A test", cancel, **how)
    steps = (
        default_test(rerun, order) if model is None else resampling_test(rerun, model, resamples)
    )
    outcome = yield from steps
    yield Progress("Done", finished=True, result=lambda: outcome)

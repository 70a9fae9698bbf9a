"""What every benchmark shares: a row of the report, and a fair way to time two calls."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One cost of ours beside a peer's, or beside a fixed budget. Lower is better for both."""

    work: str
    ours: float
    peer: float
    peer_name: str
    target: float | None = None  # the largest ours/peer that meets the goal
    unit: str = "s"

    @property
    def ratio(self) -> float:
        return self.ours / self.peer


def seconds(call: Callable[[], object], *, repeats: int = 3, budget: float = 3.0) -> float:
    """The shortest wall time of `repeats` calls, or of fewer once `budget` seconds are spent.

    Warm up on a small input first wherever a single call could exhaust the budget.
    """
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)

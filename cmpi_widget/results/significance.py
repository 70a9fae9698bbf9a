"""The outcome of a test, as users see it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cmpi_widget.core.record import Outcome

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Significance:
    """What `Result.test` gives. Every p-value allows for all the features and choices tried."""

    def __init__(self, outcome: Outcome) -> None:
        self._outcome = outcome

    @property
    def p_value(self) -> float:
        """For "there is any such feature"; in degree 0, "there is more than one cluster"."""
        return self._outcome.p_value

    @property
    def p_values(self) -> pd.Series:
        """For each leading feature, by its number."""
        import pandas as pd

        return pd.Series(self._outcome.p_values, name="p_value", dtype=float).rename_axis("feature")

    @property
    def statement(self) -> str:
        """The null hypothesis, the method and the outcome, for a methods section."""
        return self._outcome.statement

    def plot(self) -> Figure:
        """A matplotlib figure of the data against the null."""
        from cmpi_widget.figures.inference import plot_outcome

        return plot_outcome(self._outcome)

    def __repr__(self) -> str:
        return self.statement

"""The state of the robust widget: its settings, and the comparison that they give."""

import math
import threading
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from traitlets import Enum, Float, HasTraits, Instance, Int, TraitError, validate

from cmpi_widget import workers
from cmpi_widget.checks import whole_number
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.robust.clutter import KINDS, METHODS, Backdrop, DiagramPair, band_widths, compare
from cmpi_widget.robust.neighbours import typical_radius
from cmpi_widget.widgets.kit.runner import Runner
from cmpi_widget.workers import Progress

MAX_SHARE = 0.7
_SETTINGS = ("method", "outlier_kind", "outlier_share", "sigma", "blocks")


class RobustModel(HasTraits):
    """Assign to a setting, and `comparison` follows: first its diagrams, then with their bands."""

    method = Enum(tuple(METHODS), "robust KDE")
    outlier_kind = Enum(KINDS, "uniform")
    outlier_share = Float(0.3, min=0, max=MAX_SHARE)
    sigma = Float()
    blocks = Int(1, min=1)
    degree = Enum((0, 1), 1)
    comparison = Instance(DiagramPair, allow_none=True)

    def __init__(self, X: Any, *, seed: int, n_jobs: int, executor: Any, **settings: Any) -> None:
        super().__init__()
        self.scene, self.runner = Backdrop.of(X, seed), Runner()
        self._seed, self._where = seed, {"n_jobs": n_jobs, "executor": executor}
        self.sigma_range = (self.scene.spacing, 25 * self.scene.spacing)
        self._radius = typical_radius(Cloud(self.scene.points))
        self.sigma = self._usual_sigma(self.method)
        self.observe(self._suit_sigma, "method")
        self.blocks = -(-len(self.scene.points) // 10)  # enough for clutter, on simple shapes
        for name, value in settings.items():
            try:
                setattr(self, name, value)
            except TraitError as error:
                raise ValueError(str(error)) from None
        self.observe(lambda _: self.recompute(), _SETTINGS)

    def _usual_sigma(self, method: str) -> float:
        low, high = self.sigma_range
        return min(max(self._radius * METHODS[method].bandwidth, low), high)

    def _suit_sigma(self, method: Any) -> None:
        """Follow the method, unless the user has chosen a bandwidth."""
        if math.isclose(self.sigma, self._usual_sigma(method.old)):
            self.sigma = self._usual_sigma(method.new)

    @validate("sigma")
    def _check_sigma(self, proposal: Any) -> float:
        low, high = self.sigma_range
        if not 0.99 * low <= proposal.value <= 1.01 * high:
            raise ValueError(
                f"sigma must be from {low:.3g} to {high:.3g} to suit this widget's grid; got "
                f"{proposal.value!r}. robust.grid_barcode takes any."
            )
        return proposal.value

    @validate("blocks")
    def _check_blocks(self, proposal: Any) -> int:
        return whole_number("blocks", proposal.value, 1, len(self.scene.points))

    def recompute(self) -> None:
        method, kind, share, sigma, blocks = (getattr(self, name) for name in _SETTINGS)

        def job(cancel: threading.Event) -> Iterator[Progress]:
            first = compare(
                self.scene,
                method,
                kind=kind,
                share=share,
                sigma=sigma,
                blocks=blocks,
                seed=self._seed,
            )
            yield Progress("Bootstrapping the bands", result=lambda: first)
            sides = (first.plain, first.robust)
            tasks = [(side.function, first.bounds, self._seed) for side in sides]
            widths = dict(workers.stream(band_widths, tasks, cancel=cancel, **self._where))
            plain, robust = (replace(side, widths=widths[i]) for i, side in enumerate(sides))
            yield Progress(
                "Done", finished=True, result=lambda: replace(first, plain=plain, robust=robust)
            )

        self.runner.stream(job, lambda value, _: setattr(self, "comparison", value), "Filtering")

"""The Explorer's state. It works without a display; views draw it and forward gestures to it."""

from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from traitlets import Any as AnyTrait
from traitlets import Bool, Enum, Instance, Unicode, observe, validate

from cmpi_widget.checks import check_rows, whole_number
from cmpi_widget.core.options import Options
from cmpi_widget.figures.style import COLOUR_MAPS
from cmpi_widget.figures.tint import Tint, label_tint
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.results.result import Result
from cmpi_widget.widgets.explorer import scene as scenes
from cmpi_widget.widgets.explorer.session import Session
from cmpi_widget.widgets.explorer.source import Source
from cmpi_widget.widgets.kit.runner import Runner

ANGLE = ("angle",)  # as `colour_by`; a tuple, so that no label's name can equal it


class Model(Session):
    """The state that an Explorer's views share. It works without a display.

    Parameters
    ----------
    **options
        Those of `cmpi`. Call `open` to give it data.

    Attributes
    ----------
    result : Result or None
        The last finished result.
    shown : Result or None
        What the views draw: the same, or a partial result while a job runs.
    options : Options
        Those of the running job, or else those of `shown`.
    applied : Options
        The same, with whatever `result` chose by itself filled in.
    unapplied : dict
        The changes that were cancelled or failed. `run` tries them again.
    refusal : Exception or None
        Why the last change made in a control was refused.
    selected, sample : int or None
        The number of a feature and of a sample of `shown`.
    colour_map, bar_style, projection, colour_by
        How the views draw it.
    """

    selected = AnyTrait(None)
    sample = AnyTrait(None)

    colour_map = Unicode(COLOUR_MAPS[0])
    bar_style = Enum(("Diagram", "Barcode"), "Diagram")
    opened = Bool(False)  # whether the graph shows the selected feature alone
    projection = AnyTrait("pca")
    colour_by = AnyTrait(None)  # None, a label's name, ANGLE or a Column
    scene = AnyTrait(None)
    tint = Instance(Tint, ())

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.placing, self.tinting = Runner(), Runner()

    def stop(self) -> None:
        """Cancel all background work."""
        for runner in (self.runner, self.placing, self.tinting):
            runner.cancel()

    def wait(self, timeout: float | None = None) -> bool:
        """Block until all background work has ended. False if time ran out.

        Parameters
        ----------
        timeout : float, optional
            The most seconds to wait for each part of the work.

        Returns
        -------
        bool
        """
        return all(runner.wait(timeout) for runner in (self.runner, self.placing, self.tinting))

    @property
    def feature_count(self) -> int:
        """How many features `shown` has."""
        return 0 if self.shown is None else len(self.shown.features)

    @property
    def has_loops(self) -> bool:
        """Whether `result` has loops, real or not, and the data to which they give angles."""
        result = self.result
        loops = result is not None and result.degree == 1 and result.record.n_features > 0
        return loops and self.cloud is not None

    @property
    def labels(self) -> pd.DataFrame | None:
        """The data's own labels, and those that were passed with it."""
        return None if self.source is None else self.source.labels

    @property
    def projections(self) -> list[str]:
        """The ways in which this data can be placed in the plane."""
        embedded = self._adopted and self.source is not None and self.source.embedding is not None
        flat = self.has_points and self.cloud.shape[1] <= 2
        usual = ["pca"] * (not flat) + ["columns"] * self.has_points + ["embedding"] * embedded
        return usual + ["loop"] * self.has_loops

    @property
    def colourings(self) -> list[Any]:
        """What `colour_by` can be, besides None."""
        labels = None if self.scene is None else self.scene.labels
        along = [ANGLE, self.colour_by] if isinstance(self.colour_by, scenes.Column) else [ANGLE]
        return [*(() if labels is None else labels), *along * self.has_loops]

    @property
    def selected_rows(self) -> np.ndarray:
        """The rows of the selected feature's cycle. Setting them selects the closest match."""
        if self.selected is None:
            return np.empty(0, int)
        return cycle_rows(self.shown.places.cycle(self.selected))

    @selected_rows.setter
    def selected_rows(self, rows: Any) -> None:
        if rows is None or not len(rows):
            self.selected = None
            return
        wanted = set(check_rows("selected_rows", rows, self.n_rows).tolist())
        cycles = self.shown.places.cycles(range(self.feature_count)) if self.feature_count else []
        owned = [set(cycle.ravel().tolist()) for cycle in cycles]
        overlaps = [len(wanted & own) / len(wanted | own) for own in owned]
        if not any(overlaps):
            raise ValueError("No feature's cycle passes through any of these rows.")
        self.selected = int(np.argmax(overlaps))

    @validate("selected")
    def _check_selected(self, proposal: Any) -> int | None:
        if proposal.value is not None and self.shown is None:
            raise ValueError("There is no feature to select yet. Call wait() first.")
        return None if proposal.value is None else self.shown.record.check_feature(proposal.value)

    @validate("sample")
    def _check_sample(self, proposal: Any) -> int | None:
        last = -1 if self.shown is None else len(self.shown.samples) - 1
        return None if proposal.value is None else whole_number("sample", proposal.value, 0, last)

    @validate("colour_map")
    def _check_colour_map(self, proposal: Any) -> str:
        from matplotlib import colormaps

        if proposal.value not in colormaps:
            raise ValueError(f"colour_map must be one of matplotlib's; got {proposal.value!r}.")
        return proposal.value

    @validate("projection")
    def _check_projection(self, proposal: Any) -> scenes.Projection:
        value = proposal.value
        if isinstance(value, str) and value != "columns" and value in self.projections:
            return value
        if isinstance(value, tuple | list) and len(value) == 2 and self.has_points:
            names = scenes.column_names(self.cloud)
            if all(c in (range(len(names)) if isinstance(c, Integral) else names) for c in value):
                x, y = (int(c) if isinstance(c, Integral) else names.index(c) for c in value)
                return x, y
        raise ValueError(
            'projection must be "pca", "embedding" if one was given, "loop" once there is one, '
            "or two of the data's "
            f"columns; got {value!r}."
        )

    @validate("colour_by")
    def _check_colour_by(self, proposal: Any) -> Any:
        by = proposal.value
        by = ANGLE if by == "angle" and by not in self.colourings else by
        if isinstance(by, scenes.Column) and self.has_loops:
            return by
        if by is not None and by not in self.colourings:
            names = ["angle" if choice == ANGLE else choice for choice in self.colourings]
            raise ValueError(f"colour_by must be None or one of {names}; got {proposal.value!r}.")
        return by

    def _forget(self) -> None:
        self.placing.reset()
        self.tinting.reset()
        super()._forget()
        self.selected = self.sample = self.scene = self.colour_by = None
        self.projection, self.tint = "pca", Tint()

    def _adopt(self, source: Source) -> None:
        with self.hold_trait_notifications():
            super()._adopt(source)
            if source.embedding is not None:
                self.projection = "embedding"
            elif self.has_points and "pca" not in self.projections:
                self.projection = (0, self.cloud.shape[1] - 1)
        self._place()

    def _publish(self, result: Result, finished: bool) -> None:
        before = self._prepared
        super()._publish(result, finished)
        if finished and (not self.has_points or self._prepared is not before):
            self._place()

    def _show(self, result: Result, options: Options) -> None:
        selected = _same_feature(self.shown, self.selected, result)
        super()._show(result, options)
        self.selected = selected
        if self.sample not in range(len(result.samples)):
            self.sample = None

    @property
    def _prepared(self) -> Cloud | None:
        """The columns as the result's `prepare` made them, if it did anything."""
        filtration = None if self.result is None else self.result.record.filtration
        return filtration.space.prepared if filtration and filtration.space.prepare else None

    @observe("result", "selected")
    def _follow_loop(self, _: Any) -> None:
        if self.projection == "loop" and self.has_loops:
            self._place()
        elif self.projection == "loop":
            self.projection = "pca" if "pca" in self.projections else (0, self.cloud.shape[1] - 1)

    @observe("projection")
    def _place(self, _: Any = None) -> None:
        source, projection = self.source, self.projection
        if source is None or not self._adopted:
            return
        if projection == "loop":
            if self.shown is not self.result:  # `selected` is a number within a partial result
                return
            compute = partial(scenes.loop_scene, source, self.result, self.selected or 0)
        elif self.has_points or projection == "embedding":
            compute = partial(scenes.place_rows, source, projection, self._prepared)
        elif self.result is not None:
            compute = partial(scenes.result_scene, self.result, source.labels)
        else:
            return
        self.placing.submit(lambda _: compute(), self._set_scene, "Placing the rows…")

    def _set_scene(self, scene: scenes.Scene) -> None:
        before = self.scene
        with self.hold_trait_notifications():
            self.scene = scene
            if before is None or not np.array_equal(before.rows, scene.rows):
                self.tint = Tint()
            if before is None and scene.labels is not None and self.source is not None:
                self.colour_by = scenes.first_label(scene.labels, self.source.asked_label)

    @observe("scene", "colour_by", "result", "selected")
    def _recolour(self, change: Any) -> None:
        scene, by = self.scene, self.colour_by
        if by not in self.colourings:
            self.tinting.cancel()
            self.tint = self.tint if self.tint.is_plain else Tint()
        elif isinstance(by, str):
            if change.name in ("scene", "colour_by"):
                self.tinting.cancel()
                self.tint = label_tint(scene.labels[by])
        elif self.shown is self.result:
            tint = (
                scenes.angle_tint if by == ANGLE else partial(scenes.column_tint, by, self.labels)
            )
            compute = partial(tint, self.result, self.selected or 0, scene.rows)
            publish = partial(self.set_trait, "tint")
            self.tinting.submit(lambda _: compute(), publish, "Colouring the rows…")


def cycle_rows(cycle: np.ndarray) -> np.ndarray:
    """The distinct rows of a cycle; for a loop, in walking order."""
    return pd.unique(cycle.ravel())


def _same_feature(before: Result | None, feature: int | None, after: Result) -> int | None:
    """The feature of `after` that holds the central bar of an earlier one, if it has that bar."""
    if before is None or feature is None or before.degree != after.degree:
        return None
    old, new = before.graph, after.graph
    centre = old.members(feature)[0]
    same = (new.sample == old.sample[centre]) & (new.feature >= 0)
    same &= (new.birth == old.birth[centre]) & (new.death == old.death[centre])
    twins = np.flatnonzero(same)
    if not len(twins):
        return None
    return int(new.feature[twins[np.abs(new.bar[twins] - old.bar[centre]).argmin()]])

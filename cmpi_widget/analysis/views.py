"""The views of one cloud: as given, prepared or projected. The latest few stay fitted."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from cmpi_widget.core.filtration import Filtration
from cmpi_widget.core.options import Options
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.metrics import Space
from cmpi_widget.geometry.preparation import OWN_PCA, components_for, own_pca, preparations_to_try
from cmpi_widget.geometry.spectral import METRICS as SPECTRAL

_KEPT = 5


class Views:
    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud
        self._known: dict[tuple[Any, ...], Filtration] = {}

    @property
    def fitted(self) -> bool:
        return bool(self._known)

    def settled(self, options: Options) -> Options:
        """The options as they act: what is still left open takes its plain value."""
        prepare = None if options.prepare == "auto" else options.prepare
        return replace(
            options,
            metric="shortest_path" if self.cloud.network else options.metric,
            prepare=prepare,
            pca=components_for(self.cloud, prepare, options.pca),
            sampling="uniform" if options.sampling == "auto" else options.sampling,
        )

    def filtration(self, options: Options) -> Filtration:
        """The same object for the same view, since only then are earlier pairs inherited."""
        options = self.settled(options)
        key = options.metric, options.prepare, options.pca, repr(options.wrap)
        known = self._known.pop(key, None)
        if known is None:
            known = Filtration(space_of(self.cloud, options), options.weights)
        elif known.given is not options.weights:
            known = Filtration(known.space, options.weights)
        self._known = dict([*self._known.items(), (key, known)][-_KEPT:])
        return known

    def preparations(self, options: Options) -> list[str | None]:
        """Those that a search may try, the most trusted first."""
        if options.prepare != "auto":
            return [options.prepare]
        # Another metric, and weights in the data's units, are meant for the columns as they are.
        movable = is_unweighted(options) or getattr(options.weights, "builds_filter", False)
        if options.metric not in ("euclidean", *SPECTRAL) or not movable:
            return [None]
        if self.cloud.signal or self.cloud.network:
            return [None]
        tried = preparations_to_try(self.cloud)
        if options.wrap:
            return [name for name in tried if name != "counts"] or [None]
        return tried + [OWN_PCA] * (options.pca is None and self._has_own_pca)

    @cached_property
    def _has_own_pca(self) -> bool:
        """Whether the cloud is the X of an AnnData whose X_pca can be analysed."""
        try:
            return self.cloud.choices.get("key") in (None, "X") and own_pca(self.cloud).shape[1] > 1
        except ValueError:
            return False


def space_of(cloud: Cloud, options: Options) -> Space:
    """The cloud as these options see it. A `prepare` that is still "auto" does nothing."""
    prepare = None if options.prepare == "auto" else options.prepare
    return Space(cloud, metric=options.metric, pca=options.pca, prepare=prepare, wrap=options.wrap)


def is_unweighted(options: Options) -> bool:
    weights = options.weights
    return weights is None or (np.ndim(weights) == 1 and not np.any(weights))

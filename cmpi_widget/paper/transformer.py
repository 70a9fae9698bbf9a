"""CMPIs as features for scikit-learn."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from cmpi_widget.analysis.pipeline import Analysis
from cmpi_widget.core.cost import estimate
from cmpi_widget.core.dispatch import gather
from cmpi_widget.core.options import Options, documents_options
from cmpi_widget.core.surface import common_frame
from cmpi_widget.figures.image import Image
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.metrics import Metric
from cmpi_widget.paper.comparison import check_grid
from cmpi_widget.paper.frames import each_cloud
from cmpi_widget.workers import Progress, finish


@documents_options
class CMPITransformer(TransformerMixin, BaseEstimator):
    """Turns each of a list of clouds into its flattened CMPI, on a grid that `fit` chooses.

    The sample size shifts every birth, so by default it is the same for all clouds. After `fit`,
    `sigma_` and `extent_` describe the grid. If the size is searched for, `choices_` holds the
    preparation, PCA and sampling that were chosen on the first cloud, and are used on all.

    Parameters
    ----------
    {options}
    extent : sequence of 4 floats, optional
        First and last birth, lowest and highest persistence. By default it holds the features of
        every cloud given to `fit`.
    normalize : bool, default True
        True makes each vector sum to 1, as a CMPI does. False keeps the prevalences, which tell a
        cloud with a real feature from one with only noise.
    """

    def __init__(
        self,
        *,
        sample_size: int | str = 100,
        n_samples: int = 20,
        sampling: str = "auto",
        degree: int = 1,
        metric: Metric = "euclidean",
        prepare: str | None = "auto",
        pca: int | None = None,
        wrap: Any = None,
        weights: Any = None,
        affinity: str = "A",
        sigma: float | str = "auto",
        resolution: int = 20,
        extent: Sequence[float] | None = None,
        normalize: bool = True,
        seed: int = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.sample_size = sample_size
        self.n_samples = n_samples
        self.sampling = sampling
        self.degree = degree
        self.metric = metric
        self.prepare = prepare
        self.pca = pca
        self.wrap = wrap
        self.weights = weights
        self.affinity = affinity
        self.sigma = sigma
        self.resolution = resolution
        self.extent = extent
        self.normalize = normalize
        self.seed = seed
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> CMPITransformer:
        """Choose a grid that holds the features of these clouds.

        Parameters
        ----------
        X : list of clouds
            Each as `cmpi` takes it.
        y : ignored

        Returns
        -------
        self
        """
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """As `fit` and then `transform`, but each cloud is analysed once.

        Parameters
        ----------
        X : list of clouds
            Each as `cmpi` takes it.
        y : ignored

        Returns
        -------
        ndarray of shape (n_clouds, resolution ** 2)
            Each cloud's pixels, the lowest persistence first.
        """
        sigma, resolution, extent = check_grid(self.sigma, self.resolution, self.extent)
        images = finish(self._steps(X, fitting=True), progress=False)
        self.sigma_, around = common_frame(images, sigma)
        self.extent_, self.resolution_ = extent or around, resolution
        return self._vectors(images)

    def transform(self, X: Any) -> np.ndarray:
        """The clouds' images on the fitted grid.

        Parameters
        ----------
        X : list of clouds
            Each as `cmpi` takes it.

        Returns
        -------
        ndarray of shape (n_clouds, resolution ** 2)
            Each cloud's pixels, the lowest persistence first.
        """
        check_is_fitted(self)
        return self._vectors(finish(self._steps(X), progress=False))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """A name for each pixel, such as "persistence3_birth0".

        Parameters
        ----------
        input_features : ignored

        Returns
        -------
        ndarray of str
        """
        check_is_fitted(self)
        pixels = np.ndindex(self.resolution_, self.resolution_)
        return np.array([f"persistence{row}_birth{column}" for row, column in pixels], object)

    def _steps(self, X: Any, fitting: bool = False) -> Iterator[Progress]:
        given = self.get_params(deep=False) | {"n_jobs": 1 if self.n_jobs is None else self.n_jobs}
        # The rule of sample_size="paper" reads fine images, whatever size the vectors have.
        own = ("extent", "normalize", "resolution")
        options = Options(**{name: value for name, value in given.items() if name not in own})
        clouds = each_cloud(X, "Use [X] for one.", precomputed=options.metric == "precomputed")
        if fitting:
            self.choices_: dict[str, Any] = {}
            if isinstance(options.sample_size, str):
                chosen = yield from Analysis(next(iter(clouds.values()))).settle(options)
                self.choices_ = {
                    key: getattr(chosen, key) for key in ("prepare", "pca", "sampling")
                }
        alone = replace(options, n_jobs=1, **self.choices_)
        seconds = math.fsum(estimate(cloud, alone).seconds for cloud in clouds.values())
        tasks = ((cloud, alone) for cloud in clouds.values())
        stage = Progress("Matching the samples of each cloud", 0, len(clouds))
        portable = not any(cloud.on_disk for cloud in clouds.values())
        images = yield from gather(_image, tasks, stage, seconds, options if portable else alone)
        yield Progress("Done", finished=True, result=lambda: images)

    def _vectors(self, images: list[Image]) -> np.ndarray:
        grid = self.sigma_, self.extent_, self.resolution_
        redrawn = (Image(image.spots, image.weights, *grid) for image in images)
        return np.array([(i.values if self.normalize else i.integrals()).ravel() for i in redrawn])


def _image(cloud: Cloud, options: Options) -> Image:
    return Image.showing(finish(Analysis(cloud).run(options), progress=False))

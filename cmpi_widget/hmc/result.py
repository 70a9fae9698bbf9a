"""The draws of several chains, and the questions asked of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np


class Draws(np.ndarray):
    """An array (chains, draws, dimension) that `cmpi` reads as points, not as a stack of images."""

    def as_points(self) -> np.ndarray:
        return np.asarray(self).reshape(-1, self.shape[-1]) if self.ndim == 3 else np.asarray(self)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        if array.ndim == 3:
            return array.view(Draws)
        return np.asarray(array)[()]


@dataclass(frozen=True, eq=False, repr=False)
class Chains:
    """What `sample` returns. The warm-up is not included.

    Attributes
    ----------
    draws : ndarray of shape (chains, draws, d)
    acceptance : ndarray of shape (chains, draws)
        Probabilities.
    duration : float
    step_size, friction : ndarray of shape (chains,)
        As tuned.
    mass : ndarray of shape (chains, d) or (chains, d, d)
    """

    draws: Draws
    acceptance: np.ndarray
    duration: float
    step_size: np.ndarray
    friction: np.ndarray
    mass: np.ndarray

    def __repr__(self) -> str:
        chains, draws, dimension = self.draws.shape
        return (
            f"<{chains} chains of {draws:,} draws in {dimension} dimensions, "
            f"acceptance {self.acceptance.mean():.2f}>"
        )

    def as_points(self) -> np.ndarray:
        """(chains × draws, dimension): chain after chain."""
        return self.draws.as_points()

    def modes(self, modes: Any) -> np.ndarray:
        """(chains, draws) mode numbers.

        Parameters
        ----------
        modes : ndarray of shape (k, dimension), or callable
            Centres, of which the nearest counts, or a function from (n, dimension) points to n
            mode numbers.

        Returns
        -------
        ndarray of shape (chains, draws)
        """
        from scipy.cluster.vq import vq

        points = self.as_points()
        if callable(modes):
            numbers = np.asarray(modes(points), dtype=np.intp)
        else:
            centres = np.asarray(modes, dtype=np.float64)
            numbers = vq(points, centres.reshape(len(centres), -1))[0]
        return numbers.reshape(self.acceptance.shape)

    def switches(self, modes: Any) -> np.ndarray:
        """How often each chain changed mode. A stuck chain can accept nearly everything.

        Parameters
        ----------
        modes : ndarray or callable
            As in `modes`.

        Returns
        -------
        ndarray of shape (chains,)
        """
        return np.count_nonzero(np.diff(self.modes(modes)), axis=1)

    def mode_weights(self, modes: Any) -> np.ndarray:
        """The share of all draws in each mode.

        Parameters
        ----------
        modes : ndarray or callable
            As in `modes`.

        Returns
        -------
        ndarray of shape (k,)
        """
        numbers = self.modes(modes).ravel()
        return np.bincount(numbers, minlength=0 if callable(modes) else len(modes)) / len(numbers)

    def to_arviz(self, name: str = "x") -> Any:
        """The draws as ArviZ data, for effective sample sizes, R-hat and plots.

        Parameters
        ----------
        name : str
            What the sampled variable is called.

        Returns
        -------
        arviz.InferenceData
            From ArviZ 1 on, an xarray DataTree.
        """
        try:
            import arviz
        except ImportError as error:
            raise ImportError("to_arviz needs ArviZ: pip install arviz") from error

        groups: dict[str, Any] = {
            "posterior": {name: np.asarray(self.draws)},
            "sample_stats": {"acceptance_rate": self.acceptance},
        }
        return arviz.from_dict(groups)

"""What the multivariate normal and t share: a centre, and a Cholesky factor that shapes them."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bml._checks import Array, Distribution, Real, Seed, finite, fraction, generator, whole
from bml._labels import Labelled, Labels, in_order, is_frame
from bml._linalg import is_singular, triangle


class Elliptical(Labelled, ABC):
    if TYPE_CHECKING:  # set by each subclass, and not a field

        @property
        def _factor(self) -> Array: ...

    @abstractmethod
    def _log_density(self, points: Array) -> Real:
        """Return `logpdf` at points that are already checked."""

    @abstractmethod
    def coordinates(self) -> Distribution:
        """Return the marginal of every coordinate, as one frozen SciPy distribution.

        It has ``mean()``, ``std()``, ``cdf`` and ``ppf``. With one coordinate they give numbers.
        """

    def interval(self, mass: float = 0.95) -> tuple[Real, Real]:
        """Return the ends of each coordinate's interval with equal tails."""
        return self.coordinates().interval(fraction("mass", mass))

    def logpdf(self, x: ArrayLike) -> Real:
        """Return the log density at points of shape ``(..., d)``."""
        d = len(self._factor)
        points = finite("x", in_order("x", x, self.labels) if d > 1 or is_frame(x) else x)
        if d == 1 and points.ndim < 2 and points.shape != (1,):
            points = points[..., None]  # as in SciPy, plain numbers are 1-D points
        if points.shape[-1:] != (d,):
            raise ValueError(f"x must have shape (..., {d}), but has {points.shape}")
        return self._log_density(points)

    def pdf(self, x: ArrayLike) -> Real:
        """Return the density at points of shape ``(..., d)``."""
        return np.exp(self.logpdf(x))

    def _indices(self, indices: ArrayLike, at_least: int = 0) -> Any:
        array = np.atleast_1d(indices)
        if self.labels and array.size and array.dtype.kind in "OU":
            if unknown := set(array.tolist()) - set(self.labels):
                raise ValueError(f"no coordinate is called {unknown.pop()!r}, among {self.labels}")
            array = np.array([self.labels.index(name) for name in array])
        if array.dtype == bool or array.ndim > 1 or len(set(array)) < len(array):
            raise ValueError(f"indices must be distinct positions such as [0, 2], but got {array}")
        if len(array) < at_least:
            raise ValueError("indices must name at least one coordinate")
        return whole("indices", array, below=len(self._factor)).astype(int)

    def _labels_at(self, indices: Any) -> Labels:
        return self.labels and tuple(self.labels[i] for i in indices)

    def _normal_draws(self, size: int | tuple[int, ...] | None, random_state: Seed) -> Array:
        shape = () if size is None else np.atleast_1d(size)
        white = generator(random_state).standard_normal((*shape, len(self._factor)))
        return white @ self._factor.T


def lower_factor(factor: Array) -> Array:
    """Return the Cholesky factor of F Fᵀ without forming it, which would lose half the digits."""
    already = len(factor) == len(factor.T) and not np.triu(factor, 1).any()
    root = factor.T if already and np.diag(factor).min(initial=1) > 0 else triangle(factor.T)
    if is_singular(root):
        raise ValueError("the result has a singular covariance: some direction has no variance")
    return root.T

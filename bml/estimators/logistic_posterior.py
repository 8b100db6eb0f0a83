"""Two normal approximations to logistic regression's posterior. The second starts from the first.

The columns are scaled so that every weight is N(0, 1) a priori. There are m = classes − 1 rows of
weights W, and a row z of the design gives the classes the scores ``contrasts @ W @ z``.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy import linalg, optimize, stats
from scipy.special import log_softmax

from bml._blocks import row_blocks
from bml._checks import Array
from bml._linalg import log_determinant, whiten
from bml.estimators._speed import design, design_rows, take_rows

NARROW = 0.1  # a score with less variance than this sees its log likelihood as almost quadratic


@dataclass(frozen=True)
class Normal:
    """A normal belief about the weights or, with no `precision`, a single point."""

    mean: Array  # (m, 1 + d)
    precision: Any = None

    @cached_property
    def root(self) -> Array:
        return np.linalg.cholesky(self.precision)

    @cached_property
    def factor(self) -> Array:
        """The weights are ``mean + factor @ noise``, for standard normal noise."""
        return whiten(self.root, np.eye(self.mean.size)).T.reshape(*self.mean.shape, -1)

    @cached_property
    def cov(self) -> Array:
        return np.tensordot(self.factor, self.factor, axes=(2, 2))

    @cached_property
    def summed_cov(self) -> Array:
        """The covariances of the m rows of W, added up."""
        return np.einsum("jajb->ab", self.cov)

    def moved(self, precision: Array, gradient: Array) -> "Normal":
        """Return the normal with this precision whose log has this gradient at the present mean."""
        step = linalg.cho_solve(linalg.cho_factor(precision), gradient.ravel())
        return Normal(self.mean + step.reshape(self.mean.shape), precision)

    def marginals(self, z: Array) -> tuple[Array, Array]:
        """Each row's W z is ``centre + spread @ noise``. Return the centres and the spreads."""
        cov = np.einsum("njkb,nb->njk", np.tensordot(z, self.cov, axes=(1, 1)), z)
        cov += 1e-13 * np.trace(cov, axis1=1, axis2=2)[:, None, None] * np.eye(len(self.mean))
        return (z @ self.mean.T)[:, :, None], np.linalg.cholesky(cov)

    def scores(self, z: Array, points: int) -> Iterator[tuple[Any, Array]]:
        """Yield some rows, with evenly spread values of their W z, ``(rows, m, points)``."""
        if self.precision is None:
            yield slice(None), (z @ self.mean.T)[:, :, None]
            return
        (centres, spread), m = self.marginals(z), len(self.mean)
        narrow = np.sum(spread**2, axis=(1, 2)) < NARROW * m
        for chosen, count in [(narrow, min(8 << (m // 2).bit_length(), points)), (~narrow, points)]:
            for block in row_blocks(chosen.sum(), 4 * m * count, at_least=1):
                rows = np.flatnonzero(chosen)[block]
                yield rows, centres[rows] + spread[rows] @ normal_points(count, m)


@dataclass(frozen=True)
class Model:
    """The rows, whose design is z = [1 | x − origin] / units."""

    X: Any
    labels: Any
    counts: Array
    origin: Array
    units: Array
    contrasts: Array  # (classes, m)

    def blocks(self) -> Iterator[slice]:
        return design_rows(self.X, self.contrasts.size)

    def read(self, rows: Any) -> tuple[Array, Any, Array]:
        """Return some rows' design, their labels as rows of 0 and 1, and their counts."""
        seen = self.labels[rows, None] == np.arange(len(self.contrasts))
        return design(take_rows(self.X, rows), self.origin) / self.units, seen, self.counts[rows]

    @property
    def points(self) -> int:
        return 256 if len(self.contrasts) == 2 else 512

    def derivatives(self, scores: Array, seen: Array) -> tuple[Array, Array, Array]:
        """Average each row's log p(y | s), its slope and its bend over the row's scores s."""
        C = self.contrasts
        log_p = log_softmax(C @ scores, axis=1)
        p = np.exp(log_p)
        mean = p.mean(axis=2)
        bend = mean[:, :, None] * np.eye(len(C)) - p @ p.mT / p.shape[2]  # diag(p) − p pᵀ
        return log_p[seen].mean(axis=1), (seen - mean) @ C, C.T @ bend @ C

    def expected(self, belief: Normal) -> tuple[float, Array, Array]:
        """Average log p(y | W), its gradient and its curvature over `belief`.

        The log prior, −|w|²/2, is added at the belief's mean.
        """
        w, m = belief.mean, len(belief.mean)
        value, gradient, curvature = -float(np.sum(w**2)) / 2, -w, np.eye(w.size)
        for z, seen, counts in map(self.read, self.blocks()):
            fit, slope, bend = np.empty(len(z)), np.empty((len(z), m)), np.empty((len(z), m, m))
            for rows, scores in belief.scores(z, self.points):
                fit[rows], slope[rows], bend[rows] = self.derivatives(scores, seen[rows])
            value += float(counts @ fit)
            gradient = gradient + (counts * slope.T) @ z
            add_curvature(curvature, z, counts[:, None, None] * bend)
        return value, gradient.ravel(), mirrored(curvature)


def add_curvature(total: Array, z: Array, bend: Array) -> Array:
    """Add Σ bend ⊗ z zᵀ to `total`. It is symmetric, so fill in only the upper half."""
    parts = total.reshape(bend.shape[1], z.shape[1], bend.shape[1], z.shape[1])
    for j, part in enumerate(parts):
        part[:, j:] += np.tensordot(z, bend[:, j, j:, None] * z[:, None], axes=(0, 0))
    return total


def mirrored(upper: Array) -> Array:
    return np.triu(upper) + np.triu(upper, 1).T


def laplace(model: Model) -> tuple[Normal, float]:
    """Return the normal with the posterior's mode and its curvature there, and the log evidence."""
    shape = model.contrasts.shape[1], len(model.units)

    @lru_cache(maxsize=2)
    def at(w: tuple[float, ...]) -> tuple[float, Array, Array]:
        return model.expected(Normal(np.reshape(w, shape)))

    mode = optimize.minimize(
        lambda w: -at(tuple(w))[0],
        np.zeros(shape).ravel(),
        jac=lambda w: -at(tuple(w))[1],
        hess=lambda w: at(tuple(w))[2],
        method="trust-exact",
        options={"gtol": 1e-9, "initial_trust_radius": 100, "maxiter": 300},
    ).x
    height, gradient, curvature = at(tuple(mode))
    normal = Normal(mode.reshape(shape), curvature)
    if not np.sum(whiten(normal.root, gradient) ** 2) < 1e-9 * (1 + abs(height)):
        raise np.linalg.LinAlgError
    return normal, height - log_determinant(normal.root) / 2


def variational(model: Model, normal: Normal) -> tuple[Normal, float]:
    """Return the normal q that maximises a lower bound on the log evidence, and that bound.

    Laplace asks for a gradient of 0 and a precision equal to the curvature at one point. The best
    q asks the same on average over q. So move towards that, for as long as the bound rises.
    """

    def assess(q: Normal) -> tuple[float, Array, Array]:
        value, gradient, curvature = model.expected(q)
        rest = q.mean.size - float(np.sum(q.factor**2)) - log_determinant(q.root)
        return value + rest / 2, gradient, curvature

    (bound, gradient, curvature), rate = assess(normal), 1.0
    for _ in range(1000):
        trial = normal.moved((1 - rate) * normal.precision + rate * curvature, rate * gradient)
        gain = (assessment := assess(trial))[0] - bound
        if gain > 0:
            normal, (bound, gradient, curvature) = trial, assessment
        if abs(gain) < 3e-4 * rate or rate < 0.01:
            return normal, bound
        rate = min(1.2 * rate, 1) if gain > 0 else rate / 2
    raise np.linalg.LinAlgError


@lru_cache(maxsize=4)
def normal_points(count: int, dimensions: int) -> Array:
    """Return evenly spread columns that have exactly a standard normal's mean and covariance."""
    count = max(count, 2 << dimensions.bit_length())
    if dimensions == 1:
        points = stats.norm.ppf((np.arange(count) + 0.5) / count)[None]
    else:
        half = stats.norm.ppf(stats.qmc.Sobol(dimensions, rng=0).random(count // 2)).T
        points = np.c_[half, -half]
    return whiten(np.linalg.cholesky(points @ points.T / count), points)

"""What a normal misses when the classes are separable, or nearly so.

A fitted row is then a wall: its likelihood is flat on one side, and falls away on the other. A
normal posterior has a quadratic in place of each row's log likelihood. Variational inference keeps
clear of the walls by being too narrow, and so is too sure of new rows. Two steps mend that.

1. Expectation propagation refits the walls' quadratics, for the right mean and covariance.
2. That normal spills over the walls, so a prediction puts back the ones that bear on its row.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import log_softmax, softmax

from bml._blocks import row_blocks
from bml._checks import Array
from bml.estimators.logistic_posterior import (
    NARROW,
    Model,
    Normal,
    add_curvature,
    mirrored,
    normal_points,
)

MOST_WALLS = 2000


@dataclass(frozen=True)
class Walls:
    """Distinct rows, each with the quadratic hᵀs − sᵀTs/2 that stands for log p(y | s = W z)."""

    z: Array
    seen: Any
    counts: Array
    h: Array
    T: Array

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(field[rows] for field in vars(self).values()))

    def misfit(self, contrasts: Array, s: Array) -> Array:
        """Return the log likelihood less the quadratic, for scores ``(rows, m, points)``."""
        quadratic = np.sum(s * (self.h[:, :, None] - self.T @ s / 2), axis=1)
        return self.counts[:, None] * (log_softmax(contrasts @ s, axis=1)[self.seen] - quadratic)


def match(model: Model, q: Normal, z: Array, seen: Any, counts: Any) -> tuple[Walls, Array]:
    """Return some rows with the quadratics that suit `q`, and the spread of their misfits."""
    n, m = len(z), len(q.mean)
    walls, errors = Walls(z, seen, counts, np.empty((n, m)), np.empty((n, m, m))), np.empty(n)
    for rows, s in q.scores(z, model.points):
        _, slope, walls.T[rows] = model.derivatives(s, seen[rows])
        walls.h[rows] = slope + np.vecdot(walls.T[rows], s.mean(axis=2)[:, None])
        errors[rows] = walls[rows].misfit(model.contrasts, s).std(axis=1)
    return walls, errors


def find_walls(model: Model, q: Normal) -> Walls | None:
    """Return the rows whose log likelihoods are furthest from quadratic, if any is far from it."""
    wider = Normal(q.mean, q.precision / 9)  # q will widen, and meet walls that it now misses
    errors = np.full(len(model.labels), -1.0)
    for rows in model.blocks():
        z, seen, counts = model.read(rows)
        wide = np.vecdot(z @ q.summed_cov, z) > NARROW * len(q.mean)
        errors[rows][wide] = match(model, wider, z[wide], seen[wide], counts[wide])[1]
    z, seen, counts = model.read(np.argsort(-errors)[: min(MOST_WALLS, np.sum(errors >= 0))])
    # Equal rows are one steeper wall.
    _, first, which = np.unique(np.c_[z, seen], axis=0, return_index=True, return_inverse=True)
    walls, errors = match(model, q, z[first], seen[first], np.bincount(which, counts))
    return walls if np.any(errors > 0.03) else None


def absorb(walls: Walls, q: Normal, h: Array, T: Array) -> tuple[Walls, Normal]:
    """Add to the walls' quadratics, and so to the normal that is built from them."""
    slope = walls.counts[:, None] * (h - np.vecdot(T, (walls.z @ q.mean.T)[:, None]))
    curvature = add_curvature(q.precision.copy(), walls.z, walls.counts[:, None, None] * T)
    q = q.moved(mirrored(curvature), slope.T @ walls.z)
    return replace(walls, h=walls.h + h, T=walls.T + T), q


def propagate(walls: Walls, q: Normal, contrasts: Array) -> tuple[Walls, Normal]:
    """Move each quadratic until swapping it for its likelihood leaves the moments as they were."""
    noise, rate, last = normal_points(2048, len(q.mean)), 0.7, np.inf
    for _ in range(60):
        centres, spread = q.marginals(walls.z)
        mean, second = np.empty_like(centres), np.empty_like(spread)
        for rows in row_blocks(len(spread), 4 * noise.size, at_least=1):
            s = centres[rows] + spread[rows] @ noise
            weighted = softmax(walls[rows].misfit(contrasts, s), axis=1)[:, None] * noise
            mean[rows], second[rows] = weighted.sum(axis=2, keepdims=True), weighted @ noise.T
        # Under q the noise has mean 0 and variance 1. The difference belongs in the quadratic.
        variances, axes = np.linalg.eigh(second - mean * mean.mT)
        gap = np.mean(mean[:, :, 0] ** 2 + (variances - 1) ** 2 / 2, axis=1).max()
        if gap < 5e-4 / rate:
            return walls, q
        rate, last = min(1.2 * rate, 0.7) if gap < last else max(rate / 2, 0.05), gap
        precisions, back = 1 / variances.clip(1 / 4, 4)[:, :, None], axes.mT @ np.linalg.inv(spread)
        T = back.mT @ ((precisions - 1) * back)
        h = back.mT @ (precisions * axes.mT @ mean) + T @ centres
        step = rate / walls.counts[:, None, None]
        walls, q = absorb(walls, q, (step * h)[:, :, 0], step * T)
    raise np.linalg.LinAlgError("the quadratics did not settle")


@dataclass(frozen=True)
class Skewed:
    """The posterior as points spread over a normal, with weights that put the walls back."""

    walls: Walls
    normal: Normal
    contrasts: Array
    used: Any  # the terms that are not constant columns

    @classmethod
    def of(cls, model: Model, q: Normal, used: Any) -> Self | None:
        """Refine the variational normal, or return None if it has no need."""
        if not (walls := find_walls(model, q)):
            return None
        _, gradient, curvature = model.expected(q)
        q = q.moved(curvature, gradient)  # now it is exactly the prior times the quadratics
        try:
            walls, q = propagate(walls, q, model.contrasts)
        except np.linalg.LinAlgError:  # sheer walls make poor quadratics, so start from none
            walls, q = propagate(*absorb(walls, q, -walls.h, -walls.T), model.contrasts)
        errors = np.empty(len(walls.z))
        for rows, s in q.scores(walls.z, model.points):
            errors[rows] = walls[rows].misfit(model.contrasts, s).std(axis=1)
        return cls(walls[errors >= min(0.01, errors.max())], q, model.contrasts, used)

    @cached_property
    def points(self) -> tuple[Array, Array]:
        """Each class's weights, ``(classes, 1 + d, points)``, and each wall's misfit at them."""
        q = self.normal
        factor = q.factor[:, :, np.tile(self.used, len(q.mean))]
        count = min(256 << factor.shape[2].bit_length(), 8192)
        W = q.mean[:, :, None] + factor @ normal_points(count, factor.shape[2])
        blocks = row_blocks(len(self.walls.z), len(W) * count, at_least=16)
        parts = (self.walls[rows] for rows in blocks)
        misfits = [p.misfit(self.contrasts, (p.z @ W).swapaxes(0, 1)) for p in parts]
        return np.tensordot(self.contrasts, W, 1), np.vstack(misfits)

    def probabilities(self, z: Array) -> Array:
        """Average p(y | W z) over the points, for each row of `z`.

        Weighing by every wall would be exact, but would leave a few points with all the weight.
        So a wall counts by the share of the row's variance that it explains.
        """
        (W, misfits), cov, walls = self.points, self.normal.summed_cov, self.walls.z
        overlaps = cov @ walls.T / np.sqrt(np.vecdot(walls @ cov, walls))
        result = np.zeros((len(z), len(W)))
        for rows in row_blocks(len(z), W.shape[2], at_least=64):
            x = z[rows]
            shares = (x @ overlaps) ** 2 / np.vecdot(x @ cov, x)[:, None]
            weights = softmax(shares @ misfits, axis=1)
            for some in row_blocks(W.shape[2], 4 * len(x) * len(W)):
                result[rows] += np.vecdot(softmax(x @ W[:, :, some], axis=0), weights[:, some]).T
        return result

    def __reduce__(self) -> Any:
        return Skewed, (self.walls, self.normal, self.contrasts, self.used)  # not the points

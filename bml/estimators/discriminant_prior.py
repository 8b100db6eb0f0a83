"""The prior of discriminant analysis: set in the data's own units, and tuned by the evidence."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy import optimize
from scipy.special import digamma, gammaln

from bml._checks import Array
from bml._frozen import Frozen
from bml.conjugate import NormalInverseWishart
from bml.conjugate.summaries import VectorMoments
from bml.estimators._base import FEWEST_ROWS, varies
from bml.estimators._speed import outer_rows


class ClassSummary(Frozen):
    """The moments of one class, and the least and greatest value of each column."""

    moments: VectorMoments
    low: Array
    high: Array

    @classmethod
    def of(cls, moments: VectorMoments, X: Array) -> Self:
        """Take the extremes from X, which may be just the `outer_rows`."""
        X = outer_rows(X)
        return cls(moments, X.min(axis=0, initial=np.inf), X.max(axis=0, initial=-np.inf))

    def __add__(self, other: Self) -> Self:
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return type(self)(self.moments.merge(other.moments), low, high)


def column_ranges(classes: Sequence[ClassSummary]) -> Array:
    """Return each column's widest range within a class or, if that is 0, its whole range.

    Σ is the spread within a class, so its prior should not grow when the classes move apart.
    """
    low, high = np.array([each.low for each in classes]), np.array([each.high for each in classes])
    within, whole = (high - low).max(axis=0), high.max(axis=0) - low.min(axis=0)
    if (largest := np.max([-low, high])) > 1e140:
        raise ValueError(f"X holds a value of size {largest:g}, too large to square and add up")
    size = high.max(axis=0)  # a range is about four standard deviations
    return np.select([varies(within / 4, size), varies(whole / 4, size)], [within, whole], 0)


def blur_flags(classes: Sequence[ClassSummary]) -> list[VectorMoments]:
    """Return the moments, as if each cell of a two-valued column were spread over one step.

    Otherwise a rare flag has almost no variance in some class, which then wins every plain row.
    A uniform spread adds step²/12 to the variance.
    """
    moments, total = [each.moments for each in classes], sum(classes[1:], classes[0])
    flags = (total.moments.n >= FEWEST_ROWS) & np.any([c.high > c.low for c in classes], axis=0)
    for each in (each for each in classes if each.moments.n):
        m, ends = each.moments, np.array([each.low, each.high])
        flags &= np.all((ends == total.low) | (ends == total.high), axis=0)
        most = m.n * (m.mean - each.low) * (each.high - m.mean)  # reached only if all are at an end
        flags &= m.scatter.diagonal() >= (1 - 1e-6) * most
    if not flags.any():
        return moments
    blur = np.diag(flags * (total.high - total.low) ** 2 / 12)
    return [VectorMoments(m.n, m.mean, m.scatter + m.n * blur) for m in moments]


def tuned_prior(groups: Sequence[Sequence[VectorMoments]], ranges: Array) -> NormalInverseWishart:
    """Return the prior, with scale c · diag(ranges²), whose c, κ and ν best explain the data.

    The classes of each group share one Σ. Columns of range 0 take no part in the tuning.
    """
    classes = [each for group in groups for each in group]
    centre, varying = sum(classes[1:], classes[0]).mean, ranges > 0
    c, kappa, t_df = 1.0, 1.0, 1.0
    if varying.any():
        unit, block = ranges[varying], np.ix_(varying, varying)
        n = np.array([[each.n for each in group] for group in groups])
        gaps = np.array([[each.mean - centre for each in group] for group in groups])
        scatter = np.array([np.sum([each.scatter for each in group], 0)[block] for group in groups])
        c, kappa, t_df = _tune(n, gaps[..., varying] / unit, scatter / np.outer(unit, unit))
    scale = c * np.diag(np.where(varying, ranges, 1) ** 2)
    return NormalInverseWishart(centre, kappa, t_df + len(centre) - 1, scale)


def _tune(n: Array, gaps: Array, scatter: Array) -> tuple[float, float, float]:
    """Return c, κ and ν − d + 1 for data in units of their ranges, where the scale is c I.

    With g groups of m classes: `n` is ``(g, m)``, `gaps` from the prior mean ``(g, m, d)``, and
    `scatter` ``(g, d, d)``.
    """
    d = gaps.shape[2]
    rows, j = n.sum(axis=1, keepdims=True), np.arange(d)
    # On the axes of the scatter S, the matrix c I + S is diagonal whatever c is.
    eigenvalues, axes = np.linalg.eigh(scatter)
    eigenvalues[eigenvalues < 1e-14 * d * eigenvalues[:, -1:]] = 0  # rounding error
    gaps = np.where(n[..., None] > 0, gaps @ axes, 0)

    def log_evidence(c: float, kappa: float, t_df: float) -> tuple[float, Array]:
        """The groups' normal-inverse-Wishart evidence, less a constant, and its three slopes."""
        df, kept = t_df + d - 1, kappa / (kappa + n)
        # The new scale is c I + S + Σₖ κ nₖ/(κ + nₖ) gapₖ gapₖᵀ. Its determinant is cᵈ times
        # Π (1 + eigenvalue/c) · Π (1 + s²), where s runs over the singular values of A.
        A = gaps * np.sqrt((n * kept)[..., None] / (c + eigenvalues[:, None]))
        U, s, V = np.linalg.svd(A, full_matrices=False)
        log_growth = np.log1p(eigenvalues / c).sum(axis=1) + np.log1p(s**2).sum(axis=1)
        after, before, power = (df + rows - j) / 2, (df - j) / 2, (df + rows[:, 0]) / 2
        height = d / 2 * (np.log(kept).sum() - n.sum() * np.log(c)) - power @ log_growth
        height += (gammaln(after) - gammaln(before)).sum()
        # The slopes of log Π (1 + s²) in the log of each row's, and each column's, squared scale.
        shares = (s**2 / (1 + s**2))[:, None]
        by_row, by_column = np.vecdot(U**2, shares), np.vecdot(V.mT**2, shares)
        shrinking = ((eigenvalues / c + by_column) / (c + eigenvalues)).sum(axis=1)
        by_c = power @ shrinking - d / 2 * n.sum() / c
        by_kappa = np.sum(n / (kappa + n) * (d / 2 - power[:, None] * by_row)) / kappa
        by_df = ((digamma(after) - digamma(before)).sum() - log_growth.sum()) / 2
        return height, np.array([by_c, by_kappa, by_df])

    # Collinear columns make the evidence grow for ever as c → 0, so c has a floor, high enough
    # that neither S nor κ gap gapᵀ rounds it away. Too few rows leave the evidence flat, so each
    # logarithm has a very wide normal prior, centred on a guess.
    floor = np.array([1e-7 * eigenvalues.max() + 1e-12, 0, 0])
    guess = np.diag([1, 1 / (1 + np.mean(gaps[n > 0] ** 2)), d])
    guess[0, 1] = 1e-13 * guess[1, 1] * np.sum(gaps**2, axis=(1, 2)).max()

    def cost(steps: Array) -> tuple[float, Array]:
        height, slopes = log_evidence(*floor + guess @ np.exp(steps))
        slopes, total = slopes @ guess * np.exp(steps), n.sum() + 1
        return (steps @ steps / 200 - height) / total, (steps / 100 - slopes) / total

    steps = optimize.minimize(cost, np.zeros(3), jac=True, bounds=[(-25, 20)] * 3, tol=1e-12).x
    # A minimum is flat, so its height gives half the digits, and rounding in the data could move
    # it. The root of its slope gives the rest, unless the minimum is on a bound and has none.
    root = optimize.root(lambda x: cost(x.clip(-30, 30))[1], steps, tol=1e-11).x
    c, kappa, t_df = floor + guess @ np.exp(root if np.abs(root - steps).max() < 0.1 else steps)
    return c, kappa, t_df

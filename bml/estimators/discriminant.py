"""Gaussian discriminant analysis: each class is a multivariate normal."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.special import betaln, gammaln

from bml._checks import Array
from bml.conjugate import NormalInverseWishart
from bml.conjugate.summaries import VectorMoments
from bml.distributions.normal import MultivariateNormal
from bml.estimators._base import varies
from bml.estimators._speed import dense, gather, outer_rows, squared_distances
from bml.estimators._tables import Table
from bml.estimators.discriminant_prior import ClassSummary, blur_flags, column_ranges, tuned_prior
from bml.estimators.generative import (
    Classes,
    Densities,
    GenerativeClassifier,
    Likelihood,
    NoEstimate,
)

MAX_COVARIANCE_CELLS = 50_000_000  # classes × features²: 400 MB for each set of matrices


class DiscriminantAnalysis(GenerativeClassifier):
    """Classify by Bayes' rule, with x | class k ~ N(μₖ, Σₖ).

    Parameters
    ----------
    covariance : {"full", "shared"}
        A covariance for each class (QDA), or one for all of them (LDA).
    inference : {"bayes", "mle"}
        "bayes" integrates μ and Σ out, so each class predicts with a Student t. It works with
        any number of rows. "mle" plugs in the estimates, and says why if there are none.

    Attributes
    ----------
    prior_ : NormalInverseWishart, or None for "mle"
        The prior of every class. Its mean is that of all rows, and its scale is diagonal: a
        multiple of each column's squared range, in the class where that is widest. The multiple,
        `kappa` and `df` are tuned by the evidence.
    posterior_ : dict from label to NormalInverseWishart, or None for "mle"
        The belief about (μₖ, Σₖ). If Σ is shared, so are `df` and `scale`.
    distributions_ : list of MultivariateT, or of MultivariateNormal for "mle"
        p(x | class), in the order of `classes_`.
    means_, covariances_ : arrays of shape ``(classes, d)`` and ``(classes, d, d)``
        The most probable pair μₖ, Σₖ of each class. For "mle", scatter is divided by n, not n − 1.
    varying_ : boolean array of shape ``(d,)``
        The columns that predictions use. One that never varied has no scale to judge a new value
        by, so it is marginalised out; `prior_` gives it a range of 1.
    class_prior_ : array of shape ``(classes,)``
        p(class): the share of rows, with one more row in each class for "bayes".

    Notes
    -----
    Data for which classes × features² passes 50 million are refused. Use `NaiveBayes` there.

    By default, given ten rows or more, each cell of a column with two values counts as spread
    evenly over a step's width. So a rare flag cannot give a class a variance of almost 0.

    Examples
    --------
    >>> from bml.estimators import DiscriminantAnalysis
    >>> X, y = [[0], [2], [4], [6]], ["low", "low", "high", "high"]
    >>> lda = DiscriminantAnalysis(covariance="shared", inference="mle").fit(X, y)
    >>> print(lda.classes_, lda.predict_proba([[2.5]]).round(3))
    ['high' 'low'] [[0.119 0.881]]
    >>> qda = DiscriminantAnalysis().fit(X, y)
    >>> qda.posterior_["low"] == qda.prior_.update(X[:2])
    True
    """

    def __init__(self, covariance: str = "full", inference: str = "bayes") -> None:
        self.covariance = covariance
        self.inference = inference

    def _likelihood(self, table: Table, classes: Classes, old: Any) -> "Normals":
        if self.covariance not in ("full", "shared"):
            raise ValueError(f"covariance must be 'full' or 'shared', but got {self.covariance!r}")
        d, count = len(table.names), len(classes.labels)
        if count * d**2 > MAX_COVARIANCE_CELLS:
            raise ValueError(
                f"X has {d:,} features, too many for {count:,} full "
                f"covariances: classes × features² may be {MAX_COVARIANCE_CELLS:,} at most. "
                "Use NaiveBayes, which needs only their diagonals"
            )
        return Normals(shared=self.covariance == "shared")


@dataclass(frozen=True)
class Normals(Likelihood):
    """x | class k ~ N(μₖ, Σₖ), with a normal-inverse-Wishart prior."""

    shared: bool

    def summarize(self, table: Table, weights: Array) -> ClassSummary:
        X = dense(table.complete())
        return ClassSummary.of(VectorMoments.of(X, None if np.all(weights == 1) else weights), X)

    def summarize_plain(self, X: Array, rows: Any) -> ClassSummary | None:
        moments, ends = gather(X, rows, VectorMoments, outer_rows)
        return moments and ClassSummary.of(moments, np.vstack(ends))

    def estimate(self, summaries: list[ClassSummary], classes: Classes) -> "Ellipses":
        moments, ranges = [each.moments for each in summaries], column_ranges(summaries)
        if not (self.shared or classes.mle):
            moments = blur_flags(summaries)
        # The classes of a group have one covariance between them.
        groups = [moments] if self.shared else [[each] for each in moments]
        if classes.mle:
            normals = self.maximum_likelihood(groups, classes)
            linear = _linear_scores(normals) if self.shared else None
            return Ellipses(None, None, normals, ranges > 0, linear)
        prior = tuned_prior(groups, ranges)
        beliefs = [each for group in groups for each in _posteriors(prior, group)]
        posterior = dict(zip(classes.labels, beliefs, strict=True))
        return Ellipses(prior, posterior, [each.predictive() for each in beliefs], ranges > 0)

    def maximum_likelihood(self, groups: list[list[VectorMoments]], classes: Classes) -> list[Any]:
        if not classes.counts.all():
            empty = classes.labels[classes.counts.argmin()]
            raise NoEstimate(f"class {empty} has no rows to estimate from; use inference='bayes'")
        normals = []
        for label, group in zip(classes.labels, groups, strict=False):
            n = sum(each.n for each in group)
            cov = np.sum([each.scatter for each in group], axis=0) / n
            if why := _why_singular(cov, n, np.array([each.mean for each in group])):
                whose = "the classes" if self.shared else f"class {label}"
                raise NoEstimate(
                    f"the covariance of {whose} has no maximum likelihood estimate: {why}; "
                    "use inference='bayes'"
                )
            normals += [MultivariateNormal(each.mean, cov) for each in group]
        return normals

    def block_rows(self, table: Table) -> int:
        return max(super().block_rows(table), 8 * len(table.names))  # merging costs d²


@dataclass(frozen=True)
class Ellipses(Densities):
    """A multivariate t for each class or, with no posterior, a normal."""

    prior_: NormalInverseWishart | None
    posterior_: dict[Any, NormalInverseWishart] | None
    distributions_: list[Any]
    varying_: Any
    linear: tuple[Array, Array] | None = None

    def log_density(self, table: Table, relative: bool) -> Array:
        X, d = dense(table.complete()), self.varying_.sum()
        if not d:
            return np.zeros((len(X), len(self.distributions_)))
        if relative and self.linear:
            slopes, intercepts = self.linear
            return (slopes @ X.T + intercepts).T
        X = X if self.varying_.all() else X[:, self.varying_]
        distances = squared_distances(X, self.means_[:, self.varying_], self.whiteners)
        log_volume = np.log(self.whiteners.diagonal(0, 1, 2)).sum(axis=1)  # −½ log |Σ|
        if not self.posterior_:
            return log_volume - (d * np.log(2 * np.pi) + distances) / 2
        df = np.array([t.df for t in self.distributions_])
        constant = gammaln(d / 2) - betaln(df / 2, d / 2) - d / 2 * np.log(df * np.pi)
        return constant + log_volume - (df + d) / 2 * np.log1p(distances / df)

    @cached_property
    def whiteners(self) -> Array:
        """L⁻¹ for each class, where L Lᵀ is its matrix over the varying columns."""
        matrices = np.array([p.shape if self.posterior_ else p.cov for p in self.distributions_])
        factors = np.linalg.cholesky(matrices[:, self.varying_][:, :, self.varying_])
        return np.array([lapack.dtrtri(L, lower=1)[0] for L in factors], order="C")

    @cached_property
    def means_(self) -> Array:
        return np.array([p.loc if self.posterior_ else p.mean for p in self.distributions_])

    @cached_property
    def covariances_(self) -> Array:
        if self.posterior_:
            return np.array([belief.mode()[1] for belief in self.posterior_.values()])
        return np.array([normal.cov for normal in self.distributions_])


def _posteriors(
    prior: NormalInverseWishart, group: Sequence[VectorMoments]
) -> list[NormalInverseWishart]:
    """Update classes that share Σ: each learns its own μ, and every one of them teaches Σ."""
    if len(group) == 1:
        return [prior.absorb(group[0]) if group[0].n else prior]
    df, scale, beliefs = prior.df, prior.scale, []
    for moments in group:
        beliefs.append(NormalInverseWishart(prior.mean, prior.kappa, df, scale).update(moments))
        df, scale = beliefs[-1].df, beliefs[-1].scale
    return [NormalInverseWishart(each.mean, each.kappa, df, scale) for each in beliefs]


def _why_singular(cov: Array, n: float, means: Array) -> str:
    """Say why a covariance has no inverse, or return nothing if it has one."""
    d, spread = len(cov), np.sqrt(np.diag(cov).clip(0))
    varying = varies(spread, np.abs(means).max(axis=0))
    if varying.all() and np.linalg.eigvalsh(cov / np.outer(spread, spread))[0] > 1e-13 * d:
        return ""
    if n < d + len(means):
        return f"{d} feature(s) need {d + len(means)} rows, but it rests on {n:g} sample(s)"
    if not varying.all():
        return f"column {varying.argmin()} is constant there"
    return "some columns are collinear there"


def _linear_scores(normals: list[MultivariateNormal]) -> tuple[Array, Array] | None:
    """Return slopes and intercepts for normals that share Σ, whose xᵀΣ⁻¹x is the same for all.

    Expanded squares cancel, so return None for classes that are far from zero or from each other.
    """
    means = np.array([each.mean for each in normals])
    middle = means.mean(axis=0)
    slopes = cho_solve(cho_factor(normals[0].cov), (means - middle).T).T
    if (np.abs(slopes) @ np.abs(means).max(axis=0)).max() > 1e6:  # the error is 1e-16 of this
        return None
    return slopes, -np.sum(slopes * (means + middle) / 2, axis=1, keepdims=True)

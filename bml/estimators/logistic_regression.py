"""Logistic regression, whose probabilities are averaged over the posterior of its weights."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import linalg, stats
from scipy.special import log_softmax, logsumexp
from sklearn.utils.validation import check_is_fitted

from bml._checks import Array, positive
from bml.conjugate.summaries import Moments
from bml.distributions.normal import MultivariateNormal
from bml.estimators._base import Classifier, Fit, coefficient_table, column_units, varies
from bml.estimators._speed import design_blocks, more_levels
from bml.estimators._tables import read_labels
from bml.estimators.logistic_posterior import Model, Normal, laplace, variational
from bml.estimators.logistic_skew import Skewed

MAX_WEIGHTS = 3000
MAX_CLASSES = 100
INTERCEPT_SCALE = 10.0
FLAG_SCALE = 2.5


class BayesianLogisticRegression(Classifier):
    """Logistic regression whose probabilities allow for doubt about the weights.

    Each class has a score, intercept + xᵀw, and the probabilities are the softmax of the scores.
    With two classes the first score is 0. `predict_proba` averages over the posterior.

    The prior is set in each column's own units, and a constant column is ignored. The log odds of
    any two classes are N(0, 10²) at the average row. They change by N(0, prior_scale²) for each
    standard deviation of a feature or, if it has only two values, by N(0, (2.5 prior_scale)²)
    from one to the other.

    `sample_weight` holds counts: a weight of 2 is the row seen twice. The posterior has a full
    covariance, so more than 3,000 weights are refused, and by default more than 100 classes.

    Parameters
    ----------
    prior_scale : float, default 1.0
        The default gives 95% to one standard deviation of one feature changing the odds less
        than sevenfold. Data soon overrule it, yet it keeps the weights finite when the classes
        are separable.
    inference : {"bayes", "laplace"}
        "bayes" fits a normal to the posterior by variational inference. Where classes are nearly
        separable the posterior is skewed, so it refines the normal by expectation propagation, and
        predictions allow for the skew. "laplace" takes the normal with the posterior's mode and
        its curvature there. That is quicker, but timid when the classes are nearly separable.

    Attributes
    ----------
    classes_ : array of shape (K,)
    coef_, intercept_ : arrays of shape (K, d) and (K,), or (1, d) and (1,) for two classes
        The mean of `posterior_`, in the units of the data. For "laplace" it is the mode.
    posterior_ : MultivariateNormal
        The normal belief about ``np.c_[intercept_, coef_].ravel()``.
    log_evidence_ : float
        The variational lower bound on log p(y | X), or Laplace's approximation to it.

    Examples
    --------
    >>> from bml.estimators import BayesianLogisticRegression
    >>> model = BayesianLogisticRegression().fit([[1], [2], [3], [4]], ["no", "no", "yes", "yes"])
    >>> print(model.predict([[4]]), model.predict_proba([[4]]).round(2))
    ['yes'] [[0.27 0.73]]
    """

    def __init__(self, prior_scale: float = 1.0, inference: str = "bayes") -> None:
        self.prior_scale = prior_scale
        self.inference = inference

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from `X`, ``(n, d)``, and the labels `y`, ``(n,)``."""
        prior_scale = positive("prior_scale", self.prior_scale, ())
        if self.inference not in ("bayes", "laplace"):
            raise ValueError(f"inference must be 'bayes' or 'laplace', but got {self.inference!r}")
        table, y, counts, weightless = self._read_batch(X, y, read_labels, sample_weight, True)
        classes = np.union1d(y, weightless)
        self._require_size(classes, len(table.names))
        X, K = table.complete(), len(classes)

        columns = Moments.of(X, counts, X.shape[1:])
        first, second, third = more_levels(np.full((3, X.shape[1]), np.nan), X.__getitem__, len(y))
        gap = np.abs(second - first)
        flags = np.isnan(third) & varies(gap / 2, first)
        spread = np.where(flags, gap / FLAG_SCALE, np.sqrt(columns.scatter / columns.n))
        units = np.r_[1 / INTERCEPT_SCALE, column_units(columns.mean, spread) / prior_scale]
        used = np.r_[True, varies(spread, columns.mean)]
        # Only differences between scores matter. These give every difference a variance of 1.
        contrasts = np.array([[0.0], [1]]) if K == 2 else linalg.helmert(K).T / np.sqrt(2)
        model = Model(X, classes.searchsorted(y), counts, columns.mean, units, contrasts)

        try:
            (normal, log_evidence), skewed = laplace(model), None
            if self.inference == "bayes":
                normal, log_evidence = variational(model, normal)
                if skewed := Skewed.of(model, normal, used):
                    normal = skewed.normal
        except np.linalg.LinAlgError:
            raise ValueError(
                "the posterior is too flat to fit: use a smaller prior_scale"
            ) from None
        self._fit = LogisticFit(
            table.names, classes, log_evidence, model.origin, units, used, contrasts, normal, skewed
        )
        return self

    def _require_size(self, classes: NDArray[Any], d: int) -> None:
        if (K := len(classes)) < 2:
            raise ValueError(f"y must hold two classes or more, but has one class, {classes[0]}")
        if (weights := (1 if K == 2 else K) * (d + 1)) > MAX_WEIGHTS:
            raise ValueError(
                f"{d:,} features and {K:,} classes need {weights:,} weights, "
                f"and a full covariance is limited to {MAX_WEIGHTS:,}: try NaiveBayes"
            )
        if self.inference == "bayes" and K > MAX_CLASSES:
            raise ValueError(
                f"y has {K:,} classes, and the limit is {MAX_CLASSES}: "
                "try inference='laplace' or DiscriminantAnalysis"
            )

    def predict_log_proba(self, X: ArrayLike) -> Array:
        """Return the log of `predict_proba`, which is finite however far a row is from the data."""
        X, fit = self._read_new(X).complete(), self._fit
        K = len(fit.classes_)
        result = np.empty((X.shape[0], K))
        for block, x in design_blocks(X, fit.origin, width=K * K * len(fit.units) // 8 + 1):
            z, unsure = x / fit.units, np.full(len(x), False)
            for rows, scores in fit.normal.scores(z, points=256 if K == 2 else 2048):
                log_p = log_softmax(fit.contrasts @ scores, axis=1)
                result[block][rows] = logsumexp(log_p, axis=2) - np.log(log_p.shape[2])
                if fit.skewed:  # it matters only where the points disagree
                    unsure[rows] = np.exp(log_p).std(axis=2).max(axis=1) > 0.03
            if unsure.any():
                result[block][unsure] = np.log(fit.skewed.probabilities(z[unsure]).clip(1e-300))
        return result

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return class probabilities, ``(n, K)``, averaged over the posterior.

        The average is taken over a fixed set of points, so it is repeatable.
        """
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: ArrayLike) -> Any:
        """Return the most probable class of each row, according to `predict_proba`."""
        best = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[best]

    def table(self, mass: float = 0.95) -> Any:
        """Return a pandas DataFrame with a row for "intercept" and for each column.

        It gives each weight's `mean` and `sd` under the fitted normal, and an interval, `low` to
        `high`, that holds `mass`. With two classes these are log odds of the second. With more,
        each class has its own rows, which compare its score with the average of all the scores.
        A constant column's row is NaN.

        Examples
        --------
        >>> from bml import datasets
        >>> birds = datasets.penguins().query("species == 'Chinstrap'")
        >>> model = BayesianLogisticRegression().fit(birds[["bill_depth"]], birds.sex == "male")
        >>> model.table(mass=0.9).round(1)
                    mean   sd   low  high
        intercept  -37.9  7.4 -50.1 -25.7
        bill_depth   2.1  0.4   1.4   2.7
        """
        check_is_fitted(self)
        fit = self._fit
        mean = fit.weights(fit.normal.mean)
        sd = np.linalg.norm(fit.weights(fit.normal.factor), axis=2)
        classes = fit.classes_ if len(mean) > 1 else None
        belief = stats.norm(mean.ravel(), sd.ravel())
        return coefficient_table(belief, mass, fit.terms, fit.used, classes)


@dataclass(frozen=True)
class LogisticFit(Fit):
    classes_: NDArray[Any]
    log_evidence_: float
    origin: Array
    units: Array
    used: Any  # which terms are not constant columns
    contrasts: Array
    normal: Normal
    skewed: Skewed | None

    @property
    def to_data_units(self) -> Array:
        matrix = np.diag(1 / self.units)
        matrix[0, 1:] = -self.origin / self.units[1:]
        return matrix

    def weights(self, W: Array) -> Array:
        """Take standardised weights, ``(m, 1 + d, ...)``, to each class's in the data's units."""
        scores = np.tensordot(self.contrasts[1:] if len(W) == 1 else self.contrasts, W, 1)
        return np.tensordot(self.to_data_units, scores, axes=(1, 1)).swapaxes(0, 1)

    @property
    def intercept_(self) -> Array:
        return self.weights(self.normal.mean)[:, 0]

    @property
    def coef_(self) -> Array:
        return self.weights(self.normal.mean)[:, 1:]

    @property
    def posterior_(self) -> MultivariateNormal:
        mean, K = self.weights(self.normal.mean).ravel(), len(self.classes_)
        factor = self.weights(self.normal.factor).reshape(len(mean), -1)
        if K > 2:  # a shift of all the scores changes nothing, so it keeps its prior
            factor = np.c_[factor, np.tile(self.to_data_units, (K, 1)) / np.sqrt(2 * K)]
        noise = MultivariateNormal(np.zeros(len(mean)), np.eye(len(mean)))
        return noise.transform(factor, noise_cov=0, b=mean)

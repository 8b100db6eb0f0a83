"""Naive Bayes: given the class, features are independent, so their log likelihoods add."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import Tags

from bml._checks import Array, positive
from bml.conjugate.summaries import Moments
from bml.estimators._columns import Columns, Sums
from bml.estimators._speed import count_equal, gather
from bml.estimators._tables import Table
from bml.estimators.features import KINDS
from bml.estimators.generative import Classes, Densities, GenerativeClassifier, Likelihood


class NaiveBayes(GenerativeClassifier):
    """Classify rows of measurements, yes/no answers, categories and word counts, in any mix.

    A missing cell (NaN, None, ``pandas.NA``, null or masked) is left out of its row. So is a
    category that training never saw, unless the column's dtype declared it.

    Parameters
    ----------
    features : {"auto", "gaussian", "bernoulli", "categorical", "multinomial"} or mapping
        The kind of every column, or a mapping from a column's name (its position, in an array)
        to its kind. Bernoulli cells must be 0 or 1. "auto" also serves the columns that a mapping
        omits. It makes booleans Bernoulli, text categorical, and a sparse matrix of word counts
        or tf-idf multinomial. Other numbers are Gaussian, but a column of two values is Bernoulli,
        and one of up to eight is categorical if most rows share a value. In those two, a new
        number counts as the nearest known one. An amount with more values, but mostly 0, has two
        kinds: Bernoulli for being other than 0, and Gaussian for its size when it is. Another
        value, such as 0 after scaling, takes the place of 0 if it fills much of the first batch.
    inference : {"bayes", "mle"}
        Predict from the posterior, or from the maximum likelihood estimate. A Gaussian feature's
        posterior predictive is a Student t, and its prior is set from the data, in their units.
    alpha : float
        The positive prior count of each class, and of each value of a discrete feature.

    Attributes
    ----------
    classes_, class_count_, class_prior_ : arrays of shape (classes,)
        The sorted labels, their weighted counts, and the chances that prediction gives them.
    class_posterior_ : DirichletMultinomial
        The belief about those chances.
    posterior_ : dict
        ``posterior_[label][kind]`` is one NormalInverseGamma, BetaBinomial or DirichletMultinomial
        over all the Gaussian, Bernoulli or multinomial columns. For "categorical" it maps each
        column to a DirichletMultinomial. It is the same under either `inference`.
    columns_ : dict
        For each kind, the names of its columns, in the order that `posterior_` uses.
    categories_ : dict
        For each categorical column, its categories, in the order that `posterior_` uses.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from bml.estimators import NaiveBayes
    >>> mail = pd.DataFrame({"prize": [1, 1, 0, 0], "lunch": [0, None, 1, 0]})
    >>> model = NaiveBayes(features="bernoulli").fit(mail, ["spam", "spam", "ham", "ham"])
    >>> print(model.predict_proba(mail[:2]).round(2))
    [[0.2  0.8 ]
     [0.25 0.75]]
    >>> spam, ham = (model.posterior_[label]["bernoulli"] for label in ("spam", "ham"))
    >>> spam
    BetaBinomial(a=[3, 1], b=[1, 2])
    >>> model.columns_["bernoulli"][np.argmax(spam.belief.mean() / ham.belief.mean())]
    'prize'
    """

    def __init__(
        self,
        features: str | Mapping[Any, str] = "auto",
        inference: str = "bayes",
        alpha: float = 1.0,
    ) -> None:
        self.features = features
        self.inference = inference
        self.alpha = alpha

    def _likelihood(self, table: Table, classes: Classes, old: Any) -> "Independent":
        columns = old.columns if old else Columns.of(table, self.features)
        return Independent(columns.after(table, self.features))

    def _prior_count(self) -> float:
        return float(positive("alpha", self.alpha, ()))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.categorical = self.features == "categorical"
        tags.input_tags.positive_only = self.features == "multinomial"
        tags.classifier_tags.poor_score = self.features == "multinomial"  # on Gaussian blobs
        return tags


@dataclass(frozen=True)
class Independent(Likelihood):
    """p(x | class) = Π p(xⱼ | class). The factors are in `features.py`."""

    columns: Columns

    def summarize(self, table: Table, weights: Array) -> Sums:
        sums = Sums({k: KINDS[k].summarize(x, weights) for k, x in self.columns.split(table)})
        return Sums(sums | self.columns.count(table, weights))

    def summarize_plain(self, X: Array, rows: Any) -> Sums | None:
        columns, at = self.columns, self.columns.undecided
        if columns.at.keys() != {"gaussian"} or np.isnan(columns.levels[-1]).any():
            return None
        look = partial(count_equal, row=columns.usual) if len(at) else lambda _: columns.usual
        moments, seen = gather(X, rows, Moments, look)
        levels, usual = np.zeros(columns.levels.shape), np.sum(seen, axis=0)[at]
        return moments and Sums(gaussian=moments, levels=levels, usual=usual)

    def estimate(self, summaries: list[Sums], classes: Classes) -> "Product":
        columns, sums = self.columns.settle(summaries)
        factors = {
            kind: KINDS[kind].estimate([s[kind] for s in sums], names, classes, columns.declared)
            for kind, names in columns.names_by_kind.items()
        }
        return Product(columns, factors, classes.labels)

    def block_rows(self, table: Table) -> int:
        if sparse.issparse(table.cells) and self.columns.at.keys() <= {"bernoulli", "multinomial"}:
            rows = 16_384 if "bernoulli" in self.columns.at else 131_072  # X stays sparse
            return max(rows, len(table.names) // 4)  # summaries are wide
        rows = 2 * super().block_rows(table)  # a row costs so little that a block's upkeep shows
        return max(rows, 1024 if isinstance(table.cells, list) else 32)


@dataclass(frozen=True)
class Product(Densities):
    columns: Columns
    factors: dict[str, Any]
    labels: list[Any]

    def log_density(self, table: Table, relative: bool) -> Array:
        return reduce(
            np.add, (self.factors[k].log_density(x) for k, x in self.columns.split(table))
        )

    @cached_property
    def posterior_(self) -> dict[Any, dict[str, Any]]:
        return {
            label: {kind: factor.posteriors[c] for kind, factor in self.factors.items()}
            for c, label in enumerate(self.labels)
        }

    @property
    def columns_(self) -> dict[str, list[Any]]:
        return self.columns.names_by_kind

    @property
    def categories_(self) -> dict[Any, list[Any]]:
        codes = self.factors["categorical"].codes if "categorical" in self.factors else {}
        return {name: list(values) for name, values in codes.items()}

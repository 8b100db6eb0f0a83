"""What generative classifiers share: p(class | x) ∝ p(class) p(x | class).

A classifier has one hook, which returns a `Likelihood`. That summarises the rows of each class,
and turns the summaries into `Densities`. Batches, weights and labels are handled here.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special
from sklearn.utils.multiclass import unique_labels

from bml._blocks import BLOCK_CELLS, row_blocks
from bml._checks import Array
from bml.conjugate import DirichletMultinomial
from bml.estimators._base import Classifier, Fit, NoRows
from bml.estimators._speed import argmax_rows, rows_by_class
from bml.estimators._tables import Table, read_labels


class NoEstimate(ValueError):
    """The rows seen so far have no maximum likelihood estimate, though more rows might."""


@dataclass(frozen=True)
class Classes:
    labels: list[Any]
    counts: Array  # of rows; a declared class may have none
    alpha: float  # the prior count of a class, or of a discrete value
    mle: bool


class Densities(ABC):
    """p(x | class). Its attributes that end in an underscore are the estimator's."""

    @abstractmethod
    def log_density(self, table: Table, relative: bool) -> Array:
        """Return log p(x | class), ``(n, classes)``. If `relative`, it may omit a shared term."""


class Likelihood(ABC):
    @abstractmethod
    def summarize(self, table: Table, weights: Array) -> Any:
        """Summarise some rows of one class, or none, as something that adds with ``+``."""

    @abstractmethod
    def estimate(self, summaries: list[Any], classes: Classes) -> Densities:
        """Update the prior by each class's summary, or raise NoEstimate."""

    def summarize_rows(self, table: Table, weights: Array, rows: NDArray[np.intp]) -> Any:
        """Return ``summarize(table[rows], weights[rows])``, without copying all the rows."""
        X, step = table.cells, self.block_rows(table)
        plain = isinstance(X, np.ndarray) and X.dtype == float and X.flags.c_contiguous
        unweighted = len(rows) and np.all(weights[rows] == 1)
        if plain and unweighted and (summary := self.summarize_plain(X, rows)):
            return summary
        blocks = np.split(rows, range(step, len(rows), step))
        return reduce(add, (self.summarize(table[block], weights[block]) for block in blocks))

    def summarize_plain(self, X: Array, rows: Any) -> Any:
        """Summarise unweighted rows of floats by a quicker way, or return None if there is none."""
        return None

    def block_rows(self, table: Table) -> int:
        """Say how many rows to take at a time."""
        return max(BLOCK_CELLS // len(table.names), 32)


@dataclass(frozen=True)
class GenerativeFit(Fit):
    classes_: NDArray[Any]
    classes: Classes
    likelihood: Likelihood
    summaries: list[Any]
    densities: Densities | str  # or why there are none yet

    @property
    def parts(self) -> list[Any]:
        return [self, self.densities]

    @property
    def class_count_(self) -> Array:
        return self.classes.counts.copy()

    @property
    def class_posterior_(self) -> DirichletMultinomial:
        return DirichletMultinomial(self.classes.counts + self.classes.alpha)

    @property
    def class_prior_(self) -> Array:
        shares = self.classes.counts + (0 if self.classes.mle else self.classes.alpha)
        return shares / shares.sum()


class GenerativeClassifier(Classifier, ABC):
    """Keeps one summary for each class, and derives everything else from the summaries."""

    inference: str

    @abstractmethod
    def _likelihood(self, table: Table, classes: Classes, old: Any) -> Likelihood:
        """Return the model of these columns. `old` is that of the batches so far, or None."""

    def _prior_count(self) -> float:
        return 1.0

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn afresh from X, ``(n, d)``, and labels y, ``(n,)``. Weights are counts.

        A label whose rows all weigh 0 is still a class, as if declared to `partial_fit`.
        """
        fit = self._learn(X, y, None, sample_weight, old=None)
        if isinstance(fit.densities, str):
            raise NoEstimate(fit.densities)
        self._fit = fit
        return self

    def partial_fit(
        self,
        X: Any,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from more rows. New classes may come at any time, or be declared in `classes`.

        While "mle" has too few rows for an estimate, the estimates' attributes are absent.
        """
        with suppress(*[NoRows] if classes is None else []):
            self._fit = self._learn(X, y, classes, sample_weight, old=self._fit)
        return self

    def _learn(self, X: Any, y: Any, declared: Any, sample_weight: Any, old: Any) -> GenerativeFit:
        if self.inference not in ("bayes", "mle"):
            raise ValueError(f"inference must be 'bayes' or 'mle', but got {self.inference!r}")
        table, y, weights, weightless = self._read_batch(X, y, read_labels, sample_weight, not old)
        members, known = rows_by_class(y), old.classes_ if old else []
        declared = [] if declared is None else read_labels(declared, "classes")
        seen = np.array(list(members), y.dtype)
        labels = unique_labels(*filter(len, [known, seen, weightless, declared]))
        before = dict(zip(known, old.classes.counts, strict=True)) if old else {}
        counts = np.array([before.get(c, 0) + weights[members.get(c, [])].sum() for c in labels])
        classes = Classes(labels.tolist(), counts, self._prior_count(), self.inference == "mle")

        likelihood = self._likelihood(table, classes, old and old.likelihood)
        sums = dict(zip(known, old.summaries, strict=True)) if old else {}
        for label in labels:
            more = likelihood.summarize_rows(table, weights, members.get(label, np.arange(0)))
            sums[label] = sums[label] + more if label in sums else more
        summaries = [sums[label] for label in labels]
        try:
            densities: Densities | str = likelihood.estimate(summaries, classes)
        except NoEstimate as error:  # keep the rows, and object only if asked to predict
            densities = str(error)
        names = (old or table).names
        return GenerativeFit(names, labels, classes, likelihood, summaries, densities)

    def predict_joint_log_proba(self, X: Any) -> Array:
        """Return log p(class) + log p(x | class), of shape ``(n, classes)``."""
        return self._predict(X, lambda joint: joint, relative=False)

    def predict_log_proba(self, X: Any) -> Array:
        """Return log p(class | x), of shape ``(n, classes)``, in the order of `classes_`."""
        return self._predict(X, lambda joint: special.log_softmax(joint, axis=1))

    def predict_proba(self, X: Any) -> Array:
        """Return p(class | x), of shape ``(n, classes)``, in the order of `classes_`."""
        return self._predict(X, lambda joint: special.softmax(joint, axis=1))

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the most probable label of each row."""
        return self._predict(X, lambda joint: self._fit.classes_[argmax_rows(joint)])

    def _predict(self, X: Any, finish: Callable[[Array], Any], relative: bool = True) -> Any:
        table, fit = self._read_new(X), self._fit
        if isinstance(fit.densities, str):
            raise NoEstimate(fit.densities)
        with np.errstate(divide="ignore"):
            log_prior = np.log(fit.class_prior_)
        like, step = finish(log_prior[None]), fit.likelihood.block_rows(table)
        step = min(step, max(8 * BLOCK_CELLS // len(log_prior), 32))  # there may be many classes
        result = np.empty((len(table), *like.shape[1:]), like.dtype)
        for start in range(0, len(table), step):
            likelihood = fit.densities.log_density(table[start : start + step], relative)
            for rows in row_blocks(len(likelihood), 4 * len(log_prior)):
                joint = np.add(log_prior, likelihood[rows], order="F")  # quickest to reduce
                if relative and not np.isfinite(joint.min()):
                    self._require_possible(joint, start + rows.start)
                result[start : start + step][rows] = finish(joint)
        return result

    def _require_possible(self, joint: Array, first_row: int) -> None:
        impossible = first_row + np.flatnonzero(~np.isfinite(joint.max(axis=1)))
        if len(impossible):
            why = "it is too far from the training data for floating point"
            if self._fit.classes.mle:
                why = "maximum likelihood rules out what it never saw; use inference='bayes'"
            raise ValueError(f"row {impossible[0]} of X has probability zero in every class: {why}")

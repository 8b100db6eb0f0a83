"""Sufficient statistics. Adding two summaries gives the summary of both batches."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bml._blocks import add_rows, centred_sums, pieces, subtract_row, weighted_blocks
from bml._checks import Array, Real, finite, non_negative, require
from bml._labels import Labelled, line_up, line_up_cases, square_in_order


class Summary(Labelled, ABC):
    """All that a model needs to know about `n` cases. Summaries work with ``+`` and `sum`.

    Examples
    --------
    >>> import bml
    >>> coin = bml.BetaBinomial(1, 1)
    >>> sum(coin.summarize(flips) for flips in ([1, 1, 0], [1]))
    Counts(n=4, counts=[1, 3])
    """

    n: Real

    @abstractmethod
    def merge(self, other: Self) -> Self:
        """Return the summary of both batches. Use ``+`` instead, which checks `other`."""

    def __add__(self, other: Self) -> Self:
        self._require_like(other)
        labels = self._shared_labels(other)
        return copy(self.merge(other))._labelled(labels) if labels else self.merge(other)

    def __radd__(self, other: Any) -> Self:
        return self if other == 0 else NotImplemented  # sum() starts from 0

    @classmethod
    def _unchecked(cls, *values: Real) -> Self:
        """Build from fields that were worked out here, and so need no checks."""
        self = object.__new__(cls)
        self._set(**dict(zip(cls.__dataclass_fields__, values, strict=True)))
        return self

    def _require_like(self, other: Any) -> None:
        if not isinstance(other, Summary) or other._layout() != self._layout():
            got = other._layout() if isinstance(other, Summary) else type(other).__name__
            raise ValueError(f"expected a summary like {self._layout()}, but got {got}")

    def _layout(self) -> str:
        shapes = {k: v.shape for k, v in self._fields().items() if isinstance(v, np.ndarray)}
        return f"{type(self).__name__}{shapes or ''}"


class Counts(Summary):
    """`counts[k]` is the number of times that outcome k came up, so the MLE is ``counts / n``.

    Examples
    --------
    >>> import bml
    >>> bml.DirichletMultinomial([1, 1, 1]).summarize([2, 0, 2])
    Counts(n=3, counts=[1, 0, 2])
    """

    counts: Array

    def __post_init__(self) -> None:
        labels, (counts,) = line_up(self.labels, counts=self.counts)
        counts, n = non_negative("counts", counts), non_negative("n", self.n)
        totals = counts.sum(axis=0)
        if n.shape != totals.shape or not np.allclose(n, totals, rtol=1e-6, atol=0):
            raise ValueError(f"n must be the sum of counts, {totals}, but got {n}")
        self._labelled(labels)._set(n=n, counts=counts)

    def merge(self, other: Self) -> Self:
        return self._replace(n=self.n + other.n, counts=self.counts + other.counts)


class Moments(Summary):
    """The `mean` of `n` numbers, and their `scatter`, Σ (x − mean)². Arrays are separate series.

    The MLE of a variance is ``scatter / n``. The scatter is kept centred because raw sums of
    squares cancel: for data near 1e9 they give negative variances.

    Examples
    --------
    >>> import bml
    >>> bml.Moments.of([1, 2]) + bml.Moments.of([6])
    Moments(n=3, mean=3, scatter=14)
    """

    mean: Real
    scatter: Real

    def __post_init__(self) -> None:
        labels, values = line_up(self.labels, n=self.n, mean=self.mean, scatter=self.scatter)
        self._labelled(labels)._set_broadcast(
            n=non_negative("n", values[0]),
            mean=finite("mean", values[1]),
            scatter=non_negative("scatter", values[2]),
        )

    @classmethod
    @np.errstate(invalid="ignore", over="ignore")
    def of(
        cls, data: ArrayLike, weights: ArrayLike | None = None, shape: tuple[int, ...] = ()
    ) -> Self:
        """Summarise `data` of shape ``(n, *shape)``. `weights` has that shape too, or ``(n,)``."""
        labels, (data, weights) = line_up_cases(None, data=data, weights=weights)
        vectors = issubclass(cls, VectorMoments)
        shape = (shape or np.shape(data)[-1:]) if vectors else shape
        zero, total = np.zeros(shape), None
        for x, w in weighted_blocks(data, weights, shape, vectors):
            if weights is None and x.ndim == 2 and x.size:  # the same as below, but quicker
                part = moments_of_pieces(cls, pieces(x, 8 * x.shape[1] if vectors else 8))
            else:  # measured from the heaviest case, every number is small and nothing cancels
                n = w.sum() if vectors else w.sum(axis=0) + zero
                origin = np.take_along_axis(x, w.argmax(axis=0, keepdims=True), axis=0)[0]
                offsets = subtract_row(x, origin)
                weighted = offsets if weights is None else w * offsets
                shift = _ratio(add_rows(weighted), n)
                scatter = cls._sum_of_products(weighted, offsets) - n * cls._square(shift)
                part = cls._unchecked(n, origin + shift, scatter)
            total = total.merge(part) if total else part
            if not np.isfinite(total.scatter).all():  # any NaN ends up here, so look only now
                size = np.abs(finite("data", x)).max()
                raise ValueError(f"data holds a value of size {size:g}, too large to square")
        total = total or cls._unchecked(0.0 if vectors else zero, zero, cls._square(zero))
        return total._labelled(labels)

    def merge(self, other: Self) -> Self:
        n, gap = self.n + other.n, other.mean - self.mean
        between = self.n * _ratio(other.n, n) * self._square(gap)
        mean = weighted_mean(self.mean, self.n, other.mean, other.n)
        return self._unchecked(n, mean, self.scatter + other.scatter + between)

    def scatter_about(self, centre: ArrayLike) -> Real:
        """Return the scatter measured from `centre` instead of the mean."""
        return self.scatter + self.n * self._square(self.mean - np.asarray(centre))

    @classmethod
    def _square(cls, gap: Real) -> Real:
        one_case = np.expand_dims(gap, 0)
        return cls._sum_of_products(one_case, one_case)

    @staticmethod
    def _sum_of_products(a: Array, b: Array) -> Real:
        return np.einsum("i...,i...->...", a, b)


class VectorMoments(Moments):
    """The `mean`, ``(d,)``, of `n` vectors, and their `scatter`, Σ (x − mean)(x − mean)ᵀ.

    `of` takes data of shape ``(n, d)``, and one weight for each vector.

    Examples
    --------
    >>> import bml
    >>> bml.VectorMoments.of([[0, 0], [2, 4]])
    VectorMoments(n=2, mean=[1, 2], scatter=[[2, 4], [4, 8]])
    """

    def __post_init__(self) -> None:
        labels, (mean,) = line_up(self.labels, mean=self.mean)
        mean, scatter = finite("mean", mean), square_in_order("scatter", self.scatter, labels)
        scatter = finite("scatter", scatter, mean.shape + mean.shape[-1:])
        squares = non_negative("the diagonal of scatter", np.diagonal(scatter, 0, -2, -1))
        spread = np.sqrt(np.where(squares > 0, squares, 1))
        correlation = scatter / spread[..., None] / spread[..., None, :]
        require("scatter", scatter, abs(correlation - correlation.mT) < 1e-6, "symmetric")
        if np.any(np.linalg.eigvalsh(correlation) < -1e-6):
            raise ValueError("scatter must be a sum of squares, but has a negative axis")
        self._labelled(labels)._set(n=non_negative("n", self.n), mean=mean, scatter=scatter)

    @staticmethod
    def _sum_of_products(a: Array, b: Array) -> Real:
        products = a.T @ b
        return (products + products.T) / 2  # symmetric already, but for rounding


def moments_of_pieces(kind: type[Moments], parts: Iterator[Array]) -> Any:
    """Return ``kind.of(X)`` from the `pieces` of a matrix X, without checking its values."""
    n, mean, scatter = centred_sums(parts, vectors := issubclass(kind, VectorMoments))
    return kind._unchecked(float(n) if vectors else np.full(len(mean), n), mean, scatter)


def weighted_mean(x: Real, x_weight: Real, y: Real, y_weight: Real) -> Real:
    """Step from the heavier of the two, so that a far and nearly weightless one costs no digits."""
    step = _ratio(np.minimum(x_weight, y_weight), x_weight + y_weight) * (y - x)
    return np.where(y_weight > x_weight, y - step, x + step)


def _ratio(part: Real, n: Real) -> Real:
    return part / np.where(n > 0, n, 1)  # an empty batch moves nothing

"""The four kinds of feature in naive Bayes.

Each kind summarises the rows of one class, estimates itself from the summaries of all classes,
and then gives log p(x | class) for its columns. A missing cell, NaN, adds nothing to either.
Arrays of parameters have a row for each class and a column for each feature.
"""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from bml._checks import Array, require
from bml.conjugate import BetaBinomial, DirichletMultinomial, NormalInverseGamma
from bml.conjugate.summaries import Moments
from bml.estimators._base import varies
from bml.estimators._speed import (
    checked_product,
    dense,
    log_independent,
    log_table,
    log_total,
    split_missing,
    stored,
)
from bml.estimators._tables import types_of
from bml.estimators.generative import Classes, NoEstimate


@dataclass(frozen=True)
class Gaussian:
    """x ~ N(μ, σ²), with a normal-inverse-gamma prior. The predictive is a Student t."""

    posteriors: list[NormalInverseGamma]
    used: Any  # a constant column tells nothing
    centre: Array
    scale: Array
    df: Array | None  # None for a normal

    @staticmethod
    def summarize(x: Any, weights: Array) -> Moments:
        x = dense(x)
        if np.all(weights == 1):
            with suppress(ValueError):  # it is quicker to try than to look for missing cells
                return Moments.of(x, None, x.shape[1:])
        x, missing = split_missing(x)
        return Moments.of(
            x, weights if missing is None else weights[:, None] * ~missing, x.shape[1:]
        )

    @classmethod
    def estimate(cls, summaries: list[Moments], names: Any, classes: Classes, _: Any) -> Self:
        n, mean, scatter = np.stack([(s.n, s.mean, s.scatter) for s in summaries], axis=1)

        # The prior is in each column's own units. It expects σ² near the variance within classes,
        # with the weight of two rows, and lets μ range as widely as the class means do.
        means = Moments.of(mean, n > 0, mean.shape[1:])
        between = means.scatter / np.maximum(means.n, 1)
        within = scatter.sum(axis=0) / np.where(means.n > 0, n.sum(axis=0), 1)
        within, between = (v * varies(np.sqrt(v), means.mean) for v in (within, between))
        b = np.where(within > 0, within, np.where(between > 0, between, 1))
        prior = NormalInverseGamma(means.mean, kappa=b / (b + between), a=1, b=b)
        posteriors = [prior.update(summary) for summary in summaries]

        if classes.mle:
            spread = np.sqrt(ratio(scatter.clip(0), n, names, classes))
            refuse(~varies(spread, mean), names, classes, "never varies, so its variance is zero")
            return cls(posteriors, np.full(len(names), True), mean, spread, None)
        used = within + between > 0
        mean, kappa, a, b = np.stack([(p.mean, p.kappa, p.a, p.b) for p in posteriors], 1)[
            ..., used
        ]
        return cls(posteriors, used, mean, np.sqrt(b / a * (1 + 1 / kappa)), df=2 * a)

    def log_density(self, x: Any) -> Array:
        x = dense(x)
        if not self.used.all():
            split_missing(x)  # refuses infinity
            x = x[:, self.used]
        return log_independent(x, self.centre, self.scale, self.df)


@dataclass(frozen=True)
class Bernoulli:
    """x is 1 with chance θ, with a beta prior. The predictive plugs in the posterior mean."""

    posteriors: list[BetaBinomial]
    if_zero: Array  # log(1 − θ), as a log_table
    gain: Array  # log θ − log(1 − θ), likewise

    @staticmethod
    def flips(x: Any) -> tuple[Any, Any]:
        x, missing = split_missing(x)
        cells, what = stored(x), "0 or 1 (for words, use CountVectorizer(binary=True))"
        require("a Bernoulli feature in X", cells, (cells == 0) | (cells == 1), what)
        return x, missing

    @staticmethod
    def summarize(x: Any, weights: Array) -> Array:
        """Count each column's zeros and ones."""
        x, missing = Bernoulli.flips(x)
        ones = weights @ x
        zeros = weights.sum() - ones - (0 if missing is None else weights @ missing)
        zeros[zeros < 1e-12 * weights.sum()] = 0  # what is left is rounding error
        return np.array([zeros, ones])

    @classmethod
    def estimate(cls, summaries: list[Array], names: Any, classes: Classes, _: Any) -> Self:
        alpha = classes.alpha
        posteriors = [BetaBinomial(alpha + ones, alpha + zeros) for zeros, ones in summaries]
        counts = np.stack(summaries, axis=1) + (0 if classes.mle else alpha)
        if_zero, if_one = log_table(ratio(counts, counts.sum(axis=0), names, classes).mT)
        return cls(posteriors, if_zero, if_one - if_zero)

    def log_density(self, x: Any) -> Array:
        # Σ x log θ + (1 − x) log(1 − θ), arranged so that the zeros of x cost no time.
        x, missing = self.flips(x)
        sums = x @ self.gain + np.ones(len(self.if_zero)) @ self.if_zero
        if missing is not None:
            sums -= missing @ self.if_zero
        return log_total(sums, len(self.posteriors))


@dataclass(frozen=True)
class Multinomial:
    """The columns count words, drawn with chances θ, which have one Dirichlet prior.

    Each word is scored by the posterior mean of θ, which is the predictive of a single word.
    """

    posteriors: list[DirichletMultinomial]
    log_chances: Array  # log θ, as a log_table

    @staticmethod
    def counts(x: Any) -> Any:
        x = split_missing(x)[0]
        if (least := stored(x).min(initial=0)) < 0:
            raise ValueError(f"Negative values in data: X must hold counts, but got {least:.15g}")
        return x

    @staticmethod
    def summarize(x: Any, weights: Array) -> Array:
        return weights @ Multinomial.counts(x)

    @classmethod
    def estimate(cls, summaries: list[Array], names: Any, classes: Classes, _: Any) -> Self:
        posteriors = [DirichletMultinomial(classes.alpha + counts) for counts in summaries]
        counts = np.array(summaries if classes.mle else [p.alpha for p in posteriors])
        chances = ratio(counts, counts.sum(axis=1, keepdims=True), names, classes)
        return cls(posteriors, log_table(chances.T))

    def log_density(self, x: Any) -> Array:
        sums = checked_product(x, self.log_chances, self.counts)  # Σ x log θ
        return log_total(sums, len(self.posteriors))


@dataclass(frozen=True)
class Categorical:
    """Each column takes one of its own categories, whose chances have a Dirichlet prior."""

    posteriors: list[dict[Any, DirichletMultinomial]]
    codes: dict[Any, dict[Any, int]]  # column → category → its row of that column's table
    tables: list[Array]  # log θ, and a last row of log 1 for a missing cell

    @staticmethod
    def summarize(x: dict[Any, list[Any]], weights: Array) -> Counter[tuple[Any, Any]]:
        tally: Counter[tuple[Any, Any]] = Counter()
        for name, column in x.items():
            for value, weight in zip(column, weights.tolist(), strict=True):
                if value == value:  # not NaN
                    tally[name, value] += weight
        return tally

    @classmethod
    def estimate(cls, summaries: list[Any], names: Any, classes: Classes, declared: Any) -> Self:
        values = {name: list(declared.get(name, [])) for name in names}
        for name, value in sorted(set().union(*summaries), key=_numbers_then_text):
            values[name].append(value)
        codes = {name: {v: k for k, v in enumerate(dict.fromkeys(values[name]))} for name in names}
        posteriors: list[dict[Any, DirichletMultinomial]] = [{} for _ in summaries]
        tables = []
        for name in names:
            counts = np.array([[tally[name, v] for v in codes[name]] for tally in summaries], float)
            if codes[name]:
                for posterior, row in zip(posteriors, counts, strict=True):
                    posterior[name] = DirichletMultinomial(classes.alpha + row)
                counts += 0 if classes.mle else classes.alpha
                counts = ratio(counts, counts.sum(axis=1, keepdims=True), [name], classes)
            with np.errstate(divide="ignore"):
                tables.append(np.log(np.vstack([counts.T, np.ones(len(summaries))])))
        return cls(posteriors, codes, tables)

    def log_density(self, x: dict[Any, list[Any]]) -> Array:
        total: Any = 0
        for (name, codes), table in zip(self.codes.items(), self.tables, strict=True):
            require_same_types(name, set(x[name]) - codes.keys(), types_of(codes))
            total = total + table[[codes.get(value, -1) for value in x[name]]]
        return total


def require_same_types(name: Any, values: Any, known: set[str]) -> None:
    """Refuse 10 for "10", which would otherwise pass for a category never seen."""
    alike = {"numbers", "booleans"} if known & {"numbers", "booleans"} else set()
    if known and (others := types_of(values) - known - alike):
        raise ValueError(
            f"column {name!r} of X holds {min(others)}, but its fitted categories are "
            f"{min(known)}: convert it to the type that it had then"
        )


def ratio(part: Array, n: Array, names: Any, classes: Classes) -> Array:
    """Return the estimate part / n, or say why there is none."""
    refuse(n == 0, names, classes, "has nothing to count")
    if n.all():
        return part / n
    return np.where(n > 0, part, 1) / np.where(n > 0, n, 1)  # a class with no rows never wins


def refuse(faults: Any, names: Any, classes: Classes, why: str) -> None:
    for c, j in np.argwhere(faults & (classes.counts > 0)[:, None])[:1]:
        raise NoEstimate(
            f"maximum likelihood fails for class {classes.labels[c]!r}, of "
            f"{classes.counts[c]:g} sample(s): column {names[j]!r} {why}. Use inference='bayes'"
        )


def _numbers_then_text(pair: tuple[Any, Any]) -> tuple[bool, Any]:
    return (False, pair[1]) if isinstance(pair[1], Real) else (True, str(pair[1]))


KINDS: dict[str, Any] = {
    "gaussian": Gaussian,
    "bernoulli": Bernoulli,
    "categorical": Categorical,
    "multinomial": Multinomial,
}

"""Which kind of feature each column of naive Bayes is."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bml._checks import Array
from bml.conjugate.summaries import Moments
from bml.estimators._base import FEWEST_ROWS, varies
from bml.estimators._speed import count_equal, dense, more_levels, split_missing
from bml.estimators._tables import Table, types_of
from bml.estimators.features import KINDS, require_same_types

MOST_LEVELS = 8  # a column of numbers with more values than this is always Gaussian


class Sums(dict[str, Any]):
    """One class's summaries, which add kind by kind."""

    def __add__(self, other: "Sums") -> "Sums":
        return Sums({kind: summary + other[kind] for kind, summary in self.items()})


@dataclass(frozen=True)
class Columns:
    """The kinds that the first batch implies, and what all batches show of the columns' values.

    A normal fits a column that hardly ever leaves one value so badly that it drowns the others.
    Only all the rows can show which those are. So `undecided` columns are summarised as Gaussian
    and also counted, and `settle` picks a kind from the sums, however the rows were split.
    An amount that mostly has its `usual` value gets two kinds: Bernoulli for whether it differs,
    and Gaussian if it does.
    """

    names: Sequence[Any]
    features: Any  # as the user gave it
    at: dict[str, NDArray[np.intp]]  # kind → positions
    undecided: NDArray[np.intp]
    levels: Array  # (MOST_LEVELS + 1, undecided): their values, padded with NaN
    usual: Array  # (columns,): the value that fills much of the first batch, or else 0
    declared: dict[Any, list[Any]] = field(default_factory=dict)  # categories that dtypes list
    types: dict[Any, set[str]] = field(default_factory=dict)  # of each categorical column's values
    amounts: Any = ()  # the positions that have two kinds

    @classmethod
    def of(cls, table: Table, features: Any) -> Self:
        kinds = named_kinds(table.names, features)
        auto = np.flatnonzero(kinds == "auto")
        if len(auto) and sparse.issparse(table.cells) and holds_words(table.numbers(auto)):
            kinds[auto] = "multinomial"
        else:
            kinds[auto] = [guess_kind(table, j) for j in auto.tolist()]
        undecided = auto[kinds[auto] == "gaussian"]
        levels = np.full((MOST_LEVELS + 1, len(undecided)), np.nan)
        usual, some = np.zeros(len(kinds)), np.arange(0, len(table), len(table) // 256 + 1)
        if len(undecided):
            usual[undecided] = usual_values(dense(table[some].numbers(undecided)))
        return cls(table.names, copy(features), positions(kinds), undecided, levels, usual)

    def after(self, table: Table, features: Any) -> Self:
        """Take note of the values in a batch."""
        if features != self.features:
            raise ValueError("features has changed since the last batch: call fit instead")
        declared, types = dict(self.declared), dict(self.types)
        for j in self.at.get("categorical", []):
            name, values = self.names[j], table.objects([j])[0]
            blank = types.get(name) == set() and named_kinds(self.names, features)[j] == "auto"
            if blank and types_of(values) and guess_kind(table, j) == "gaussian":
                raise ValueError(f"column {name!r} of X was blank at first: name its kind")
            require_same_types(name, values, types.get(name, set()))
            types[name] = types.get(name, set()) | types_of(values)
            declared[name] = [*dict.fromkeys(declared.get(name, []) + table.declared.get(j, []))]
        levels = more_levels(self.levels, lambda r: table[r].numbers(self.undecided), len(table))
        return replace(self, levels=levels, declared=declared, types=types)

    @cached_property
    def names_by_kind(self) -> dict[str, list[Any]]:
        names = np.fromiter(self.names, object, len(self.names))
        return {kind: names[at].tolist() for kind, at in self.at.items()}

    @cached_property
    def _rounded(self) -> dict[str, tuple[NDArray[np.intp], Array]]:
        """For each kind, the columns whose numbers are rounded to known levels, and the levels."""
        few = np.isnan(self.levels[-1])
        masks = {
            k: np.isin(self.undecided, at) & few & (k != "gaussian") for k, at in self.at.items()
        }
        return {kind: (self.undecided[mask], self.levels[:, mask]) for kind, mask in masks.items()}

    def split(self, table: Table) -> Iterator[tuple[str, Any]]:
        """Yield each kind with its columns."""
        for kind, at in self.at.items():
            columns, levels = self._rounded[kind]
            if kind == "categorical":
                x: Any = {self.names[j]: table.objects([j])[0] for j in np.setdiff1d(at, columns)}
                for j, values in zip(columns, levels.T, strict=True):
                    cells = dense(table.numbers([j]))
                    codes = nearest(cells, values[:, None])[:, 0]
                    x[self.names[j]] = values[np.nan_to_num(codes, nan=-1).astype(int)].tolist()
            elif len(columns):
                x, places = dense(table.numbers(at)).copy(), at.searchsorted(columns)
                x[:, places] = nearest(x[:, places], levels[:2])
            else:
                x = table.numbers(at)
            if len(self.amounts) and kind in ("gaussian", "bernoulli"):
                x, places = dense(x).copy(), at.searchsorted(self.amounts)
                cells, usual = x[:, places], self.usual[self.amounts]
                sizes = np.where(cells == usual, np.nan, cells)
                x[:, places] = sizes if kind == "gaussian" else np.sign(np.abs(cells - usual))
            yield kind, x

    def count(self, table: Table, weights: Array) -> Sums:
        """Count the undecided columns' usual values, and each value of those that have few."""
        counts, few = np.zeros(self.levels.shape), np.isnan(self.levels[-1])
        x = dense(table.numbers(self.undecided)) if len(few) else np.empty((len(table), 0))
        cells, levels = x[:, few], self.levels[:, few]
        for k in np.flatnonzero(~np.isnan(levels).all(axis=1)):
            counts[k, few] = weights @ (cells == levels[k])
        return Sums(levels=counts, usual=count_equal(x, self.usual[self.undecided], weights))

    def settle(self, summaries: list[Sums]) -> tuple[Self, list[Sums]]:
        """Give the undecided columns their kinds. Return those, and the summaries to match."""
        if not len(self.undecided):
            return self, summaries
        seen, usual = (np.sum([s[key] for s in summaries], axis=0) for key in ("levels", "usual"))
        size, low = np.sum(~np.isnan(self.levels), axis=0), np.fmin.reduce(self.levels)
        rows, high = seen.sum(axis=0), np.fmax.reduce(self.levels)
        few = (size <= MOST_LEVELS) & (rows >= FEWEST_ROWS) & varies((high - low) / 2, low)
        two = (size == 2) & (few | (low == 0) & (high == 1))
        lumpy = few & ~two & (2 * seen.max(axis=0) > rows)
        places = self.at["gaussian"].searchsorted(self.undecided)
        filled = sum(s["gaussian"].n[places] for s in summaries)
        spiked = (size > MOST_LEVELS) & (2 * usual > filled)
        if not (two | lumpy | spiked).any():
            return self, summaries

        kinds = np.empty(len(self.names), "U11")
        for kind, places in self.at.items():
            kinds[places] = kind
        kinds[self.undecided[two]], kinds[self.undecided[lumpy]] = "bernoulli", "categorical"
        at, amounts = positions(kinds), self.undecided[spiked]
        if len(flags := np.union1d(amounts, np.flatnonzero(kinds == "bernoulli"))):
            at["bernoulli"] = flags
        settled = replace(self, at=at, levels=np.sort(self.levels, axis=0), amounts=amounts)
        return settled, [self._recount(sums, at, two, lumpy, spiked) for sums in summaries]

    def _recount(self, sums: Sums, at: dict[str, Any], two: Any, lumpy: Any, spiked: Any) -> Sums:
        """Return what one class's summary would be, had the kinds `at` been known all along."""
        gaussian, seen = self.at["gaussian"], sums["levels"]
        usual, flips = np.zeros(len(self.names)), np.zeros((2, len(self.names)))
        usual[self.undecided[spiked]] = sums["usual"][spiked]
        m = without(sums["gaussian"], usual[gaussian], self.usual[gaussian])
        kept = np.isin(gaussian, at.get("gaussian", []))
        flips[:, gaussian] = usual[gaussian], m.n
        flips[:, self.at.get("bernoulli", [])] = sums.get("bernoulli", 0)
        rising = self.levels[:2, two].argsort(axis=0)
        flips[:, self.undecided[two]] = np.take_along_axis(seen[:2, two], rising, axis=0)
        tally: Any = Counter(sums.get("categorical"))
        for k, j in np.argwhere((seen > 0) & lumpy):
            tally[self.names[self.undecided[j]], self.levels[k, j].item()] = seen[k, j]
        moments = Moments(m.n[kept], m.mean[kept], m.scatter[kept])
        flips = flips[:, at.get("bernoulli", [])]
        return Sums(sums, gaussian=moments, bernoulli=flips, categorical=tally)


def usual_values(x: Array) -> Array:
    """Return each column's middle value if it fills a third of the cells, or else 0."""
    filled = np.sum(~np.isnan(x), axis=0)
    middle = np.take_along_axis(np.sort(x, axis=0), filled[None] // 2, axis=0)[0]
    return np.where(3 * np.sum(x == middle, axis=0) > np.maximum(filled, FEWEST_ROWS), middle, 0)


def without(moments: Moments, counts: Array, values: Array) -> Moments:
    """Undo the merging of so many copies of a value into each column's moments."""
    n = (moments.n - counts) * (counts < (1 - 1e-12) * moments.n)
    growth, gap = moments.n / np.where(n > 0, n, np.inf), moments.mean - values
    scatter = moments.scatter - counts * growth * gap**2
    real = (n > 0) & (scatter > 1e-14 * moments.scatter)  # less is rounding error
    return Moments(n, np.where(counts > 0, values + gap * growth, moments.mean), scatter * real)


def positions(kinds: NDArray[np.str_]) -> dict[str, NDArray[np.intp]]:
    return {kind: at for kind in KINDS if len(at := np.flatnonzero(kinds == kind))}


def nearest(x: Array, levels: Array) -> Array:
    """Return the position of each cell's nearest value in its column of sorted `levels`, or NaN."""
    split_missing(x)  # refuses infinity
    return np.where(
        np.isnan(x), np.nan, sum(x > middle for middle in (levels[1:] + levels[:-1]) / 2)
    )


def named_kinds(names: Sequence[Any], features: Any) -> NDArray[np.str_]:
    for kind in features.values() if isinstance(features, Mapping) else [features]:
        if not isinstance(kind, str) or kind not in ("auto", *KINDS):
            raise ValueError(
                f"features must be one of {['auto', *KINDS]}, or map columns to those, "
                f"but got {kind!r}"
            )
    if not isinstance(features, Mapping):
        return np.full(len(names), features, "U11")
    if unknown := features.keys() - set(names):
        raise ValueError(f"features names {unknown.pop()!r}, which is not a column of X")
    return np.array([features.get(name, "auto") for name in names], "U11")


def guess_kind(table: Table, j: int) -> str:
    name, holds = table.names[j], table.types[j]
    if holds == "dates":
        raise ValueError(f"column {name!r} of X holds dates or durations: convert it to days, say")
    if holds == "mixed" and {"text", "numbers"} <= types_of(table.column(j)):
        raise ValueError(f"column {name!r} of X mixes text and numbers: name its kind, or clean it")
    kinds = {"booleans": "bernoulli", "numbers": "gaussian", "mixed": "gaussian"}
    return kinds.get(holds, "categorical")


def holds_words(X: Any) -> bool:
    """Tell a sparse matrix of word counts or tf-idf from measurements beside one-hot columns."""
    X = split_missing(X)[0]
    (n, d), cells = X.shape, X.data.astype(float)
    filled = np.bincount(X.indices[cells != 0], minlength=d) / n
    flag = np.bincount(X.indices[(cells != 0) & (cells != 1)], minlength=d) == 0
    full, thin = np.sum(~flag & (filled > 0.9)), np.sum(~flag & (filled < 0.5))
    if cells.min(initial=0) >= 0:
        if np.all(cells == cells.round()):  # a repeated word is seldom in every text
            return not (n >= 2 * FEWEST_ROWS and flag.any() and full >= max(thin, 1))
        for power in (1, 2):  # tf-idf gives every row a length of 1
            lengths = X.power(power) @ np.ones(d)
            if np.allclose(lengths[lengths > 0], 1, atol=1e-4):
                return True
    if thin > max(full, 20):
        raise ValueError(
            "X is sparse, but holds neither plain word counts nor a table of measurements. "
            "Say features='multinomial' for weighted words, or map each column to its kind"
        )
    return False

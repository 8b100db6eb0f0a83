"""Read long arrays in blocks of rows that fit the processor's cache. No statistics happen here."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bml._checks import Array, cases, floats, non_negative

BLOCK_CELLS = 262_144  # two megabytes of floats


def row_blocks(rows: int, width: int, at_least: int = 32) -> Iterator[slice]:
    """Cut `rows` rows, of `width` working numbers each, into blocks."""
    step = max(BLOCK_CELLS // max(width, 1), at_least)
    return (slice(start, start + step) for start in range(0, rows, step))


def buffer_rows(rows: int, width: int, at_least: int) -> int:
    """Say how tall a reused buffer may be: an eighth of a block, so that it stays in cache."""
    return max(min(max(BLOCK_CELLS // 8 // width, at_least), rows), 1)


def weighted_blocks(
    data: ArrayLike,
    weights: ArrayLike | None,
    shape: tuple[int, ...],
    vectors: bool = False,
    name: str = "data",
) -> Iterator[tuple[Array, Array]]:
    """Yield blocks of cases, each with weights that broadcast against it. NaN passes unread.

    Separate series may each have their own weights, but `vectors` have one weight a case.
    """
    x = cases(name, data, shape)
    n, width = x.shape[0], math.prod(shape)
    w = np.array(1.0) if weights is None else non_negative("weights", weights)
    w = w if w.ndim else np.broadcast_to(w, n)
    if w.shape == (n,):
        w = w.reshape(n, *[1] * len(shape))
    elif vectors or w.shape != x.shape:
        raise ValueError(f"weights must have shape ({n},), one per case, but has shape {w.shape}")
    # Merging costs d² for vectors, so their blocks must be tall enough to pay for it.
    for rows in row_blocks(n, width, at_least=8 * width if vectors else 32):
        yield floats(name, x[rows]), np.ascontiguousarray(w[rows])


def pieces(X: Array, at_least: int, rows: Any = None) -> Iterator[Array]:
    """Cut X, or else ``X[rows]``, into pieces that stay in cache."""
    n = len(X if rows is None else rows)
    step = buffer_rows(n, X.shape[1], at_least)
    for start in range(0, n, step):
        yield X[start : start + step] if rows is None else X.take(rows[start : start + step], 0)


def centred_sums(parts: Iterator[Array], products: bool) -> tuple[int, Array, Array]:
    """Return the length and mean of X, and with Z = X − mean, ZᵀZ or else its diagonal.

    X comes as its `pieces`.
    """
    step, d = (first := next(parts)).shape
    middle = np.sort(first[:3], axis=0)[min(step, 3) // 2]  # an outlier would cost digits
    origin, offsets, ones = np.tile(middle, (step, 1)), np.empty((step, d)), np.ones(step)
    n, total, squares = 0, np.zeros(d), np.zeros((d, d) if products else d)
    for x in chain([first], parts):
        n += (k := len(x))
        z = np.subtract(x, origin[:k], out=offsets[:k])
        total += ones[:k] @ z
        squares += z.T @ z if products else ones[:k] @ np.square(z, out=z)
    excess = np.outer(total, total) if products else total**2
    return n, middle + total / n, squares - excess / n


def subtract_row(x: Array, row: Array) -> Array:
    """Return ``x - row``, without the broadcasting that is slow on short rows."""
    copies = row[None].repeat(len(x), axis=0)
    return np.subtract(x, copies, out=copies)


def add_rows(x: Array) -> Array:
    """Return ``x.sum(axis=0)``, by a product, which is quicker on short rows."""
    return np.tensordot(np.ones(len(x)), x, 1)

"""Speed work. Each function's docstring gives the plain formula, and a test holds it to that."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import betaln

from bml._blocks import buffer_rows, pieces, row_blocks
from bml._checks import Array, require
from bml.conjugate.summaries import VectorMoments, moments_of_pieces


def dense(x: Any) -> Array:
    return np.asarray(x.toarray() if sparse.issparse(x) else x, dtype=float)


def stored(x: Any) -> Any:
    """Return the cells of x, leaving out the zeros that a sparse matrix does not store."""
    return x.data if sparse.issparse(x) else x


def take_rows(X: Any, rows: Any) -> Any:
    """Return ``X[rows]``."""
    if sparse.issparse(X) and isinstance(rows, slice):  # share the cells, which slicing would copy
        starts = X.indptr[rows.start : rows.stop + 1]
        view, cells = sparse.csr_array((len(starts) - 1, X.shape[1])), slice(starts[0], starts[-1])
        view.data, view.indices, view.indptr = X.data[cells], X.indices[cells], starts - starts[0]
        return view
    by_rows = isinstance(X, np.ndarray) and X.flags.c_contiguous and not isinstance(rows, slice)
    return X.take(rows, axis=0) if by_rows else X[rows]


def rows_by_class(y: NDArray[Any]) -> dict[Any, NDArray[np.intp]]:
    """Return ``{label: np.flatnonzero(y == label) for label in np.unique(y)}``."""
    small = y.dtype.kind in "iu" and y.min(initial=0) >= 0 and y.max(initial=0) < 256
    labels = np.arange(256) if small else np.unique_counts(y).values  # quicker than unique's hash
    index = (y if small else np.searchsorted(labels, y)).astype(np.min_scalar_type(len(labels) - 1))
    order, ends = index.argsort(kind="stable"), np.bincount(index).cumsum()
    return {c: rows for c, rows in zip(labels, np.split(order, ends), strict=False) if len(rows)}


def argmax_rows(x: Array) -> NDArray[np.intp]:
    """Return ``x.argmax(axis=1)``, which NumPy would find one short row at a time."""
    countdown = np.arange(x.shape[1], 0, -1, dtype=np.min_scalar_type(x.shape[1]))
    return x.shape[1] - ((x == x.max(axis=1, keepdims=True)) * countdown).max(axis=1).astype(int)


def design(X: Any, origin: Array, intercept: bool = True) -> Array:
    """Return [1 | X − origin]."""
    block = np.ones((X.shape[0], intercept + X.shape[1]))
    np.subtract(dense(X), origin, out=block[:, int(intercept) :])
    return block


def design_rows(X: Any, width: int) -> Iterator[slice]:
    """Cut the rows into blocks that have room for a `design`, and `width` more numbers a row."""
    n, d = X.shape
    return row_blocks(n, 4 * d + width, at_least=16 if width else min(8 * d, 1024))


def design_blocks(
    X: Any, origin: Array, intercept: bool = True, width: int = 0
) -> Iterator[tuple[slice, Array]]:
    """Yield each of the `design_rows` with its `design`."""
    for rows in design_rows(X, width):
        yield rows, design(take_rows(X, rows), origin, intercept)


def outer_rows(X: Array) -> Array:
    """Return a few rows whose columns have the same least and greatest values as those of X."""
    if (cut := len(X) // 40 * 40) < 160:
        return X
    long = X[:cut].reshape(cut // 40, -1)  # NumPy is slow on short rows, so lay 40 end to end
    return np.vstack([long.min(axis=0).reshape(40, -1), long.max(axis=0).reshape(40, -1), X[cut:]])


@np.errstate(invalid="ignore", over="ignore")
def gather(X: Any, rows: Any, kind: Any, look: Callable[[Array], Any]) -> tuple[Any, list[Any]]:
    """Return ``kind.of(X[rows])``, and a list of what `look` sees in each piece of those rows.

    A piece is read only while it is in cache. The moments are None if they are not finite.
    """
    seen = []

    def watched(x: Array) -> Array:
        seen.append(look(x))
        return x

    parts = pieces(X, 24 * X.shape[1] if kind is VectorMoments else 8, rows)
    moments = moments_of_pieces(kind, map(watched, parts))
    return moments if np.isfinite(moments.scatter).all() else None, seen


def count_equal(x: Array, row: Array, weights: Array | None = None) -> Array:
    """Return ``weights @ (x == row)``. The weights are 1 unless given."""
    if not (equal := x == (row if row.any() else 0)).any():
        return np.zeros(len(row))
    return (np.ones(len(x)) if weights is None else weights) @ equal


def more_levels(known: Array, read: Callable[[slice], Any], n: int) -> Array:
    """Fill the NaNs that end each column of `known` with that column's other values in n rows."""
    known = known.copy()
    # Most columns show enough values in their first few rows.
    for rows in [slice(0, 4 * len(known)), *row_blocks(n, known.shape[1])]:
        if not len(unfilled := np.flatnonzero(np.isnan(known[-1]))):
            break
        x = dense(read(rows))[:, unfilled]
        for level in known:
            least = np.fmin.reduce(x, initial=np.nan)
            level[unfilled] = np.where(np.isnan(level[unfilled]), least, level[unfilled])
            if np.isnan(level[unfilled]).all():
                break
            x[x == level[unfilled]] = np.nan
    return known


def split_missing(x: Any) -> tuple[Any, Any]:
    """Return x with 0 for NaN, and a matrix that marks the NaNs, or None. Sparse stays sparse."""
    cells = stored(x)
    if cells.dtype.kind != "f" or np.isfinite(cells).all():
        return x, None
    require("X", cells, ~np.isinf(cells), "finite or missing")
    parts = np.nan_to_num(cells), np.isnan(cells)
    if sparse.issparse(x):
        return tuple(sparse.csr_array((part, x.indices, x.indptr), x.shape) for part in parts)
    return parts


@np.errstate(over="ignore")
def log_independent(x: Array, centre: Array, scale: Array, df: Array | None) -> Array:
    """Return ``nansum(t.logpdf(x[:, None], df, centre, scale), axis=2)``, or a normal's if no df.

    x has shape ``(n, d)``, the others ``(classes, d)``, and the result ``(n, classes)``.
    """
    # With z = (x − centre) / width, it is a constant less z², or less (df + 1)/2 · log(1 + z²).
    width = scale * np.sqrt(2 if df is None else df)
    constant = -np.log(width) - (np.log(np.pi) / 2 if df is None else betaln(df / 2, 1 / 2))
    x = np.ascontiguousarray(x.T)
    missing = split_missing(x)[1]
    gaps: Any = [] if missing is None else np.flatnonzero(missing)
    z, total = np.empty_like(x), np.empty((len(centre), x.shape[1]))

    def squares(c: int) -> Array:
        np.subtract(x, centre[c, :, None], out=z)
        np.multiply(z, 1 / width[c, :, None], out=z)
        z.ravel()[gaps] = 0
        return np.square(z, out=z)

    for c in range(len(centre)):
        if df is None:
            total[c] = squares(c).sum(axis=0)
            continue
        # Logs are slow, so take one of the product where that is accurate and fits a float.
        if len(x) and df[c].min() == df[c].max() < 2e6:
            total[c] = (df[c, 0] + 1) / 2 * np.log(np.add(squares(c), 1, out=z).prod(axis=0))
            if np.isfinite(total[c].max()):
                continue
        total[c] = (df[c] + 1) / 2 @ np.log1p(squares(c), out=z)
    return ((constant.sum(1, keepdims=True) if missing is None else constant @ ~missing) - total).T


def squared_distances(X: Array, centres: Array, whiteners: Array) -> Array:
    """Return |W (x − centre)|², ``(n, classes)``, for each class's lower triangle W."""
    (K, d), middle = centres.shape, centres.mean(axis=0)
    shifts = whiteners @ (middle - centres)[:, :, None]
    if K > 1 and (np.abs(whiteners) @ np.abs(middle - centres)[:, :, None]).max() > 1e4:
        # One middle would cost too many digits, so give each class its own.
        return np.hstack([squared_distances(X, centres[[k]], whiteners[[k]]) for k in range(K)])
    # One product serves every class. Taking W in bands of rows skips most of its zeros.
    maps, height = np.concatenate([shifts, whiteners], axis=2).swapaxes(0, 1), max(d // 8, 17)
    bands = [maps[j : j + height, :, : j + height + 1] for j in range(0, d, height)]
    bands = [band.reshape(-1, band.shape[2]) for band in bands]
    result, step = np.zeros((K, len(X))), buffer_rows(len(X), max(K * min(height, d), d), 256)
    for start in range(0, len(X), step):
        x = X[start : start + step].T
        z = np.ones((1 + d, x.shape[1]))
        np.subtract(x, middle[:, None], out=z[1:])
        for band in bands:
            white = (band @ z[: band.shape[1]]).reshape(-1, K, z.shape[1])
            result[:, start : start + step] += np.einsum("jkn,jkn->kn", white, white)
    return result.T


def checked_product(X: Any, logs: Array, check: Callable[[Any], Any]) -> Array:
    """Return ``check(X) @ logs``, where all that `check` does to integers is refuse negatives."""
    if sparse.issparse(X) and X.dtype == np.int64 and logs[:, 0].max() < -1e-3:
        # Read as unsigned, a negative count is over 9e18. That shows in the sums, saving a pass.
        unsigned = take_rows(X, slice(0, X.shape[0]))
        unsigned.data = unsigned.data.view(np.uint64)
        if (sums := unsigned @ logs)[:, 0].min(initial=0) > -1e15:
            return sums
    return check(X) @ logs


def log_table(chances: Array) -> Array:
    """Return the logs of `chances`, ``(..., classes)``, in a form that is safe to multiply by 0.

    log 0 would give NaN, so any zero chances are marked in a second set of columns instead.
    """
    zero = chances == 0
    logs = np.log(np.where(zero, 1, chances))
    return np.ascontiguousarray(np.concatenate([logs, zero], axis=-1) if zero.any() else logs)


def log_total(sums: Array, classes: int) -> Array:
    """Turn sums of rows of a `log_table` back into log probabilities, ``(n, classes)``."""
    if sums.shape[1] == classes:
        return sums
    return np.where(sums[:, classes:] > 0, -np.inf, sums[:, :classes])

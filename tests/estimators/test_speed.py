"""Each piece of speed work against the plain formula in its docstring."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

from bml.conjugate.summaries import Moments, VectorMoments
from bml.estimators import _speed
from bml.estimators.features import Multinomial

pytestmark = pytest.mark.parametrize("n", [1, 17, 9000])


def rows(n):
    return np.random.default_rng(n).normal(100, 3, (n, 5))


def test_rows_and_their_order(n):
    X, some = rows(n).round() % 3, slice(n // 3, n + 5)
    assert_array_equal(_speed.take_rows(sparse.csr_array(X), some).toarray(), X[some])
    assert_array_equal(_speed.argmax_rows(X), X.argmax(axis=1))
    for y in (X[:, 0], X[:, 0].astype(int) * 127 + 1, np.arange(n, dtype=np.uint64) % 257):
        members = _speed.rows_by_class(y)
        assert list(members) == list(np.unique(y))
        for label, at in members.items():
            assert_array_equal(at, np.flatnonzero(y == label))
    blocks = [block for _, block in _speed.design_blocks(sparse.csr_array(X), X[0])]
    assert_array_equal(np.vstack(blocks), np.c_[np.ones(n), X - X[0]])


def test_column_summaries(n):
    X, chosen = rows(2 * n).round() - 100, np.arange(n) * 2
    X[0] = 1e7
    Z = X[chosen] - X[chosen].mean(axis=0)
    moments, ends = _speed.gather(X, chosen, VectorMoments, _speed.outer_rows)
    assert_allclose(moments.scatter, Z.T @ Z, rtol=1e-13)
    for extreme in (np.min, np.max):
        assert_array_equal(extreme(np.vstack(ends), axis=0), extreme(X[chosen], axis=0))
    moments, equal = _speed.gather(
        X, chosen, Moments, lambda x: _speed.count_equal(x, X[2 % len(X)])
    )
    assert_allclose([moments.mean, moments.scatter], [X[chosen].mean(0), np.sum(Z**2, axis=0)])
    assert_array_equal(
        [moments.n, sum(equal)], [[n] * 5, np.sum(X[chosen] == X[2 % len(X)], axis=0)]
    )
    X[chosen[-1], 2] = np.nan
    assert _speed.gather(X, chosen, Moments, len)[0] is None


def test_levels(n):
    X = rows(n).round() % [1, 2, 3, 4, 4]
    X[-1, 0] = 7
    levels = _speed.more_levels(np.full((5, 5), np.nan), X.__getitem__, n)
    for found, column in zip(levels.T, X.T, strict=True):
        assert_array_equal(np.sort(found[~np.isnan(found)]), np.unique(column))


@pytest.mark.parametrize("df", [None, 3, 1e9, [3, 4, 5, 6, 7]])
def test_independent_densities(n, df):
    X, centre, scale = rows(n), rows(3), rows(3) / 50
    df = None if df is None else np.broadcast_to(df, centre.shape)
    each = stats.norm(centre, scale) if df is None else stats.t(df, centre, scale)
    for x in (X, np.where(X > 104, np.nan, X), X * 1e60):
        expected = np.nansum(each.logpdf(x[:, None]), axis=2)
        assert_allclose(_speed.log_independent(x, centre, scale, df), expected, rtol=1e-6)


@pytest.mark.parametrize("apart", [0, 1e12])
def test_squared_distances(n, apart):
    X, centres = rows(8 * n).reshape(n, 40), rows(16).reshape(2, 40) + [[0], [apart]]
    W = np.tril(rows(640).reshape(2, 40, 40) - 100)
    expected = np.sum(np.einsum("cij,ncj->nci", W, X[:, None] - centres) ** 2, axis=2)
    assert_allclose(_speed.squared_distances(X, centres, W), expected, rtol=1e-10)


def test_zero_chances_in_a_product(n):
    counts, chances = rows(n).round() % 2, np.array([[0.5, 0.2]] * 4 + [[0, 0.2]])
    total = _speed.log_total(counts @ _speed.log_table(chances), 2)
    assert_allclose(np.exp(total), np.prod(chances ** counts[:, :, None], axis=1))


@pytest.mark.parametrize("first", [-2, -2e-3, -1e-9, 0])
def test_a_checked_product_refuses_any_negative_count(n, first):
    counts, logs = rows(n).astype(np.int64) % 3, -rows(5) / 50
    logs[0, 0] = first
    for count in (7, 2**62):
        counts[-1, 0] = count
        sums = _speed.checked_product(sparse.csr_array(counts), logs, Multinomial.counts)
        assert_allclose(sums, counts @ logs)
    for count in (-1, -(2**63)):
        counts[-1, 0] = count
        with pytest.raises(ValueError, match="Negative"):
            _speed.checked_product(sparse.csr_array(counts), logs, Multinomial.counts)

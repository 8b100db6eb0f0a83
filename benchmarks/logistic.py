"""Compare logistic regression's probabilities with Hamiltonian Monte Carlo under the same prior.

Run `python -m benchmarks.logistic`. It predicts the fitted rows, and as many new ones. The exit
status is 1 if the default misses a row by 0.05, or the average row by 0.01.
"""

import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import log_softmax, softmax
from sklearn import datasets

from benchmarks.speed import heading, show, verdict
from bml.estimators import BayesianLogisticRegression


def cases() -> dict[str, tuple[Any, Any]]:
    rng = np.random.default_rng(0)
    flag = np.arange(620) < 20
    groups = rng.choice(12, 150, p=np.arange(1, 13) / 78)
    plane, wide = rng.normal(size=(40, 2)), rng.normal(size=(40, 60))
    digits, digit = datasets.load_digits(return_X_y=True)
    return {
        "Breast cancer": datasets.load_breast_cancer(return_X_y=True),
        "Wine": datasets.load_wine(return_X_y=True),
        "Iris": datasets.load_iris(return_X_y=True),
        "Four separable rows": (np.arange(4.0)[:, None], np.arange(4) // 2),
        "A separable plane": (plane, plane.sum(axis=1) > 0),
        "One event": (plane, np.arange(40) == plane[:, 0].argmax()),
        "A rare flag with no event": (flag[:, None] * 1.0, np.arange(620) >= 602),
        "One-hot groups": (np.eye(12)[groups], (groups + (rng.random(150) < 0.1)) % 3),
        "More columns than rows": (wide, wide[:, 0] > 0),
        "Ten digits": (digits[:80], digit[:80]),
    }


def trials() -> Iterator[tuple[str, Any, Any, Any]]:
    """Yield a name, the rows and labels to fit, and new rows."""
    for name, (X, y) in cases().items():
        yield name, X, y, np.random.default_rng(0).permuted(X, axis=0)  # unlike any that were seen
    digits, digit = datasets.load_digits(return_X_y=True)
    yield "Threes, with held-out images", digits[:400], digit[:400] == 3, digits[400:800]
    yield "Ten digits, with held-out images", digits[:400], digit[:400], digits[400:800]
    wide = np.random.default_rng(3).normal(size=(600, 300))
    yield "As many columns as rows, held out", wide[:300], wide[:300, :20].sum(1) > 0, wide[300:]


def sampled_probabilities(X: Any, y: Any, new: Any, moves: int = 200, chains: int = 64) -> Any:
    """Sample the model that the estimator's docstring states, and predict the rows `new`."""
    seen = np.unique(y)[:, None] == y
    values = np.array([len(np.unique(column)) for column in X.T])
    unit = np.where(values == 2, np.ptp(X, axis=0) / 2.5, X.std(axis=0))
    Z, Z_new = (
        np.c_[np.full(len(x), 10), (x - X.mean(axis=0))[:, values > 1] / unit[values > 1]] / 2**0.5
        for x in (X, new)
    )
    K, d = len(seen), Z.shape[1]

    def at(w: Any) -> tuple[Any, Any, Any]:
        log_p = log_softmax((w.reshape(-1, d) @ Z.T).reshape(len(w), K, -1), axis=1)
        p = np.exp(log_p)
        gradient = ((seen - p).reshape(-1, len(Z)) @ Z).reshape(w.shape) - w
        return np.sum(log_p * seen, axis=(1, 2)) - np.sum(w**2, axis=1) / 2, gradient, p

    rng, total, step = np.random.default_rng(1), np.zeros((K, len(new))), 0.2
    w = np.zeros((chains, K * d))
    height, gradient, p = at(w)
    for move in range(-40, moves):
        if move < 0 and move % 5 == 0:  # while warming up, take the mass from the curvature
            bend = np.einsum("cjn,jk->njk", p, np.eye(K)) - np.einsum("cjn,ckn->njk", p, p)
            curvature = np.einsum("njk,na,nb->jakb", bend / chains, Z, Z, optimize=True)
            root = np.linalg.inv(np.linalg.cholesky(curvature.reshape(K * d, -1) + np.eye(K * d)))
        speed, size = rng.normal(size=w.shape), step * rng.uniform(0.3, 1.5, (chains, 1))
        before, end, slope = height - np.sum(speed**2, axis=1) / 2, w, gradient
        for _ in range(8):
            speed = speed + size / 2 * slope @ root.T
            after, slope, q = at(end := end + size * speed @ root)
            speed = speed + size / 2 * slope @ root.T
        kept = np.log(rng.random(chains)) < after - np.sum(speed**2, axis=1) / 2 - before
        w[kept], height[kept] = end[kept], after[kept]
        gradient[kept], p[kept] = slope[kept], q[kept]
        if move < 0:
            step = min(step * np.exp(kept.mean() - 0.85), 0.3)
        else:
            total += softmax(w.reshape(chains, K, d) @ Z_new.T, axis=1).mean(axis=0)
    return total.T / moves


def main() -> int:
    heading("Data", "Size, classes", "Worst row", "Mean", "Fit", "Laplace: worst, mean", "Target")
    all_met = True
    for name, X, y, unseen in trials():
        new = np.r_[X, unseen]
        exact, start = sampled_probabilities(X, y, new), time.process_time()
        model = BayesianLogisticRegression().fit(X, y)
        seconds = time.process_time() - start
        laplace = BayesianLogisticRegression(inference="laplace").fit(X, y)
        ours, its = (np.abs(m.predict_proba(new) - exact).max(axis=1) for m in (model, laplace))
        all_met &= (met := ours.max() < 0.05 and ours.mean() < 0.01)
        size = f"{X.shape[0]} × {X.shape[1]}, {exact.shape[1]}"
        errors = f"{ours.max():.3f}", f"{ours.mean():.4f}"
        rival = f"{its.max():.3f}, {its.mean():.4f}"
        show(name, size, *errors, f"{seconds:.2f} s", rival, verdict(met))
    return int(not all_met)


if __name__ == "__main__":
    sys.exit(main())

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.special import expit, log_softmax, logsumexp, softmax
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator

import bml
from benchmarks.logistic import cases, sampled_probabilities
from bml.estimators import BayesianLogisticRegression


def data(classes, n=60, d=3):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d))
    y = np.argmax(X @ rng.normal(size=(d, classes)) + rng.gumbel(size=(n, classes)), axis=1)
    y[:classes] = range(classes)
    return 3 * X + 5, y


def fit(X, y, weights=None, **options):
    return BayesianLogisticRegression(**options).fit(X, y, weights)


def scores(draws, X):
    """Return each class's score under each draw of the weights: (draws, classes, rows)."""
    free = draws.reshape(len(draws), -1, X.shape[1] + 1) @ np.c_[np.ones(len(X)), X].T
    return np.concatenate([0 * free, free], axis=1) if free.shape[1] == 1 else free


def test_scikit_learn_accepts_it():
    check_estimator(BayesianLogisticRegression())
    assert not hasattr(BayesianLogisticRegression(), "partial_fit")


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("scale", [1, 5])
def test_the_mode_is_scikit_learns_penalised_fit(classes, scale):
    X, y = data(classes)
    design = np.c_[np.full(len(X), 10), scale * stats.zscore(X)]
    C = 1 if classes == 2 else 0.5
    rival = LogisticRegression(C=C, fit_intercept=False, solver="newton-cg", tol=1e-10)
    model = fit(X, y, prior_scale=scale, inference="laplace")
    expected = design @ rival.fit(design, y).coef_.T
    assert_allclose(X @ model.coef_.T + model.intercept_, expected, atol=1e-6)


def test_the_binary_precision_is_the_textbook_one():
    X, y = data(2)
    X = stats.zscore(X)
    posterior, design = fit(X, y, inference="laplace").posterior_, np.c_[np.ones(len(X)), X]
    p = expit(design @ posterior.mean)
    precision = design.T * p * (1 - p) @ design + np.diag([0.01, 1, 1, 1])
    assert_allclose(np.linalg.inv(posterior.cov), precision)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("inference", ["bayes", "laplace"])
def test_evidence_and_spread_match_importance_sampling(classes, inference):
    X, y = data(classes, n=300, d=1)
    X = stats.zscore(X)
    model = fit(X, y, inference=inference)
    proposal = stats.multivariate_t(model.posterior_.mean, model.posterior_.cov, df=8, seed=0)
    draws = proposal.rvs(8000)
    spread = [10, 1] if classes == 2 else np.tile([10, 1], classes) / np.sqrt(2)
    log_ratio = log_softmax(scores(draws, X), axis=1)[:, y, range(len(y))].sum(axis=1)
    log_ratio += stats.norm.logpdf(draws, scale=spread).sum(axis=1) - proposal.logpdf(draws)
    assert model.log_evidence_ == pytest.approx(logsumexp(log_ratio) - np.log(8000), abs=0.05)
    log_odds = np.diff(scores(draws, np.ones((1, 1))), axis=1)[:, 0, 0]
    fitted = np.diff(scores(model.posterior_.rvs(8000, 0), np.ones((1, 1))), axis=1)[:, 0, 0]
    exact_variance = np.cov(log_odds, aweights=softmax(log_ratio))
    assert fitted.var() == pytest.approx(exact_variance, rel=0.1)


@pytest.mark.parametrize("classes", [2, 3, 10])
def test_probabilities_match_monte_carlo_near_the_data_and_far_from_them(classes):
    X, y = data(classes, n=30)
    model, new = fit(X, y, inference="laplace"), np.r_[X[:5], 10 * X[:5] - 45]
    expected = softmax(scores(model.posterior_.rvs(50_000, 0), new), axis=1).mean(axis=0).T
    assert_allclose(model.predict_proba(new), expected, atol=0.012)
    assert_array_equal(model.predict_proba(new), model.predict_proba(new))
    assert_array_equal(model.predict(new), model.predict_proba(new).argmax(axis=1))


@pytest.mark.parametrize("scale", [1, 1000])
def test_separable_classes_give_finite_weights_and_moderated_probabilities(scale):
    X, y = np.array([[1.0], [2], [3], [4]]), ["no", "no", "yes", "yes"]
    model = fit(X, y, prior_scale=scale)
    plug_in = expit(X @ model.coef_[0] + model.intercept_)
    assert list(model.predict(X)) == y
    assert np.all(np.abs(model.predict_proba(X)[:, 1] - 0.5) < np.abs(plug_in - 0.5))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "change",
    [
        lambda X: X * [1e6, 1, 1e-9],
        lambda X: X + 1e9,
        lambda X: np.c_[X, np.full(len(X), 0.1), np.zeros(len(X))],
        lambda X: np.float32(X + 1e4),
        sparse.csr_matrix,
    ],
)
def test_units_offsets_constant_columns_and_formats_change_nothing(classes, change):
    X, y = data(classes)
    X = np.round(X * 64) / 64  # exact in float32
    model, plain = fit(change(X), y), fit(X, y)
    assert_allclose(model.predict_proba(change(X)), plain.predict_proba(X), atol=1e-6)
    assert model.log_evidence_ == pytest.approx(plain.log_evidence_)
    assert_array_equal(model.posterior_.mean, np.c_[model.intercept_, model.coef_].ravel())


def test_weights_are_repeated_rows():
    X, y = data(3)
    counts = np.arange(60) % 4
    model, repeated = fit(X, y, counts), fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(model.predict_proba(X), repeated.predict_proba(X))
    assert model.log_evidence_ == pytest.approx(repeated.log_evidence_)


def test_wide_collinear_data_with_one_row_a_class():
    X = np.tile(data(3, n=3, d=20)[0], 2)
    model = fit(X, list("abc"))
    assert list(model.predict(X)) == list("abc")
    assert_allclose(model.coef_[:, :20], model.coef_[:, 20:])


@pytest.mark.parametrize(
    ("X", "y", "scale", "message"),
    [
        (np.zeros((2, 100_000)), [0, 1], 1, "100,001 weights.*NaiveBayes"),
        (np.zeros((202, 1)), np.arange(202) // 2, 1, "101 classes, and the limit is 100"),
        ([[0], [1]], ["a", "a"], 1, "one class, a"),
        ([[0], [1]], [0, 1], 0, "prior_scale must be positive"),
        ([[0, 0], [1, 1], [2, 2], [3, 3]], [0, 1, 0, 1], 1e12, "smaller prior_scale"),
    ],
)
def test_bad_input_is_named(X, y, scale, message):
    with pytest.raises(ValueError, match=message):
        fit(X, y, prior_scale=scale)


@pytest.mark.parametrize("case", ["Wine", "One event", "One-hot groups", "More columns than rows"])
def test_probabilities_match_hamiltonian_monte_carlo(case):
    X, y = cases()[case]
    exact = sampled_probabilities(X, y, X, moves=80, chains=48)
    errors = np.abs(fit(X, y).predict_proba(X) - exact).max(axis=1)
    assert errors.max() < 0.05
    assert errors.mean() < 0.01


def test_held_out_images_match_hamiltonian_monte_carlo():
    # The variational normal alone is off by 0.07 on a new row, and the refined one by 0.03 on a
    # fitted row.
    X, digit = load_digits(return_X_y=True)
    X, y, new = X[:400], digit[:400] == 3, X[:800]
    errors = np.abs(fit(X, y).predict_proba(new) - sampled_probabilities(X, y, new))[:, 1]
    assert errors[:400].max() < 0.015
    assert errors[400:].max() < 0.04


@pytest.mark.parametrize(("scale", "count"), [(3, 1), (30, 1), (3, 1000), (3, 0.5)])
def test_rows_with_a_column_each_match_quadrature(scale, count):
    # Opposite rows along each axis make the weights independent, given the intercept.
    X, y = np.r_[np.eye(6), -np.eye(6)], np.arange(12) < 6
    model, sd = fit(X, y, np.full(12, count), prior_scale=scale), scale / X.std()
    b, w = np.linspace(-50, 50, 501)[:, None], np.linspace(-2 * sd, 6 * sd, 2001)
    joint = (expit(w + b) * expit(w - b)) ** count * stats.norm.pdf(w, 0, sd)
    joint *= (joint.sum(axis=1, keepdims=True) / joint.sum()) ** 5 * stats.norm.pdf(b, 0, 10)
    joint /= joint.sum()
    new = np.outer([1, 0.5], np.eye(6)[0])
    exact = [np.sum(joint * expit(b + x * w)) for x in new[:, 0]]
    assert_allclose(model.predict_proba(new)[:, 1], exact, atol=0.01)
    row, mean = model.table().loc["x0"], np.sum(joint * w)
    assert row["mean"] == pytest.approx(mean, rel=0.05)
    # Twin walls are counted twice, which leaves the steepest of these normals 14% narrow.
    assert row["sd"] == pytest.approx(np.sqrt(np.sum(joint * (w - mean) ** 2)), rel=0.15)


def test_a_skewed_fit_predicts_a_row_alike_alone_repeated_and_unpickled():
    X, y = cases()["More columns than rows"]
    counts, new = 1 + np.arange(40) % 3, np.r_[X, X[::-1] + X]
    model = fit(X, y, counts)
    expected = model.predict_proba(new)
    assert_allclose(model.predict_proba(new[[50]]), expected[[50]])
    repeated = fit(sparse.csr_array(X.repeat(counts, axis=0)), y.repeat(counts))
    assert_allclose(repeated.predict_proba(new), expected)
    assert len(stored := pickle.dumps(model)) < 500_000  # the points alone take 8 MB
    assert_allclose(pickle.loads(stored).predict_proba(new), expected)
    assert np.isfinite(model.predict_log_proba(1e9 * new)).all()


@pytest.mark.parametrize("scale", [10, 100, 10_000])
@pytest.mark.parametrize("seed", range(4))
def test_separable_rows_are_fitted_however_steep_their_walls(scale, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(20, 20)), np.arange(20) % (2 + seed % 2)
    chances = fit(X, y, rng.integers(1, 50, 20), prior_scale=scale).predict_proba(X)
    assert chances[range(20), y].min() > 0.9


def test_a_rare_flag_with_no_event_matches_quadrature():
    flag, y, counts = np.array([[0], [0], [1]]), [0, 1, 0], np.array([19_400, 600, 20])
    level, slope = np.meshgrid(np.linspace(-4, -3, 201), np.linspace(-15, 6, 401))
    chances = expit(level + slope * (flag[1:, :, None] - 20 / 20_020))
    log_joint = stats.binom.logpmf(600, 20_000, chances[0]) + 20 * np.log1p(-chances[1])
    weights = softmax(log_joint - (level / 10) ** 2 / 2 - (slope / 2.5) ** 2 / 2)
    risk = fit(flag, y, counts).predict_proba([[0], [1]])[:, 1]
    assert_allclose(risk, np.sum(weights * chances, axis=(1, 2)), atol=0.002)
    assert risk[1] < 0.02


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("inference", ["bayes", "laplace"])
def test_log_probabilities_are_finite_far_from_the_data(classes, inference):
    X, y = data(classes, n=600)
    log_p = fit(X, y, inference=inference).predict_log_proba(1e6 * X[:9])
    assert np.isfinite(log_p).all()
    assert_allclose(logsumexp(log_p, axis=1), 0, atol=1e-9)


def test_the_table_of_many_rows_is_the_classical_one():
    X, y = data(2, n=20_000, d=2)
    table = fit(pd.DataFrame(X, columns=["a", "b"]), y).table(mass=0.9)
    rival, A = LogisticRegression(C=1e9, tol=1e-9).fit(X, y), np.c_[np.ones(len(X)), X]
    mean = np.r_[rival.intercept_, rival.coef_[0]]
    sd = np.sqrt(np.diag(np.linalg.inv(A.T * rival.predict_proba(X).prod(axis=1) @ A)))
    assert table.index.tolist() == ["intercept", "a", "b"]
    expected = [mean, sd, mean - 1.645 * sd, mean + 1.645 * sd]
    assert_allclose(table[["mean", "sd", "low", "high"]].T / sd, expected / sd, atol=0.05)


def test_with_several_classes_the_table_compares_each_with_the_average():
    X, y = data(3)
    model = fit(X, np.array(list("pqr"))[y])
    draws = model.posterior_.rvs(40_000, 0).reshape(-1, 3, 4)
    contrast, rows = draws[:, 1] - draws.mean(axis=1), model.table().loc["q"]
    assert rows.index.tolist() == ["intercept", "x0", "x1", "x2"]
    assert_allclose(rows["sd"], contrast.std(axis=0), rtol=0.02)
    assert_allclose(rows["mean"], contrast.mean(axis=0), atol=0.02)


@pytest.mark.parametrize("inference", ["bayes", "laplace"])
def test_a_filled_in_laplace_sheet_keeps_its_mark_under_either_inference(inference):
    birds = bml.datasets.penguins().query("species == 'Chinstrap'")
    model = fit(birds[["body_mass", "bill_depth"]], birds.sex == "male", inference=inference)
    odds = np.exp(100 * model.table().loc["body_mass"]).rename({"mean": "median"}).drop("sd")
    assert bml.grading.open_sheet("laplace").check("mass_odds", odds.to_dict())

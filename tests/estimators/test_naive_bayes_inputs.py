"""NaiveBayes on awkward numbers, untidy tables and mistakes."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from bml.estimators import NaiveBayes

both_inferences = pytest.mark.parametrize("inference", ["bayes", "mle"])


@pytest.fixture
def blobs():
    y = np.arange(90) % 3
    return np.random.default_rng(0).normal(size=(90, 3)) + np.eye(3)[y], y


@pytest.fixture
def table():
    frame = pd.DataFrame(
        {
            "height": [1.5, 1.7, np.nan, 1.9, 2.0, 1.6],
            "age": pd.array([30, None, 41, 52, 47, 60], dtype="Int64"),
            "smokes": pd.array([True, False, None, True, True, False], dtype="boolean"),
            "swims": [True, None, False, False, True, False],
            "sings": [True, True, False, False, False, True],
            "town": ["Ayr", "Bath", None, "Bath", "Cork", "Cork"],
            "eyes": pd.Categorical(["blue", None] + ["brown"] * 4, ["green", "brown", "blue"]),
        }
    )
    return frame, pd.Series(list("aaabbb"))


def chances(X, y, *arguments, **options):
    return NaiveBayes(*arguments, **options).fit(X, y).predict_proba(X)


@both_inferences
@pytest.mark.parametrize("scale, shift", [(1, 1e9), ([1e6, 1, 1], 0), (1e-3, 0), (1e-100, 0)])
def test_units_and_offsets_do_not_matter(blobs, inference, scale, shift):
    X, y = blobs
    expected = chances(X, y, inference=inference)
    assert_allclose(chances(X * scale + shift, y, inference=inference), expected, atol=1e-6)


def test_columns_of_very_different_scales():
    X = [[0, -1000], [2e-6, 1000], [4e-6, -1000], [6e-6, 1000]]
    model = NaiveBayes("gaussian", "mle").fit(X, [0, 0, 1, 1])
    assert model.predict_proba([[2.5e-6, 0]])[0, 0] == pytest.approx(0.880797078, abs=1e-9)


@both_inferences
def test_a_distant_class_does_not_blur_two_near_ones(inference):
    y = np.arange(300) % 3
    X = (np.random.default_rng(0).normal(size=300) + np.array([0, 10, 1e6])[y])[:, None]
    assert NaiveBayes(inference=inference).fit(X, y).score(X, y) == 1


@both_inferences
def test_float32_is_as_float64(blobs, inference):
    X, y = (blobs[0] + 1e4).astype(np.float32), blobs[1]
    expected = chances(X.astype(float), y, inference=inference)
    assert_allclose(chances(X, y, inference=inference), expected, rtol=1e-12)


@pytest.mark.parametrize("value, why", [(0.1, "never varies"), (np.nan, "has nothing to count")])
def test_a_constant_or_empty_column_changes_nothing(blobs, value, why):
    X, y = blobs[0][:80], blobs[1][:80]
    wider = np.column_stack([X, np.full(80, value)])
    model = NaiveBayes().fit(wider, y)
    assert_allclose(model.predict_proba(np.column_stack([X, np.full(80, 7)])), chances(X, y))
    assert_allclose(chances(wider[:, 3:], y)[0], model.class_prior_)
    with pytest.raises(ValueError, match=f"class 0.*column 3 {why}.*inference='bayes'"):
        NaiveBayes(inference="mle").fit(wider, y)


def test_classes_of_one_row_with_more_features_than_rows():
    X, y = np.random.default_rng(0).normal(size=(3, 20)), [0, 1, 2]
    assert NaiveBayes().fit(X, y).predict(X).tolist() == y
    with pytest.raises(ValueError, match="1 sample.*never varies"):
        NaiveBayes(inference="mle").fit(X, y)
    waiting = NaiveBayes(inference="mle").partial_fit(X, y)
    with pytest.raises(ValueError, match="never varies"):
        waiting.predict(X)
    assert waiting.partial_fit(X + 0.01, y).predict(X).tolist() == y


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("kind", ["bernoulli", "multinomial", "categorical"])
def test_maximum_likelihood_rules_out_what_it_never_saw(kind, form):
    X, new = form([[1, 0], [0, 1]]), form([[1, 0], [1, 1]])
    model = NaiveBayes(kind, "mle").fit(X, [0, 1])
    assert_array_equal(model.predict_proba(X), np.eye(2))
    assert_array_equal(model.predict_joint_log_proba(new)[1], -np.inf)
    with pytest.raises(ValueError, match="row 1 of X has probability zero.*inference='bayes'"):
        model.predict(new)
    assert_allclose(NaiveBayes(kind).fit(X, [0, 1]).predict_proba(new)[1], 0.5)


def test_kinds_come_from_dtypes_and_missing_cells_are_not_counted(table):
    model = NaiveBayes().fit(*table)
    assert model.columns_ == {
        "gaussian": ["height", "age"],
        "bernoulli": ["smokes", "swims", "sings"],
        "categorical": ["town", "eyes"],
    }
    assert model.categories_ == {
        "town": ["Ayr", "Bath", "Cork"],
        "eyes": ["green", "brown", "blue"],
    }
    posterior = model.posterior_["a"]
    assert_array_equal(posterior["gaussian"].a, [2, 2])
    assert_array_equal([posterior["bernoulli"].a, posterior["bernoulli"].b], [[2, 2, 3], [2, 2, 2]])
    assert_array_equal(posterior["categorical"]["town"].alpha, [2, 2, 1])
    assert_array_equal(posterior["categorical"]["eyes"].alpha, [1, 2, 2])


@pytest.mark.parametrize("blank", [np.nan, None, pd.NA])
def test_a_missing_cell_leaves_its_feature_out(table, blank):
    X, y = table
    model = NaiveBayes().fit(X, y)
    for name in X:
        expected = chances(X.drop(columns=name), y)
        assert_allclose(model.predict_proba(X.assign(**{name: blank})), expected)


def test_every_form_of_a_table_gives_the_same_answer(table):
    X, y = table[0].drop(columns="eyes"), table[1]
    expected = chances(X, y)
    for form in (X.convert_dtypes(), X.astype(object), X.to_numpy(), X.to_numpy().tolist()):
        assert_allclose(chances(form, y), expected)
    for labels in (y.tolist(), y.astype("category"), y == "b", (y == "b").astype("Int64")):
        assert_allclose(chances(X, labels), expected)


def test_an_unseen_category_is_smoothed_if_declared_and_otherwise_missing(table):
    X, y = table[0][["town", "eyes"]], table[1]
    new = pd.DataFrame({"town": ["Derry", "Derry"], "eyes": ["green", "grey"]})
    assert_allclose(NaiveBayes().fit(X, y).predict_proba(new)[:, 0], [6 / 11, 1 / 2])


def test_a_table_row_by_row_with_late_categories(table):
    X, y = table
    stream = NaiveBayes()
    for row in reversed(range(6)):
        stream.partial_fit(X.iloc[[row]], y.iloc[[row]])
    assert_allclose(stream.predict_proba(X), chances(X, y))


def test_a_column_that_began_blank_is_not_quietly_given_the_wrong_kind():
    first, second = [[None, "a"]], [[1.5, "b"], [2.5, "a"]]
    with pytest.raises(ValueError, match="column 0 .*name its kind"):
        NaiveBayes().partial_fit(first, [0]).partial_fit(second, [0, 1])
    model = NaiveBayes({0: "gaussian"}).partial_fit(first, [0]).partial_fit(second, [0, 1])
    assert_allclose(model.predict_proba(first + second), chances(first + second, [0, 0, 1]))


@pytest.mark.parametrize("kind", ["gaussian", "bernoulli", "categorical", "multinomial"])
@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, pd.DataFrame, list])
def test_containers_are_as_the_plain_array(blobs, kind, form):
    flips, y = blobs[0] > 0.5, blobs[1]
    for X in (flips, flips.astype(np.uint8), np.where(blobs[0] < -1, np.nan, flips)):
        assert_allclose(chances(form(X), y, kind), chances(X.astype(float), y, kind))


@pytest.mark.parametrize("kind", ["auto", "bernoulli"])
def test_sparse_text_stays_sparse(kind):
    X = sparse.random_array((20_000, 50_000), density=4e-4, rng=0, format="csr").ceil().astype(int)
    y = np.arange(20_000) % 2
    tracemalloc.start()
    result = chances(X, y, kind)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6  # of 8e9, if dense
    assert_allclose(result, chances(X.astype(float), y, kind))


@pytest.mark.parametrize(
    "options, X, message",
    [
        ({}, pd.DataFrame({"a": [1, np.inf], "b": ["x", "y"]}), "infinity in column 'a'"),
        ({}, [[np.inf, "x"], [1, "y"]], "X must be finite or missing, but got inf"),
        ({}, [[1.5], ["n/a"]], "column 0 of X mixes text and numbers"),
        ({}, pd.DataFrame({"day": pd.date_range("2020", periods=2)}), "'day' of X holds dates"),
        ({}, pd.DataFrame([[1, "x"], [2, "y"]], columns=["a", "a"]), "'a'"),
        ({}, [1, 2], "Expected 2D array"),
        ({"features": "bernoulli"}, [[1], [2]], "X must be 0 or 1.* got 2"),
        ({"features": "bernoulli"}, sparse.csr_array([[1], [2]]), "X must be 0 or 1.* got 2"),
        ({"features": "multinomial"}, [[1], [-3]], "X must hold counts, but got -3"),
        ({"features": "gaussian"}, [["x"], ["y"]], "column 0 of X must hold numbers"),
        ({"features": "normal"}, [[1], [2]], "features must be one of.* got 'normal'"),
        ({"features": {"size": "gaussian"}}, [[1], [2]], "'size', which is not a column"),
        ({"inference": "map"}, [[1], [2]], "inference must be.* got 'map'"),
        ({"alpha": 0}, [[1], [2]], "alpha must be positive, but got 0"),
    ],
)
def test_mistakes_are_named(options, X, message):
    with pytest.raises(ValueError, match=message):
        NaiveBayes(**options).fit(X, [0, 1])


@pytest.mark.parametrize("kind", ["gaussian", "bernoulli", "categorical", "multinomial"])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_infinity_is_refused(kind, form):
    model, bad = NaiveBayes(kind).fit([[0, 1], [1, 1]], [0, 1]), form([[0, np.inf], [1, np.nan]])
    for call in (lambda: model.fit(bad, [0, 1]), lambda: model.predict(bad)):
        with pytest.raises(ValueError, match="X must be finite or missing, but got inf"):
            call()


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_failed_call_loses_nothing(table, method):
    X, y = table
    model = NaiveBayes().fit(X, y)
    before, late = model.predict_proba(X), X.assign(town="Derry", eyes=pd.Categorical(["red"] * 6))
    mistakes = [
        (late.assign(height=[1] * 5 + [np.inf]), list("aabbcc"), None),
        (late.assign(height=[1e200, 0] * 3), list("aabbcc"), None),
        (late, list("aabbc"), None),
        (late, [*"aabbc", None], None),
        (late, pd.array([*"aabbc", None]), None),
        (late, list("aabbcc"), [1, 1, 1, 1, 1, -1]),
    ]
    if method == "partial_fit":
        mistakes += [
            (late.assign(sings=[1] * 5 + [2]), list("aabbcc"), None),
            (late.drop(columns="age"), y, None),
            (late, [1, 1, 1, 2, 2, 2], None),
        ]
    for rows, labels, weights in mistakes:
        with pytest.raises(ValueError), np.errstate(all="ignore"):
            getattr(model, method)(rows, labels, sample_weight=weights)
        assert_array_equal(model.predict_proba(X), before)
    twice = NaiveBayes().fit(pd.concat([X, X]), pd.concat([y, y]))
    assert_allclose(model.partial_fit(X, y).predict_proba(X), twice.predict_proba(X))


def test_hundreds_of_classes():
    y = np.arange(900) % 300
    X = 100 * y[:, None] + np.random.default_rng(0).normal(size=(900, 1))
    assert_array_equal(NaiveBayes().fit(X, y).predict(X), y)


def test_the_first_batch_settles_the_names_and_kinds(table):
    X, y = table[0][["height", "town"]], table[1]
    model = NaiveBayes({"town": "categorical"}).partial_fit(X, y)
    with pytest.warns(UserWarning, match="feature names"):
        model.partial_fit(X.to_numpy(), y)
    assert_allclose(model.predict_proba(X), chances(pd.concat([X, X]), pd.concat([y, y]))[:6])
    with pytest.raises(ValueError, match="features has changed"):
        model.set_params(features="categorical").partial_fit(X, y)


def one_signal(rows=2000):
    """The best possible accuracy is Φ(1.5) = 0.933."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    return rng, rng.normal(3 * y), y


@pytest.mark.parametrize("levels", [[0, 1], [-0.1, 9.9], [0, 1, 2]])
def test_rare_flags_do_not_drown_a_signal(levels):
    rng, signal, y = one_signal()
    codes = (rng.random((len(y), 100)) < 0.004) * rng.integers(1, len(levels), (len(y), 100))
    X = np.c_[signal, np.take(levels, codes)]
    model, stream = NaiveBayes().fit(X[:1000], y[:1000]), NaiveBayes()
    assert model.score(X[1000:], y[1000:]) > 0.91
    for rows in np.split(np.arange(1000), [1, 5, 300]):
        stream.partial_fit(X[rows], y[rows])
    assert_allclose(stream.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("scaler", [StandardScaler(), MinMaxScaler(), "passthrough"], ids=str)
def test_sparse_measurements_beside_one_hot_columns_are_not_words(scaler):
    rng, signal, y = one_signal()
    steps = make_column_transformer((scaler, [0]), (OneHotEncoder(), [1]))
    X = steps.fit_transform(np.c_[signal + 10, rng.integers(40, size=len(y))])
    assert sparse.issparse(X)
    assert NaiveBayes().fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.91


def test_sparse_counts_and_tf_idf_are_words_and_other_weights_must_be_named():
    rng, _, y = one_signal(100)
    counts = sparse.csr_array(rng.poisson(0.2, (100, 60)))
    for X in (counts, TfidfTransformer().fit_transform(counts)):
        assert list(NaiveBayes().fit(X, y).columns_) == ["multinomial"]
    with pytest.raises(ValueError, match="features='multinomial'"):
        NaiveBayes().fit(counts * 0.7, y)


@pytest.mark.parametrize("fitted, new", [(["10", "20"], 10), ([10, 20], "10")])
def test_category_codes_of_another_type_are_refused(fitted, new):
    model = NaiveBayes("categorical").fit(pd.DataFrame({"code": fitted}), [0, 1])
    for call in (model.predict, lambda X: model.partial_fit(X, [0])):
        with pytest.raises(ValueError, match="column 'code' .* fitted categories are"):
            call(pd.DataFrame({"code": [new]}))


def test_masked_cells_are_missing(blobs):
    X, y = np.ma.masked_greater(blobs[0], 1.5), blobs[1]
    assert_allclose(chances(X, y), chances(X.filled(np.nan), y))


def test_polars_names_types_and_nulls_are_read(table):
    polars = pytest.importorskip("polars")
    X, y = table[0].drop(columns="eyes"), table[1]
    frame = polars.DataFrame(X.astype(object).where(X.notna(), None).to_dict("list"))
    for features in ("auto", {"age": "categorical"}):
        assert_allclose(chances(frame, y.tolist(), features), chances(X, y, features))


@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
def test_an_amount_that_is_mostly_zero_is_a_flag_and_a_size(container):
    rng, signal, y = one_signal()
    amounts = (rng.random((len(y), 100)) < 0.03) * rng.uniform(1, 50, (len(y), 100))
    amounts[:, 0] *= y  # one class has only zeros
    amounts[::7, 1] = np.nan
    X, weights = np.c_[signal, amounts, signal > 4], rng.uniform(0.5, 2, 1000)
    sizes, flags = np.where(amounts == 0, np.nan, amounts), np.sign(amounts)
    by_hand = np.c_[X[:, 0], sizes, flags, X[:, -1]]
    kinds = {j: "gaussian" if j <= 100 else "bernoulli" for j in range(202)}
    expected = NaiveBayes(kinds).fit(by_hand[:1000], y[:1000], weights).predict_proba(by_hand)

    model = NaiveBayes({0: "gaussian"} if container is np.array else "auto")
    for rows in np.split(np.arange(1000), [1, 5, 300]):
        model.partial_fit(container(X[rows]), y[rows], sample_weight=weights[rows])
    assert_allclose(model.predict_proba(container(X)), expected, atol=1e-9)
    assert model.score(X[1000:], y[1000:]) > 0.9
    assert model.columns_ == {"gaussian": list(range(101)), "bernoulli": list(range(1, 102))}


@pytest.mark.parametrize("share", [0.03, 0.3])
def test_scaling_an_amount_that_is_mostly_zero_changes_nothing(share):
    rng, signal, y = one_signal()
    X = np.c_[signal, (rng.random((len(y), 100)) < share) * rng.lognormal(size=(len(y), 100))]
    X[::9, 3] = np.nan
    scaled, model = (X - np.nanmean(X, axis=0)) / np.nanstd(X, axis=0), NaiveBayes()
    for rows in np.split(np.arange(1000), [200, 201]):
        model.partial_fit(scaled[rows], y[rows])
    plain = NaiveBayes().fit(X[:1000], y[:1000])
    assert model.columns_ == plain.columns_
    assert_allclose(model.predict_proba(scaled), plain.predict_proba(X), atol=1e-8)

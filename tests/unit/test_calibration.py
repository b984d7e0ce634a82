import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from greedy import greedy
from trueup.errors import UsageError
from trueup.handoff.judging import compare_orders
from trueup.serving import Calibrator, rerank
from trueup.stats.platt import NoSigmoid, Scale, fit_sigmoid

GENRES = st.lists(st.sampled_from("abcde"), unique=True, max_size=3)


@given(
    st.lists(GENRES, max_size=15), GENRES, st.integers(1, 12), st.sampled_from([0, 0.1, 0.5, 0.99]), st.integers(0, 99)
)
def test_reranking_is_the_papers_greedy_loop_at_any_scale(genres, liked, top_k, weight, seed):
    rng = np.random.default_rng(seed)
    scores, interests = rng.random(len(genres)), dict(zip(liked, rng.dirichlet(np.ones(len(liked) or 1)), strict=False))
    chosen = rerank(scores, genres, interests, top_k, weight, are_probabilities=True)
    assert chosen.tolist() == greedy(scores, genres, interests, top_k, weight)
    as_given, rescaled = (rerank(each, genres, interests, top_k, weight) for each in (scores, scores * 1e4 - 7))
    assert as_given.tolist() == rescaled.tolist()


def histogram(chance):
    standard = np.linspace(-3, 3, 61)
    positives = 100_000 * chance(standard)
    return pd.DataFrame({"rows": 100_000, "standard": standard, "positives": positives / 2, "weight": positives})


def test_platt_scaling_recovers_a_known_sigmoid():
    fit = fit_sigmoid(histogram(lambda z: expit(0.8 * z - 2)), Scale(10, 4, False))
    np.testing.assert_allclose([fit["slope"], fit["intercept"]], [0.2, -4], rtol=1e-3)
    assert fit["error_after"] < 1e-4 < 0.5 < fit["error_before"]


@pytest.mark.parametrize(("chance", "cause"), [(lambda z: expit(-z), "higher scores"), (lambda z: 0 * z, "0 labels")])
def test_platt_scaling_refuses(chance, cause):
    with pytest.raises(NoSigmoid, match=cause):
        fit_sigmoid(histogram(chance), Scale(0, 1, False))


def test_an_item_gets_the_mean_of_its_genres_sigmoids():
    rows = [{"genre": None, "slope": 1, "intercept": 0}, {"genre": "a", "slope": 1, "intercept": -2}]
    found = Calibrator(rows).probability([0, 0, 0, 0], [["a"], ["a", "b"], [], None])
    np.testing.assert_allclose(found, [expit(-2), (expit(-2) + 0.5) / 2, 0.5, 0.5])
    with pytest.raises(UsageError, match="one `fit_id`"):
        Calibrator(rows * 2)


def test_the_judges_intervals_cover_no_change_between_two_random_orders():
    rng, lists = np.random.default_rng(0), np.arange(1_000).repeat(5)
    covered = 0
    for _ in range(100):
        rows = pd.DataFrame({"list": lists, "cluster": lists, "outcome": rng.random(len(lists)) < 0.1})
        _, low, high = compare_orders(rows, *rng.random((2, len(lists))))["change"]
        covered += low <= 0 <= high
    assert 88 <= covered < 100


def test_serving_imports_numpy_alone():
    code = "import sys; before = set(sys.modules); import trueup.serving; print(*set(sys.modules) - before)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {name.split(".")[0] for name in loaded if name[0] != "_"} - sys.stdlib_module_names == {"numpy", "trueup"}


def test_serving_takes_null_genres_as_pandas_gives_them():
    genres = pd.Series(["rock|pop", None], dtype="str").str.split("|")
    lines = pd.DataFrame({"genre": [None, "rock"], "slope": [0.0, 0.0], "intercept": [0.0, 50.0]})
    assert Calibrator(lines.to_dict("records")).probability([1, 2], genres) == pytest.approx([0.75, 0.5])

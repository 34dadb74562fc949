"""The view in SciPy's and scikit-learn's hands, and the conversion of each frozen family."""

import numpy as np
import pytest
import variate
from scipy import stats
from sklearn.model_selection import RandomizedSearchCV
from sklearn.tree import DecisionTreeRegressor
from variate import _from_scipy
from variate.scipy import View, from_scipy

SHAPES = {
    "bernoulli": [0.3], "betabinom": [7, 2, 3], "binom": [7, 0.3], "genhyperbolic": [0.5, 2, 1],
    "geom": [0.3], "hypergeom": [20, 7, 9], "irwinhall": [3], "ksone": [9], "kstwo": [9],
    "logser": [0.6], "nbinom": [3, 0.4], "norminvgauss": [2, 1], "randint": [-2, 6],
    "studentized_range": [3, 9], "triang": [0.3], "zipfian": [1.5, 9], "betanbinom": [3, 4, 2],
}  # fmt: skip
TABLES = [_from_scipy.PLACED, _from_scipy.SCALED, _from_scipy.STANDARD, _from_scipy.COUNTS]


@pytest.mark.parametrize("name", [name for table in TABLES for name in table])
def test_a_frozen_family_keeps_its_law(name):
    family = getattr(stats, name)
    shapes = SHAPES.get(name, [1.7, 2.9, 0.8][: family.numargs])
    places = [{}] if name in _from_scipy.COUNTS else [{}, {"scale": 3}, {"loc": -1, "scale": 0.5}]
    for place in places:
        frozen = family(*shapes, **place)
        x = family.ppf([0.2, 0.7], *shapes, **place) if name != "studentized_range" else 1.0
        np.testing.assert_allclose(View(from_scipy(frozen)).cdf(x), frozen.cdf(x), rtol=1e-6)


def test_frozen_vectors_and_refusals():
    matrix = [[2, 0.5], [0.5, 1]]
    for frozen, x in [
        (stats.multivariate_normal([0, 1], matrix), [1, 1]),
        (stats.multivariate_t([0, 1], matrix, df=4), [1, 1]),
        (stats.dirichlet([2, 3]), [0.25, 0.75]),
        (stats.wishart(4, matrix), np.eye(2)),
        (stats.invwishart(4, matrix), np.eye(2)),
    ]:
        assert from_scipy(frozen).log_prob(x) == pytest.approx(frozen.logpdf(x))
    counts = stats.multinomial(3, [0.25, 0.75])
    assert from_scipy(counts).prob([1, 2]) == pytest.approx(counts.pmf([1, 2]))
    assert from_scipy(stats.gamma(a=[1, 2], scale=2)) == variate.Gamma([1, 2], scale=2)
    for error, own in [
        (TypeError, stats.norm),
        (TypeError, stats.kappa3(1)),
        (ValueError, stats.poisson(2, loc=1)),
        (ValueError, stats.beta(1, 2, 0, -1)),
    ]:
        with pytest.raises(error):
            from_scipy(own)


def test_the_view_has_scipys_results():
    peer = stats.gamma([2, 3.5], 0, 2)
    view = View(from_scipy(peer))
    for name in ["pdf", "logpdf", "cdf", "logcdf", "sf", "logsf", "ppf", "isf", "interval"]:
        np.testing.assert_allclose(getattr(view, name)(0.3), getattr(peer, name)(0.3))
    for name in ["mean", "median", "var", "std", "entropy", "support", "stats"]:
        np.testing.assert_allclose(getattr(view, name)(), getattr(peer, name)())
    assert view.rvs().shape == (2,) and view.rvs((5, 2), 1).tolist() == view.rvs((5, 2), 1).tolist()
    rows = View(variate.Normal([[0], [100]], 1)).rvs((3, 2, 5), np.random.default_rng(1))
    assert rows.shape == (3, 2, 5) and rows[:, 0].max() < 50 < rows[:, 1].min()


def test_the_view_works_in_scipy_and_scikit_learn():
    view, peer = View(variate.Gamma(2, scale=3)), stats.gamma(2, 0, 3)
    x = view.rvs(200, random_state=1)
    assert stats.ks_1samp(x, view.cdf).pvalue == pytest.approx(stats.ks_1samp(x, peer.cdf).pvalue)
    np.testing.assert_allclose(stats.probplot(x, dist=view)[1], stats.probplot(x, dist=peer)[1])
    space = {
        "max_depth": View(variate.DiscreteUniform(1, 9)),
        "ccp_alpha": View(variate.LogUniform(1e-3, 1)),
    }
    searches = [
        RandomizedSearchCV(DecisionTreeRegressor(), space, n_iter=4, cv=2, random_state=0).fit(
            x[:, None], x
        )
        for _ in range(2)
    ]
    tried = searches[0].cv_results_["params"]
    assert (
        tried == searches[1].cv_results_["params"] and len({own["ccp_alpha"] for own in tried}) == 4
    )

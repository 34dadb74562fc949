"""Gradients, divergences, fits and tests, beside closed forms and SciPy."""

import pickle

import numpy as np
import pytest
import variate
from scipy import stats
from variate import Gamma, Normal, Stream, analysis

X = Gamma(3, scale=2).sample(Stream(1), 60)


def test_gradients():
    d = Normal([0, 1], 1)
    summed = d.log_prob_grad([[2, 2], [0, 3]])
    assert summed["loc"].tolist() == [2, 3] and summed.x.tolist() == [[-2, -1], [0, -2]]
    assert d.grad("log_prob", [2, 2], weights=[0.5, 1])["scale"] == 1.5
    assert d.grad("log_sf", 0, each=True)["loc"][0] == pytest.approx(np.sqrt(2 / np.pi))
    x, slopes = d.sample_with_grad(Stream(1), 3)
    np.testing.assert_allclose(slopes["scale"], x - [0, 1])
    assert analysis.entropy_grad(Normal(0, 4))["scale"] == 0.25


def test_divergences():
    p, q = Normal(0, 1), Normal(2, 1)
    assert variate.kl_divergence(p, q) == 2
    assert [own["loc"] for own in analysis.kl_divergence_grad(p, q)] == [-2, 2]
    estimate = variate.kl_divergence_estimate(p, q, Stream(1), 2000)
    assert abs(estimate.value - 2) < 5 * estimate.standard_error < 0.3


def test_fits():
    shape, _, scale = stats.gamma.fit(X, floc=0)
    fitted = Gamma.fit(X, by="scale")
    assert isinstance(fitted.distribution, Gamma) and fitted.converged
    assert fitted.distribution.params == pytest.approx({"concentration": shape, "scale": scale})
    assert fitted.log_likelihood == pytest.approx(stats.gamma(shape, 0, scale).logpdf(X).sum())
    held = Normal.fit([1, 3, np.nan], weights=[3, 1, 1], missing=[0, 0, 1], fixed={"scale": 2})
    assert held.distribution.mean() == pytest.approx(1.5)
    assert held.standard_errors["loc"] == pytest.approx(1)
    times = variate.CensoredData.right([1, 2, 5], [False, False, True])
    assert variate.Exponential.fit(times).distribution.mean() == pytest.approx(4)
    late = pickle.loads(pickle.dumps(times.with_entry([0, 1, 1])))
    assert variate.Exponential.fit(late).distribution.mean() == pytest.approx(3)
    both = Normal.fit_mixture([0, 1, 2, 50, 51, 52], 2, share="scale").distribution
    assert sorted(both.params["components.loc"]) == pytest.approx([1, 51])
    ranking = analysis.rank_families(np.exp(X), [Normal, variate.LogNormal, "beta"])
    assert ranking.fits[0].distribution.name == "log_normal" and list(ranking.failures) == ["beta"]


def test_tests_of_fit_and_risk():
    d, peer = Gamma(3, scale=2), stats.gamma(3, 0, 2)
    assert analysis.kolmogorov_smirnov_test(d, X) == pytest.approx(stats.ks_1samp(X, peer.cdf)[:2])
    two = analysis.two_sample_kolmogorov_smirnov_test(X[:25], X[25:])
    assert two == pytest.approx(stats.ks_2samp(X[:25], X[25:])[:2])
    for test in [analysis.anderson_darling_test, analysis.chi_squared_test]:
        assert test(d, X).p_value > 1e-3 > test(d, X + 4).p_value
    assert (
        analysis.bootstrap_test("anderson_darling", Normal, np.exp(X), Stream(1), 19).p_value
        == 0.05
    )
    assert analysis.qq_points(d, X).observed.tolist() == sorted(X)
    assert analysis.hazard(d, 5) == pytest.approx(peer.pdf(5) / peer.sf(5))
    assert analysis.expected_shortfall(variate.Exponential(1), 0.5) == pytest.approx(1 + np.log(2))
    assert analysis.shortest_interval(Normal(0, 1), 0.9) == pytest.approx(stats.norm.interval(0.9))
    points = analysis.sample_by_inversion(variate.Uniform(0, 8), Stream(1), 8, sobol=True)
    assert sorted(points.astype(int)) == list(range(8))

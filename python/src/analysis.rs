//! Divergences, tests of fit, and measures of risk.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use variate::analysis::{self, Ends, Inversion, QqPoints, Statistic, Test};
use variate::ndarray::ArrayD;
use variate::{AnyDistribution, Fit, TensorRef};

use crate::arrays::{Input, Object, gradient, pair, shape_of, to_numpy};
use crate::distribution::Distribution;
use crate::stream::Stream;
use crate::threads::{Length, run};

fn long<T: Send>(
    x: &Object<'_>,
    work: impl FnOnce(TensorRef<'_>) -> variate::Result<T> + Send,
) -> PyResult<T> {
    let input = Input::new(x)?;
    let view = input.view();
    run(x.py(), Length::Long, || work(view.tensor()))
}

fn test(py: Python<'_>, own: Test) -> PyResult<Object<'_>> {
    pair(py, "Test", [own.statistic, own.p_value])
}

fn ends(py: Python<'_>, own: Ends) -> PyResult<Object<'_>> {
    pair(py, "Ends", [own.low, own.high])
}

fn points(py: Python<'_>, own: QqPoints) -> PyResult<Object<'_>> {
    pair(py, "QqPoints", [own.theoretical, own.observed])
}

fn array(py: Python<'_>, own: ArrayD<f64>) -> PyResult<Object<'_>> {
    to_numpy(py, own)
}

macro_rules! of_a_distribution {
    ($($(#[$doc:meta])* $name:ident($x:ident) -> $convert:ident;)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        pub(crate) fn $name<'py>(d: &Distribution, $x: Object<'py>) -> PyResult<Object<'py>> {
            $convert($x.py(), long(&$x, |x| analysis::$name(&d.0, x))?)
        }
    )*};
}

of_a_distribution! {
    /// The two-sided Kolmogorov-Smirnov test of the rows of `data`, with its exact p-value.
    kolmogorov_smirnov_test(data) -> test;
    /// The Anderson-Darling test of the rows of `data`.
    anderson_darling_test(data) -> test;
    /// Pearson's chi-squared test of the rows of `data`.
    chi_squared_test(data) -> test;
    /// The sorted rows of `data`, and the quantiles that they should be near.
    qq_points(data) -> points;
    /// The density over the sf. For counts it is `P(X = k) / P(X >= k)`.
    hazard(x) -> array;
    /// Minus the log of the sf.
    cumulative_hazard(x) -> array;
    /// The mean of the quantile function from `p` to 1.
    expected_shortfall(p) -> array;
    /// The interval of this mass that leaves out equal tails.
    central_interval(mass) -> ends;
    /// The shortest interval of this mass.
    shortest_interval(mass) -> ends;
}

/// The two-sided Kolmogorov-Smirnov test of whether two samples are from one distribution.
#[pyfunction]
pub(crate) fn two_sample_kolmogorov_smirnov_test<'py>(
    first: Object<'py>,
    second: Object<'py>,
) -> PyResult<Object<'py>> {
    let input = Input::new(&second)?;
    let second = input.view();
    test(
        first.py(),
        long(&first, |first| analysis::two_sample_kolmogorov_smirnov_test(first, second.tensor()))?,
    )
}

#[pyfunction]
pub(crate) fn bootstrap_test<'py>(
    statistic: &str,
    spec: &str,
    data: Object<'py>,
    stream: &Stream,
    replicates: usize,
) -> PyResult<Object<'py>> {
    let statistic = match statistic {
        "kolmogorov_smirnov" => Statistic::KolmogorovSmirnov,
        "anderson_darling" => Statistic::AndersonDarling,
        "chi_squared" => Statistic::ChiSquared,
        _ => {
            return Err(PyValueError::new_err(
                "`statistic` must be kolmogorov_smirnov, anderson_darling or chi_squared",
            ));
        }
    };
    let (mut stream, fit) = (stream.take(), |fit: Fit<'_>| AnyDistribution::fit_spec(spec, &fit));
    test(
        data.py(),
        long(&data, |data| {
            analysis::bootstrap_test(statistic, data, fit, &mut stream, replicates)
        })?,
    )
}

/// The quantiles of uniform numbers, or of scrambled Sobol points, which distributions that share a stream share.
#[pyfunction]
#[pyo3(signature = (d, stream, shape = None, *, sobol = false))]
pub(crate) fn sample_by_inversion<'py>(
    py: Python<'py>,
    d: &Distribution,
    stream: &Stream,
    shape: Option<Object<'py>>,
    sobol: bool,
) -> PyResult<Object<'py>> {
    let (levels, shape) = (
        if sobol { Inversion::sobol } else { Inversion::random }(&mut stream.take()),
        shape_of(shape.as_ref())?,
    );
    array(py, run(py, Length::Long, || levels.sample(&d.0, &shape[..]))?)
}

/// The Kullback-Leibler divergence of `p` from `q`: in closed form, or for a scalar pair by quadrature.
#[pyfunction]
pub(crate) fn kl_divergence<'py>(
    py: Python<'py>,
    p: &Distribution,
    q: &Distribution,
) -> PyResult<Object<'py>> {
    to_numpy(py, run(py, Length::Long, || p.0.kl_divergence(&q.0))?)
}

/// The divergence of any pair as a mean over this many draws, with its standard error.
#[pyfunction]
pub(crate) fn kl_divergence_estimate<'py>(
    py: Python<'py>,
    p: &Distribution,
    q: &Distribution,
    stream: &Stream,
    draws: usize,
) -> PyResult<Object<'py>> {
    let mut stream = stream.take();
    let own = run(py, Length::Long, || p.0.kl_divergence_estimate(&q.0, &mut stream, draws))?;
    pair(py, "Estimate", [own.value, own.standard_error])
}

/// The sum of the divergences, and its derivatives in the parameters of `p` and in those of `q`.
#[pyfunction]
pub(crate) fn kl_divergence_grad<'py>(
    py: Python<'py>,
    p: &Distribution,
    q: &Distribution,
) -> PyResult<(Object<'py>, Object<'py>)> {
    let [own, other] = run(py, Length::Long, || analysis::kl_divergence_grad(&p.0, &q.0))?;
    Ok((gradient(py, own)?, gradient(py, other)?))
}

/// The sum of the entropies, and its derivatives in the parameters.
#[pyfunction]
pub(crate) fn entropy_grad<'py>(py: Python<'py>, d: &Distribution) -> PyResult<Object<'py>> {
    gradient(py, run(py, Length::Long, || analysis::entropy_grad(&d.0))?)
}

//! The ops of `variate::analysis`.

use serde_json::Value;
use variate::analysis::{self, Ends, Inversion, Logits, Statistic, Test, normal};
use variate::ndarray::ArrayD;
use variate::prelude::*;
use variate::{Error, ErrorKind, Fit, Result};

use super::{Request, floats, named, with_fit};

pub const OPS: &str = "hazard, cumulative_hazard, expected_shortfall, central_interval, shortest_interval, \
    kolmogorov_smirnov_test, two_sample_kolmogorov_smirnov_test, anderson_darling_test, chi_squared_test, \
    bootstrap_test, qq_points, rank_families, profile_interval, masked_log_prob_sum, marginal, conditional, affine, \
    cholesky, mahalanobis, box_probability, entropy_grad, kl_divergence_grad, sample_by_inversion, sample_sobol, \
    sample_logits, sample_without_replacement";

fn fields<const N: usize>(names: [&str; N], arrays: [ArrayD<f64>; N]) -> Vec<AnyTensor> {
    named(names.map(str::to_owned).into_iter().zip(arrays))
}

fn of_test(test: Test) -> Vec<AnyTensor> {
    fields(["statistic", "p_value"], [test.statistic, test.p_value])
}

fn of_ends(ends: Ends) -> Vec<AnyTensor> {
    fields(["low", "high"], [ends.low, ends.high])
}

fn of_normal(d: MultivariateNormal) -> Result<Vec<AnyTensor>> {
    Ok(fields(["loc", "covariance"], [d.mean()?, d.covariance()?]))
}

impl Request {
    fn x(&self) -> Result<ArrayD<f64>> {
        floats(self.get("x")?)
    }

    fn pair(&self) -> Result<[ArrayD<f64>; 2]> {
        match self.get("x")?.as_array().map(Vec::as_slice) {
            Some([first, second]) => Ok([floats(first)?, floats(second)?]),
            _ => Err(Error::new(ErrorKind::Value, "`x` must be a list of two arguments")),
        }
    }

    fn number(&self, key: &str, default: f64) -> Result<f64> {
        let wrong = || Error::new(ErrorKind::Value, format!("`{key}` must be one number"));
        self.get(key).map_or(Ok(default), |own| own.as_f64().ok_or_else(wrong))
    }

    fn count(&self, key: &str) -> Result<usize> {
        Ok(usize::try_from(self.natural(key)?).unwrap_or(usize::MAX))
    }

    fn words(&self, key: &str) -> Result<Vec<&str>> {
        let given = self.get(key)?;
        let words = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice);
        let wrong =
            || Error::new(ErrorKind::Value, format!("`{key}` must hold names, not {given}"));
        words.iter().map(|word| Value::as_str(word).ok_or_else(wrong)).collect()
    }

    fn bootstrap(&self) -> Result<Test> {
        let statistic = match self.words("statistic")?[..] {
            ["kolmogorov_smirnov"] => Statistic::KolmogorovSmirnov,
            ["anderson_darling"] => Statistic::AndersonDarling,
            ["chi_squared"] => Statistic::ChiSquared,
            _ => {
                let message =
                    "`statistic` must be kolmogorov_smirnov, anderson_darling or chi_squared";
                return Err(Error::new(ErrorKind::Value, message));
            }
        };
        let spec = self.spec();
        let run = |fit: Fit| AnyDistribution::fit_spec(&spec, &fit);
        analysis::bootstrap_test(
            statistic,
            self.x()?,
            run,
            &mut self.stream()?,
            self.count("draws")?,
        )
    }

    /// Draws from the logits of a categorical.
    fn classes(&self, d: &AnyDistribution, count: Option<usize>) -> Result<AnyTensor> {
        let params = d.params();
        let logits = params.get("logits").filter(|_| d.name() == "categorical");
        let lacking =
            || Error::new(ErrorKind::Unsupported, "this op needs a categorical with `logits`");
        let top_k = self.get("top_k").map_or(Ok(usize::MAX), |_| self.count("top_k"))?;
        let logits = Logits::new(logits.ok_or_else(lacking)?)?
            .temperature(self.number("temperature", 1.0)?)
            .top_k(top_k)
            .top_p(self.number("top_p", 1.0)?);
        let classes = match count {
            Some(count) => logits.sample_without_replacement(&mut self.stream()?, count),
            None => logits.sample(&mut self.stream()?, self.lengths("shape")?),
        };
        AnyTensor::from(classes?.mapv(|class| class as u64)).cast(d.dtype())
    }
}

/// `None` for any other op.
pub fn answer(request: &Request, op: &str) -> Result<Option<Vec<AnyTensor>>> {
    let d = || AnyDistribution::from_json(&request.spec());
    let one = |array: ArrayD<f64>| vec![AnyTensor::from(array)];
    Ok(Some(match op {
        "hazard" => one(analysis::hazard(&d()?, request.x()?)?),
        "cumulative_hazard" => one(analysis::cumulative_hazard(&d()?, request.x()?)?),
        "expected_shortfall" => one(analysis::expected_shortfall(&d()?, request.x()?)?),
        "central_interval" => of_ends(analysis::central_interval(&d()?, request.x()?)?),
        "shortest_interval" => of_ends(analysis::shortest_interval(&d()?, request.x()?)?),
        "kolmogorov_smirnov_test" => {
            of_test(analysis::kolmogorov_smirnov_test(&d()?, request.x()?)?)
        }
        "anderson_darling_test" => of_test(analysis::anderson_darling_test(&d()?, request.x()?)?),
        "chi_squared_test" => of_test(analysis::chi_squared_test(&d()?, request.x()?)?),
        "two_sample_kolmogorov_smirnov_test" => {
            let [first, second] = request.pair()?;
            of_test(analysis::two_sample_kolmogorov_smirnov_test(first, second)?)
        }
        "bootstrap_test" => of_test(request.bootstrap()?),
        "qq_points" => {
            let points = analysis::qq_points(&d()?, request.x()?)?;
            fields(["theoretical", "observed"], [points.theoretical, points.observed])
        }
        "rank_families" => {
            let families = request.words("families")?;
            let fits = with_fit(request, |fit| analysis::rank_families(&fit, &families))?.fits;
            let names = Vec::from_iter(fits.iter().map(|fit| fit.distribution.name().to_owned()));
            let criteria = Vec::from_iter(fits.iter().map(|fit| fit.aic[[]]));
            vec![
                AnyTensor::from(names).with_name("family"),
                AnyTensor::from(criteria).with_name("aic"),
            ]
        }
        "profile_interval" => of_ends(with_fit(request, |fit| {
            let (fitted, name) =
                (AnyDistribution::fit_spec(&request.spec(), &fit)?, request.words("parameter")?);
            analysis::profile_interval(
                &fit,
                &fitted,
                &name.concat(),
                request.number("level", 0.95)?,
            )
        })?),
        "masked_log_prob_sum" => {
            vec![analysis::masked_log_prob_sum(&d()?, request.x()?, request.missing()?)?.into()]
        }
        "marginal" => of_normal(normal::marginal(&d()?, &request.lengths("x")?)?)?,
        "conditional" => {
            request.get("given")?;
            of_normal(normal::conditional(&d()?, &request.lengths("given")?, request.x()?)?)?
        }
        "affine" => {
            let [matrix, shift] = request.pair()?;
            of_normal(normal::affine(&d()?, matrix, shift)?)?
        }
        "cholesky" => one(normal::cholesky(&d()?)?),
        "mahalanobis" => one(normal::mahalanobis(&d()?, request.x()?)?),
        "box_probability" => {
            let ([low, high], tolerance) = (request.pair()?, request.number("tolerance", 1e-5)?);
            let own = normal::box_probability(&d()?, low, high, &mut request.stream()?, tolerance)?;
            fields(["estimate", "standard_error"], [own.value, own.standard_error])
        }
        "entropy_grad" => named(analysis::entropy_grad(&d()?)?.params),
        "kl_divergence_grad" => {
            let [own, other] = analysis::kl_divergence_grad(&d()?, &request.other()?)?;
            let others = other.params.into_iter().map(|(name, own)| (format!("other.{name}"), own));
            named(own.params.into_iter().chain(others))
        }
        "sample_by_inversion" => {
            one(Inversion::random(&mut request.stream()?)
                .sample(&d()?, request.lengths("shape")?)?)
        }
        "sample_sobol" => {
            one(Inversion::sobol(&mut request.stream()?)
                .sample(&d()?, request.lengths("shape")?)?)
        }
        "sample_logits" => vec![request.classes(&d()?, None)?],
        "sample_without_replacement" => vec![request.classes(&d()?, Some(request.count("x")?))?],
        _ => return Ok(None),
    }))
}

//! Maximises a log likelihood with `argmin`, for the regressions.

use argmin::core::{CostFunction, Error, Executor, Gradient, State};
use argmin::solver::{linesearch::MoreThuenteLineSearch, quasinewton::LBFGS};
use nalgebra::{DMatrix, DVector};

use crate::table::Result;

/// Gives a log likelihood and its gradient.
type Model<'a> = &'a dyn Fn(&[f64]) -> variate::Result<(f64, Vec<f64>)>;

/// The model, negated since `argmin` minimises, and scaled so that the first step is short.
struct Loss<'a>(Model<'a>, f64);

impl CostFunction for Loss<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, at: &Vec<f64>) -> std::result::Result<f64, Error> {
        Ok(self.0(at)?.0 * self.1)
    }
}

impl Gradient for Loss<'_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, at: &Vec<f64>) -> std::result::Result<Vec<f64>, Error> {
        Ok(self.0(at)?.1.iter().map(|slope| slope * self.1).collect())
    }
}

pub struct Maximum {
    pub estimates: Vec<f64>,
    pub standard_errors: Vec<f64>,
    pub log_likelihood: f64,
}

pub fn maximize(model: Model<'_>, start: Vec<f64>) -> Result<Maximum> {
    let (count, steepness) = (start.len(), DVector::from(model(&start)?.1).norm().max(1.0));
    let solver = LBFGS::new(MoreThuenteLineSearch::new(), 20);
    let search = Executor::new(Loss(model, -1.0 / steepness), solver)
        .configure(|state| state.param(start).max_iters(500))
        .run()?;
    let best =
        DVector::from(search.state().get_best_param().ok_or("the search found no point")?.clone());

    // The observed information, from central differences of the exact gradient.
    let gradient =
        |at: DVector<f64>| model(at.as_slice()).map(|(_, gradient)| DVector::from(gradient));
    let mut information = DMatrix::zeros(count, count);
    for i in 0..count {
        let step = DVector::from_fn(count, |j, _| if i == j { 1e-5 } else { 0.0 });
        information.set_column(i, &((gradient(&best - &step)? - gradient(&best + &step)?) / 2e-5));
    }
    let no_maximum =
        "the likelihood has no single maximum: the data do not determine every coefficient";
    let covariance = information.cholesky().ok_or(no_maximum)?.inverse();
    // A line search stalls where the likelihood is flat to rounding; a Newton step does not.
    let step = &covariance * gradient(best.clone())?;
    if !step.iter().all(|step| step.abs() < 1e-3) {
        return Err(no_maximum.into());
    }
    let estimates = Vec::from((best + step).as_slice());
    let standard_errors = covariance.diagonal().iter().map(|variance| variance.sqrt()).collect();
    Ok(Maximum { log_likelihood: model(&estimates)?.0, estimates, standard_errors })
}

//! The formulas of a family of vectors.

use std::marker::PhantomData;

use rand::Rng;

use crate::api::operations::Summary;
use crate::api::support::Support;
use crate::drivers::given::Given;
use crate::drivers::instance::AnyDriver;
use crate::drivers::joint::driver::JointDriver;
use crate::drivers::joint::prepared::{At, Frame, Joint, Tables};
use crate::error::{Result, error};
use crate::random::Source;
use crate::simd::{Number, Real};
use crate::special::{Tangent, ln_sum_exp};
use crate::tensor::shape::{Shape, broadcast_all, unravel};
use crate::tensor::{Dense, TryVec, reduce};

/// The formulas of a family of vectors, for one distribution: `params` has the elements of each parameter, in the order
/// of the constructor. All run in f64.
///
/// The family has validated and broadcast parameters, all dtypes, seeded draws and gradients, and works in the wrappers
/// that take vectors. [`Fit::run_from`](crate::Fit::run_from) fits it. The gradient evaluates the formula once for each
/// number that it is taken in.
///
/// ```
/// use variate::rand::{Rng, RngExt};
/// use variate::{define::*, prelude::*};
///
/// variate::family! {
///     /// The arrival times of a process whose waits are exponential.
///     pub vector continuous Arrivals "arrivals" {
///         /// From the rate of each wait.
///         new(rates[1]: Positive);
///     }
/// }
///
/// impl VectorFamily for Arrivals {
///     const SUPPORT: Support = Support::Ordered;
///
///     fn log_prob<R: Real>(params: &[&[R]], x: &[R]) -> R {
///         let wait = |i: usize| if i == 0 { x[0] } else { x[i] - x[i - 1] };
///         let terms = params[0].iter().enumerate().map(|(i, &rate)| rate.ln() - rate * wait(i));
///         x[0].lt(0.0).pick(f64::NEG_INFINITY, terms.fold(R::from(0.0), |sum, term| sum + term))
///     }
///
///     fn sample(params: &[&[f64]], rng: &mut dyn Rng, out: &mut [f64]) {
///         let mut time = 0.0;
///         for (slot, rate) in out.iter_mut().zip(params[0]) {
///             time -= scalar::ln_1p(-rng.random::<f64>()) / rate;
///             *slot = time;
///         }
///     }
/// }
///
/// let arrivals = Arrivals::new([1.0, 1.0, 1.0])?;
/// assert_eq!(arrivals.sample(&mut Stream::new(1), 5)?.shape(), [5, 3]);
/// assert_eq!(arrivals.log_prob([0.5, 1.0, 3.0])?[[]], -3.0);
/// # Ok::<(), variate::Error>(())
/// ```
pub trait VectorFamily: 'static {
    /// The set that the vectors lie in: one of vectors, or one of numbers that holds for each element.
    const SUPPORT: Support;

    /// The length of a vector, or an error for parameters that do not fit together. By default it is that of the
    /// longest parameter, and any other has that length too, or one element.
    fn dimension(params: &[&[f64]]) -> Result<usize> {
        let longest = params.iter().map(|param| param.len()).max().unwrap_or(0);
        match params.iter().find(|param| param.len() != longest && param.len() != 1) {
            Some(other) => Err(error!(
                Shape,
                "its parameters have {longest} and {} elements, not the same number",
                other.len()
            )),
            None => Ok(longest),
        }
    }

    /// The log of the density or of the mass, at a vector that keeps the support's fixed bounds, its order or its sum of
    /// 1. Any other rule of the support is the formula's to test.
    fn log_prob<R: Real>(params: &[&[R]], x: &[R]) -> R;

    /// Writes one draw. The generator is that of this draw alone.
    fn sample(params: &[&[f64]], rng: &mut dyn Rng, out: &mut [f64]);

    /// A summary of element `i`; the entropy is that of the whole. By default it is an error to ask.
    fn moment(_params: &[&[f64]], _moment: Summary, _i: usize) -> Option<f64> {
        None
    }

    /// The covariance of two different elements. By default it is an error to ask.
    fn covariance(_params: &[&[f64]], _i: usize, _j: usize) -> Option<f64> {
        None
    }
}

struct Formulas<F>(PhantomData<fn() -> F>);

/// The driver of a form. It fails to compile if the formulas do not fit their declaration.
pub const fn vector_driver<F: VectorFamily>(is_discrete: bool) -> AnyDriver {
    assert!(
        F::SUPPORT.is_discrete() == is_discrete,
        "a family is declared discrete if, and only if, its support is integers"
    );
    assert!(
        !matches!(
            F::SUPPORT,
            Support::PositiveDefinite
                | Support::CorrelationCholesky
                | Support::Correlation
                | Support::Orthogonal
        ),
        "the support is one of matrices"
    );
    AnyDriver(const { &JointDriver(&Formulas::<F>(PhantomData)) })
}

/// Whether a vector keeps the rules of a support that do not depend on the parameters.
fn is_inside(support: Support, x: &[f64], tolerance: f64) -> bool {
    let (low, high) = support.fixed_ends();
    let is_element = |x: &f64| {
        (low..=high).contains(x) && x.is_finite() && (!support.is_discrete() || x.fract() == 0.0)
    };
    x.iter().all(is_element)
        && match support {
            Support::Simplex => (reduce::sum(x) - 1.0).abs() <= tolerance,
            Support::LogSimplex => ln_sum_exp(x).abs() <= tolerance,
            Support::Ordered => x.is_sorted(),
            Support::ZeroSum => reduce::sum(x).abs() <= tolerance * crate::linalg::length(x),
            Support::HalfPlane => x[x.len() - 1] >= 0.0,
            Support::Sphere => (crate::linalg::length(x) - 1.0).abs() <= tolerance,
            _ => true,
        }
}

/// The formula on the parameters' rows and then a vector, each number made by `convert` from its row and its place.
fn evaluate<F: VectorFamily, R: Real>(
    rows: &[&[f64]],
    convert: impl Fn(f64, [usize; 2]) -> R,
) -> Result<R> {
    let own = |(j, row): (usize, &&[f64])| {
        row.iter().enumerate().map(|(i, &x)| convert(x, [j, i])).try_vec()
    };
    let rows = rows.iter().enumerate().map(own).try_vec_ok()?;
    let params: Vec<_> = rows[..rows.len() - 1].iter().map(Vec::as_slice).collect();
    Ok(F::log_prob(&params, &rows[rows.len() - 1]))
}

impl<F: VectorFamily> Joint for Formulas<F> {
    fn support(&self) -> Support {
        F::SUPPORT
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        let tables =
            (0..given.values.len()).map(|place| given.table(place)).collect::<Result<Tables>>()?;
        let (batch, mut dimension) = (broadcast_all(tables.iter().map(Dense::lead))?, None);
        for position in 0..batch.iter().product() {
            let index = unravel(position, &batch);
            let own =
                F::dimension(&tables.iter().map(|table| table.row_at(&index)).collect::<Vec<_>>())?;
            if let Some(other) = dimension.replace(own).filter(|&other| other != own) {
                return Err(error!(
                    Shape,
                    "the vectors of a batch have one length, not {other} and {own}"
                ));
            }
        }
        let dimension = dimension
            .filter(|&own| own > 0)
            .ok_or_else(|| error!(Shape, "its parameters must not be empty"))?;
        Ok((Shape::from_slice(&[dimension]), tables))
    }

    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        for (event, slot) in events.chunks(at.width()).zip(out) {
            *slot = match is_inside(F::SUPPORT, event, at.tolerance()) {
                true => {
                    evaluate::<F, Number>(&[&at.rows[..], &[event]].concat(), |x, _| Number(x))?.0
                }
                false => f64::NEG_INFINITY,
            };
        }
        Ok(())
    }

    fn sample(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        frame.simulate(source, &|at, rng, draw| F::sample(&at.rows, rng, draw))
    }

    fn gradient(
        &self,
        at: &At<'_>,
        events: &mut [f64],
        weights: &[f64],
        out: &mut [&mut [f64]],
    ) -> Result<()> {
        // The float parameters are the last ones.
        let (count, integers) = (at.rows.len(), at.rows.len() - out.len());
        for (event, weight) in events.chunks_mut(at.width()).zip(weights) {
            let rows = [&at.rows[..], &[event]].concat();
            let slope = |varied: [usize; 2]| {
                evaluate::<F, Tangent<Number>>(&rows, |x, place| {
                    Tangent::new(Number(x), place == varied)
                })
                .map(|log| log.slope().0)
            };
            for (j, sums) in out.iter_mut().enumerate() {
                for (i, sum) in sums.iter_mut().enumerate() {
                    *sum += weight * slope([integers + j, i])?;
                }
            }
            let by_value = (0..at.width())
                .map(|i| if F::SUPPORT.is_discrete() { Ok(0.0) } else { slope([count, i]) })
                .try_vec_ok()?;
            event.copy_from_slice(&by_value);
        }
        Ok(())
    }

    fn summary(&self, at: &At<'_>, summary: Summary, i: usize) -> Option<f64> {
        let root = || {
            F::moment(&at.rows, Summary::Variance, i)
                .filter(|_| summary == Summary::StdDev)
                .map(f64::sqrt)
        };
        F::moment(&at.rows, summary, i).or_else(root)
    }

    fn covariance(&self, at: &At<'_>, i: usize, j: usize) -> Option<f64> {
        F::covariance(&at.rows, i, j)
    }
}

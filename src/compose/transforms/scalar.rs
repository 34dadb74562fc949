//! Transforms of numbers.

use std::f64::consts::LN_2;
use std::sync::Arc;

use super::formulas::{self, Formulas};
use super::{Recipe, Transform};
use crate::api::constraint::{Constraint, Parameter};
use crate::api::params::{Entry, Params};
use crate::compose::toolkit::*;
use crate::simd::{Lane, Mask, Real, map_lanes};
use crate::special::is_negative;
use crate::special::logs::{
    ln_1m_exp, ln_logistic, ln_quotient, logit, of, sigmoid, softplus, tanh,
};
use crate::tensor::shape::broadcast_all;
use crate::tensor::violations::{Condition, describe};
use crate::tensor::walk::Few;

/// A monotone function with `N` parameters. Each formula must be `#[inline(always)]`.
trait Curve<const N: usize> {
    const UNROUNDED: &'static Formulas;

    fn forward<R: Real>(params: [R; N], x: R) -> R;
    fn inverse<R: Real>(params: [R; N], y: R) -> R;
    fn ln_slope<R: Real>(params: [R; N], x: R) -> R;

    /// The derivatives of the image and of `ln_slope`: in `x`, and then in each parameter.
    fn slopes(params: [f64; N], x: f64) -> ([f64; 2], [[f64; 2]; N]);

    /// Rules beyond the constraints.
    fn check(_params: &[TensorRef<'_>]) -> Result<()> {
        Ok(())
    }
}

fn write(
    params: &[AnyTensor],
    value: &TensorRef<'_>,
    out: TensorMut<'_>,
    kernel: fn(&[&[f64]], &mut [f64]) -> bool,
) -> Result<()> {
    let params = params.iter().map(AnyTensor::as_tensor).collect::<Result<Few<_>>>()?;
    out.map_blocks(&params.iter().chain([value]).collect::<Few<_>>(), 4, &|_, columns, results| {
        kernel(columns, results);
        Ok(())
    })
}

fn write_gradient<C: Curve<N>, const N: usize>(
    params: &[AnyTensor],
    by: Option<usize>,
    at: [&TensorRef<'_>; 3],
    out: TensorMut<'_>,
) -> Result<()> {
    let params = params.iter().map(AnyTensor::as_tensor).collect::<Result<Few<_>>>()?;
    out.map_blocks(
        &at.into_iter().chain(&params).collect::<Few<_>>(),
        16,
        &|_, columns, results| {
            for (i, result) in results.iter_mut().enumerate() {
                let (by_value, by_params) =
                    C::slopes(std::array::from_fn(|j| columns[3 + j][i]), columns[0][i]);
                let [image, volume] =
                    by.and_then(|place| by_params.get(place).copied()).unwrap_or(by_value);
                *result = weighted(columns[1][i], image) + weighted(columns[2][i], volume);
            }
            Ok(())
        },
    )
}

fn validate<C: Curve<N>, const N: usize>(
    rules: [(&'static str, Constraint); N],
    values: &[AnyTensor],
) -> Result<()> {
    let values = values.iter().map(AnyTensor::as_tensor).collect::<Result<Vec<_>>>()?;
    for ((name, constraint), value) in rules.into_iter().zip(&values) {
        Parameter::plain(name, constraint).check(value, values[0].dtype())?;
    }
    broadcast_all(values.iter().map(TensorRef::shape))?;
    C::check(&values)
}

/// A parameter that may be infinite is an end of an interval.
fn params<'a, const N: usize>(
    rules: [(&'static str, Constraint); N],
    values: &'a [AnyTensor],
) -> Params<'a> {
    let entries = rules.into_iter().zip(values).filter_map(|((name, constraint), value)| {
        let role = if constraint == Constraint::Extended { Role::Bound } else { Role::Shape };
        Some(Entry { role, ..Entry::new(name, value.as_tensor().ok()?, 0) })
    });
    entries.fold(Params::default(), Params::with_entry)
}

fn expect_nonzero(name: &str, value: &TensorRef<'_>) -> Result<()> {
    match (0..value.len()).find(|&i| value.at(i).to_f64() == 0.0) {
        Some(i) => Err(error!(
            Parameter,
            "`{name}` must not be 0, but {}",
            describe(name, value, &unravel(i, value.shape()))
        )),
        None => Ok(()),
    }
}

/// Declares the type of a [`Curve`].
macro_rules! curve {
    ($(#[$doc:meta])* $type:ident $name:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $type;

        impl Transform for $type {
            curve!(@ $name, _this => &[]);
        }
    };
    ($(#[$doc:meta])* $type:ident $name:literal, $(#[$about:meta])* new($($param:ident: $rule:ident),+)) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $type(Vec<AnyTensor>);

        impl $type {
            $(#[$about])*
            pub fn new<P: Float>($($param: impl AsTensor<P>),+) -> Result<Self> {
                Self::of([$(AnyTensor::from($param.into_array()?)),+])
            }

            pub(super) fn of(values: impl Into<Vec<AnyTensor>>) -> Result<Self> {
                let values = values.into();
                let checked = validate::<Self, _>([$((stringify!($param), Constraint::$rule)),+], &values);
                checked.map(|()| Self(values)).map_err(|error| error.within($name))
            }
        }

        impl Transform for $type {
            curve!(@ $name, this => &this.0);

            fn params(&self) -> Params<'_> {
                params([$((stringify!($param), Constraint::$rule)),+], &self.0)
            }

            fn with_params(&self, values: &[(&str, TensorRef<'_>)]) -> Result<Arc<dyn Transform>> {
                Ok(Arc::new(Self::of(self.params().merged(values)?)?))
            }
        }
    };
    (@ $name:literal, $this:ident => $values:expr) => {
        fn name(&self) -> &str {
            $name
        }

        fn recipe(&self) -> Recipe<'_> {
            Recipe { formulas: Some(<Self as Curve<_>>::UNROUNDED), ..Recipe::NAMED }
        }

        fn write_gradient(&self, by: Option<usize>, at: [&TensorRef<'_>; 3], out: TensorMut<'_>) -> Result<()> {
            let $this = self;
            write_gradient::<Self, _>($values, by, at, out)
        }

        curve!(@@ $this => $values; write_forward forward, write_inverse inverse, write_log_jacobian ln_slope);
    };
    (@@ $this:ident => $values:expr; $($method:ident $formula:ident),*) => {$(
        fn $method(&self, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
            let $this = self;
            write($values, value, out, |columns, results| {
                map_lanes(columns, results, #[inline(always)] |params, [x]: [Lane<f64>; 1], []| <Self as Curve<_>>::$formula(params, x))
            })
        }
    )*};
}

curve! {
    /// `loc + scale x`.
    Affine "affine",
    /// The scale may be negative, but not 0.
    new(loc: Finite, scale: Finite)
}

impl Curve<2> for Affine {
    const UNROUNDED: &'static Formulas = &formulas::AFFINE;

    #[inline(always)]
    fn forward<R: Real>([loc, scale]: [R; 2], x: R) -> R {
        scale.mul_add(x, loc)
    }

    #[inline(always)]
    fn inverse<R: Real>([loc, scale]: [R; 2], y: R) -> R {
        (y - loc).is_finite().pick((y - loc) / scale, y / scale - loc / scale)
    }

    #[inline(always)]
    fn ln_slope<R: Real>([_, scale]: [R; 2], x: R) -> R {
        x.eq(x).pick(scale.abs().ln(), x)
    }

    fn slopes([_, scale]: [f64; 2], x: f64) -> ([f64; 2], [[f64; 2]; 2]) {
        ([scale, 0.0], [[1.0, 0.0], [x, 1.0 / scale]])
    }

    fn check(params: &[TensorRef<'_>]) -> Result<()> {
        expect_nonzero("scale", &params[1])
    }
}

curve! {
    /// `exp(x)`, onto the positive numbers.
    Exp "exp"
}

impl Curve<0> for Exp {
    const UNROUNDED: &'static Formulas = &formulas::EXP;

    #[inline(always)]
    fn forward<R: Real>([]: [R; 0], x: R) -> R {
        x.exp()
    }

    #[inline(always)]
    fn inverse<R: Real>([]: [R; 0], y: R) -> R {
        y.ln()
    }

    #[inline(always)]
    fn ln_slope<R: Real>([]: [R; 0], x: R) -> R {
        x
    }

    fn slopes([]: [f64; 0], x: f64) -> ([f64; 2], [[f64; 2]; 0]) {
        ([exp(x), 1.0], [])
    }
}

curve! {
    /// `ln(1 + exp(x))`, onto the positive numbers.
    Softplus "softplus"
}

impl Curve<0> for Softplus {
    const UNROUNDED: &'static Formulas = &formulas::SOFTPLUS;

    #[inline(always)]
    fn forward<R: Real>([]: [R; 0], x: R) -> R {
        softplus(x)
    }

    #[inline(always)]
    fn inverse<R: Real>([]: [R; 0], y: R) -> R {
        y + ln_1m_exp(-y)
    }

    #[inline(always)]
    fn ln_slope<R: Real>([]: [R; 0], x: R) -> R {
        -softplus(-x)
    }

    fn slopes([]: [f64; 0], x: f64) -> ([f64; 2], [[f64; 2]; 0]) {
        ([of::sigmoid(x), of::sigmoid(-x)], [])
    }
}

curve! {
    /// `1/(1 + exp(-x))`, onto 0 to 1.
    #[doc(alias("Logistic", "expit"))]
    Sigmoid "sigmoid"
}

impl Curve<0> for Sigmoid {
    const UNROUNDED: &'static Formulas = &formulas::SIGMOID;

    #[inline(always)]
    fn forward<R: Real>([]: [R; 0], x: R) -> R {
        sigmoid(x)
    }

    #[inline(always)]
    fn inverse<R: Real>([]: [R; 0], y: R) -> R {
        logit(y)
    }

    #[inline(always)]
    fn ln_slope<R: Real>([]: [R; 0], x: R) -> R {
        ln_logistic(x)
    }

    fn slopes([]: [f64; 0], x: f64) -> ([f64; 2], [[f64; 2]; 0]) {
        ([of::sigmoid(x) * of::sigmoid(-x), -of::tanh(0.5 * x)], [])
    }
}

curve! {
    /// `tanh(x)`, onto -1 to 1.
    Tanh "tanh"
}

impl Curve<0> for Tanh {
    const UNROUNDED: &'static Formulas = &formulas::TANH;

    #[inline(always)]
    fn forward<R: Real>([]: [R; 0], x: R) -> R {
        tanh(x)
    }

    #[inline(always)]
    fn inverse<R: Real>([]: [R; 0], y: R) -> R {
        ((y.abs() * 2.0 / (-y.abs() + 1.0)).ln_1p() * 0.5).copysign(y)
    }

    #[inline(always)]
    fn ln_slope<R: Real>([]: [R; 0], x: R) -> R {
        x.abs().lt(0.5).pick((-tanh(x).square()).ln_1p(), ln_logistic(x * 2.0) + 2.0 * LN_2)
    }

    fn slopes([]: [f64; 0], x: f64) -> ([f64; 2], [[f64; 2]; 0]) {
        ([4.0 * of::sigmoid(2.0 * x) * of::sigmoid(-2.0 * x), -2.0 * of::tanh(x)], [])
    }
}

curve! {
    /// `x^exponent`, of `x ≥ 0`.
    Power "power",
    /// The exponent may be negative, but not 0.
    new(exponent: Finite)
}

impl Curve<1> for Power {
    const UNROUNDED: &'static Formulas = &formulas::POWER;

    #[inline(always)]
    fn forward<R: Real>([exponent]: [R; 1], x: R) -> R {
        (x.ln() * exponent).exp()
    }

    #[inline(always)]
    fn inverse<R: Real>([exponent]: [R; 1], y: R) -> R {
        (y.ln() / exponent).exp()
    }

    #[inline(always)]
    fn ln_slope<R: Real>([exponent]: [R; 1], x: R) -> R {
        x.ge(0.0).pick(exponent.abs().ln() + (exponent - 1.0).times_log(x.ln()), f64::NAN)
    }

    fn slopes([exponent]: [f64; 1], x: f64) -> ([f64; 2], [[f64; 2]; 1]) {
        let (log, slope) = (ln(x), exp(weighted(exponent - 1.0, ln(x))));
        (
            [exponent * slope, weighted(exponent - 1.0, 1.0 / x)],
            [[weighted(slope * x, log), 1.0 / exponent + log]],
        )
    }

    fn check(params: &[TensorRef<'_>]) -> Result<()> {
        expect_nonzero("exponent", &params[0])
    }
}

curve! {
    /// A rising map onto an interval: `x` itself if it has no end, `low + exp(x)` or `high - exp(-x)`
    /// if it has one, and `low + (high - low) sigmoid(x)` if it has two.
    Interval "interval",
    /// From the ends, which may be infinite, with `low < high`.
    new(low: Extended, high: Extended)
}

/// The result for an interval with two ends, only the lower, only the upper, or none.
#[inline(always)]
fn by_ends<R: Real>([low, high]: [R; 2], [both, lower, upper, none]: [R; 4]) -> R {
    low.is_finite().pick(high.is_finite().pick(both, lower), high.is_finite().pick(upper, none))
}

impl Curve<2> for Interval {
    const UNROUNDED: &'static Formulas = &formulas::INTERVAL;

    #[inline(always)]
    fn forward<R: Real>(ends @ [low, high]: [R; 2], x: R) -> R {
        // From the nearer end, which keeps the digits there.
        let inside = (sigmoid(-x.abs()) * 2.0)
            .copysign(-x)
            .mul_add(high * 0.5 - low * 0.5, is_negative(x).pick(low, high));
        let distance = low.is_finite().pick(x, -x).exp();
        by_ends(ends, [inside, low + distance, high - distance, x])
    }

    #[inline(always)]
    fn inverse<R: Real>([low, high]: [R; 2], y: R) -> R {
        let (above, below) =
            (low.is_finite().pick(y - low, 1.0), high.is_finite().pick(high - y, 1.0));
        (low.is_finite() | high.is_finite()).pick(ln_quotient(above, below), y)
    }

    #[inline(always)]
    fn ln_slope<R: Real>(ends @ [low, high]: [R; 2], x: R) -> R {
        by_ends(
            ends,
            [(high * 0.5 - low * 0.5).ln() + LN_2 + ln_logistic(x), x, -x, x.eq(x).pick(0.0, x)],
        )
    }

    fn slopes([low, high]: [f64; 2], x: f64) -> ([f64; 2], [[f64; 2]; 2]) {
        let (p, q, width) = (of::sigmoid(x), of::sigmoid(-x), high - low);
        match (low.is_finite(), high.is_finite()) {
            (true, true) => {
                ([high.midpoint(-low) * p * q * 2.0, q - p], [[q, -1.0 / width], [p, 1.0 / width]])
            }
            (true, false) => ([exp(x), 1.0], [[1.0, 0.0], [0.0; 2]]),
            (false, true) => ([exp(-x), -1.0], [[0.0; 2], [1.0, 0.0]]),
            (false, false) => ([1.0, 0.0], [[0.0; 2]; 2]),
        }
    }

    fn check(params: &[TensorRef<'_>]) -> Result<()> {
        let found = Condition::Less.violations(&params[0], &params[1], 1)?;
        let Some(index) = found.first.first() else { return Ok(()) };
        Err(error!(
            Parameter,
            "`low` must be less than `high`, but {} and {}",
            describe("low", &params[0], index),
            describe("high", &params[1], index)
        ))
    }
}

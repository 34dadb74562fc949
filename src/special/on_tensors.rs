//! The public special functions.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use ndarray::ArrayD;

use super::extended::ExtendedFloat;
use super::gaussian::{self, erf_tail, normal_tail};
use super::incomplete::{beta_inverse, beta_tail, gamma_inverse, gamma_tail};
use super::saddle::{self};
use super::zeta::PowerSum;
use super::{Chance, TailMass, bessel, bessel_orders, logs, noncentral, polygamma};
use crate::dtype::Float;
use crate::error::{Result, error};
use crate::simd::scalar::{self, ln};
use crate::simd::{Lane, Mask, Real, map_lanes};
use crate::tensor::shape::broadcast_all;
use crate::tensor::violations::{Domain, expect_within};
use crate::tensor::{AsTensor, TensorMut, TensorRef, collect, reduce};

const ANY: Domain = Domain(f64::NEG_INFINITY, f64::INFINITY, "a number");
const POSITIVE: Domain = Domain(f64::from_bits(1), f64::MAX, "positive and finite");
const NON_NEGATIVE: Domain = Domain(0.0, f64::INFINITY, "non-negative");
const SIZE: Domain = Domain(0.0, f64::MAX, "non-negative and finite");
const UNIT: Domain = Domain::PROBABILITY;

type Kernel = fn(&[&[f64]], &mut [f64]);

fn apply(
    inputs: &[(&str, Domain, TensorRef<'_>)],
    cost: usize,
    kernel: Kernel,
    out: TensorMut<'_>,
) -> Result<()> {
    inputs.iter().try_for_each(|(name, domain, tensor)| expect_within(name, tensor, *domain))?;
    let tensors: Vec<_> = inputs.iter().map(|input| &input.2).collect();
    out.map_blocks(&tensors, cost, &|_, columns, results| {
        kernel(columns, results);
        Ok(())
    })
}

/// Defines functions from a formula on `lanes`, on one `scalar` element, or on lanes with a
/// scalar one for those that come out NaN.
macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($($x:ident: $domain:expr),+) $(lanes $lanes:expr)? $(, scalar $scalar:expr)?;)*) => {$(
        $(#[$doc])*
        pub fn $name<P: Float>($($x: impl AsTensor<P>),+) -> Result<ArrayD<P>> {
            functions!(@kernel [$($x),+] [$($lanes)?] [$($scalar)?]);
            let inputs = [$((stringify!($x), $domain, $x.as_tensor())),+];
            let result = broadcast_all(inputs.iter().map(|input| input.2.shape()))
                .and_then(|shape| collect(&shape, |out| apply(&inputs, 4 * inputs.len().pow(3), kernel, out)));
            result.map_err(|error| error.within(stringify!($name)))
        }
    )*};
    (@kernel $row:tt [$($lanes:expr)?] [$($scalar:expr)?]) => {
        #[inline(never)]
        fn kernel(columns: &[&[f64]], out: &mut [f64]) {
            functions!(@lanes columns out $row $($lanes)?);
            $(for (i, slot) in out.iter_mut().enumerate().filter(|pair| pair.1.is_nan()) {
                let row = std::array::from_fn(|j| columns[j][i]);
                let $row = row;
                if !row.iter().any(|x: &f64| x.is_nan()) {
                    *slot = $scalar;
                }
            })?
        }
    };
    (@lanes $columns:ident $out:ident $row:tt) => { $out.fill(f64::NAN) };
    (@lanes $columns:ident $out:ident $row:tt $lanes:expr) => {
        map_lanes($columns, $out, #[inline(always)] |$row: [Lane<f64>; 1], [], []| $lanes)
    };
}

const LOWER: Lane<f64> = Lane(1.0);

/// The log of the size of gamma, for `x < 0`, by reflection.
fn reflected_ln_gamma(x: f64) -> f64 {
    let sine = Lane::<f64>(x - x.round_ties_even()).sin_cos_pi().0.0.abs();
    if x == x.floor() { f64::INFINITY } else { ln(PI) - ln(sine) - scalar::ln_gamma(1.0 - x) }
}

functions! {
    /// The log of the size of the gamma function: infinite at its poles.
    #[doc(alias("lgamma", "gammaln", "log_gamma"))]
    ln_gamma(x: ANY) lanes x.ge(0.0).pick(x.ln_gamma(), f64::NAN), scalar reflected_ln_gamma(x);
    /// The log of the beta function.
    #[doc(alias("lbeta", "betaln", "log_beta"))]
    ln_beta(a: POSITIVE, b: POSITIVE), scalar saddle::ln_beta(a, b);
    /// The derivative of log-gamma: NaN at its poles.
    #[doc(alias = "psi")]
    digamma(x: ANY), scalar polygamma::digamma(x);
    /// The second derivative of log-gamma: infinite at its poles.
    trigamma(x: ANY), scalar polygamma::trigamma(x);

    /// The error function.
    erf(x: ANY) lanes erf_tail(x.abs()).plain(LOWER).copysign(x);
    /// `1 - erf(x)`.
    erfc(x: ANY) lanes erf_tail(x.abs()).plain(x.gt(0.0).pick(-1.0, 1.0)) + x.le(0.0).pick(1.0, 0.0);
    /// `exp(x²) erfc(x)`.
    erfcx(x: ANY) lanes x.gt(0.0).pick(gaussian::erfcx(x), x.eq(0.0).pick(1.0, f64::NAN)), scalar gaussian::erfcx_at(x);
    /// The inverse of [`erf`].
    #[doc(alias = "erfinv")]
    erf_inv(y: Domain(-1.0, 1.0, "between -1 and 1"))
        lanes (gaussian::deviate(-(-y.abs()).ln_1p()) * FRAC_1_SQRT_2).copysign(y),
        scalar y * f64::INFINITY;
    /// The inverse of [`erfc`].
    #[doc(alias = "erfcinv")]
    erfc_inv(y: Domain(0.0, 2.0, "between 0 and 2"))
        lanes (gaussian::deviate(-y.min(-y + 2.0).ln()) * FRAC_1_SQRT_2).copysign(-y + 1.0),
        scalar (1.0 - y) * f64::INFINITY;
    /// The inverse of [`erfcx`].
    erfcx_inv(y: NON_NEGATIVE), scalar gaussian::erfcx_inverse(y.abs());

    /// The cdf of the standard normal.
    #[doc(alias = "ndtr")]
    normal_cdf(x: ANY) lanes normal_tail(x).plain(LOWER);
    /// The log of [`normal_cdf`].
    #[doc(alias = "log_ndtr")]
    normal_log_cdf(x: ANY) lanes normal_tail(x).log(LOWER);
    /// The inverse of [`normal_cdf`].
    #[doc(alias("ndtri", "probit"))]
    normal_quantile(p: UNIT) lanes gaussian::normal_quantile(TailMass::of_plain(p, LOWER)), scalar (p - 0.5) * f64::INFINITY;
    /// Owen's T function: the integral of `exp(-h²(1 + x²)/2) / (2π(1 + x²))` from 0 to `a`.
    owens_t(h: ANY, a: ANY), scalar gaussian::owens_t(h, a);

    /// The regularised lower incomplete gamma function, `P(a, x)`.
    #[doc(alias = "gammainc")]
    gamma_p(a: POSITIVE, x: NON_NEGATIVE), scalar gamma_tail(a, ExtendedFloat::exact(x)).value(false);
    /// The regularised upper incomplete gamma function, `Q(a, x) = 1 - P(a, x)`.
    #[doc(alias = "gammaincc")]
    gamma_q(a: POSITIVE, x: NON_NEGATIVE), scalar gamma_tail(a, ExtendedFloat::exact(x)).value(true);
    /// The log of [`gamma_p`].
    ln_gamma_p(a: POSITIVE, x: NON_NEGATIVE), scalar gamma_tail(a, ExtendedFloat::exact(x)).ln(false);
    /// The log of [`gamma_q`].
    ln_gamma_q(a: POSITIVE, x: NON_NEGATIVE), scalar gamma_tail(a, ExtendedFloat::exact(x)).ln(true);
    /// The `x` at which [`gamma_p`] is `p`.
    #[doc(alias = "gammaincinv")]
    gamma_p_inv(a: POSITIVE, p: UNIT), scalar gamma_inverse(a, TailMass::new(p, false));
    /// The `x` at which [`gamma_q`] is `q`.
    #[doc(alias = "gammainccinv")]
    gamma_q_inv(a: POSITIVE, q: UNIT), scalar gamma_inverse(a, TailMass::new(q, true));

    /// The regularised incomplete beta function, `I_x(a, b)`.
    #[doc(alias("betainc", "ibeta"))]
    beta_p(a: POSITIVE, b: POSITIVE, x: UNIT), scalar beta_tail(a, b, Chance::from_prob(x)).value(false);
    /// `1 - I_x(a, b)`.
    #[doc(alias("betaincc", "ibetac"))]
    beta_q(a: POSITIVE, b: POSITIVE, x: UNIT), scalar beta_tail(a, b, Chance::from_prob(x)).value(true);
    /// The log of [`beta_p`].
    ln_beta_p(a: POSITIVE, b: POSITIVE, x: UNIT), scalar beta_tail(a, b, Chance::from_prob(x)).ln(false);
    /// The log of [`beta_q`].
    ln_beta_q(a: POSITIVE, b: POSITIVE, x: UNIT), scalar beta_tail(a, b, Chance::from_prob(x)).ln(true);
    /// The `x` at which [`beta_p`] is `p`.
    #[doc(alias = "betaincinv")]
    beta_p_inv(a: POSITIVE, b: POSITIVE, p: UNIT), scalar beta_inverse(a, b, TailMass::new(p, false));
    /// The `x` at which [`beta_q`] is `q`.
    #[doc(alias = "betainccinv")]
    beta_q_inv(a: POSITIVE, b: POSITIVE, q: UNIT), scalar beta_inverse(a, b, TailMass::new(q, true));

    /// `exp(-|x|) I0(x)`, the scaled modified Bessel function of order 0.
    #[doc(alias = "i0e")]
    bessel_i0e(x: ANY) lanes bessel::i0e(x.abs());
    /// `exp(-|x|) I1(x)`, the scaled modified Bessel function of order 1.
    #[doc(alias = "i1e")]
    bessel_i1e(x: ANY) lanes bessel::i1e(x.abs()).copysign(x);
    /// The log of the modified Bessel function of the first kind, `I(order, x)`.
    #[doc(alias("iv", "ive", "besselI", "log_modified_bessel_first_kind"))]
    ln_bessel_i(order: SIZE, x: NON_NEGATIVE), scalar bessel_orders::ln_bessel_i(order, x);
    /// The log of the modified Bessel function of the second kind, `K(order, x)`.
    #[doc(alias("kv", "kve", "besselK"))]
    ln_bessel_k(order: Domain(f64::MIN, f64::MAX, "finite"), x: NON_NEGATIVE), scalar super::hyperbola::ln_bessel_k(order, x);
    /// Marcum's Q function: the chance that a noncentral chi-squared of `2 order` degrees of freedom and
    /// noncentrality `a²` exceeds `b²`.
    #[doc(alias = "marcumq")]
    marcum_q(order: POSITIVE, a: SIZE, b: NON_NEGATIVE), scalar noncentral::marcum(order, a, b).value(true);
    /// Hurwitz's zeta function: the sum of `(q + n)^-s` over `n ≥ 0`. At `q = 1` it is Riemann's.
    #[doc(alias = "zeta")]
    hurwitz_zeta(s: Domain(1f64.next_up(), f64::MAX, "above 1 and finite"), q: POSITIVE), scalar PowerSum::new(s, q).value();

    /// `ln(1 + exp(x))`.
    softplus(x: ANY) lanes logs::softplus(x);
    /// `ln(exp(a) + exp(b))`.
    #[doc(alias = "logaddexp")]
    log_add_exp(a: ANY, b: ANY), scalar logs::of::ln_add_exp(a, b);
}

/// `ln(sum(exp(x)))` along the last axis, which the result lacks. An empty sum gives minus infinity.
#[doc(alias = "logsumexp")]
pub fn log_sum_exp<P: Float>(x: impl AsTensor<P>) -> Result<ArrayD<P>> {
    fn write(x: &TensorRef<'_>, width: usize, out: TensorMut<'_>) -> Result<()> {
        let values = x.to_row_major::<f64>()?;
        out.map_blocks(&[], width + 16, &|start, _, results| {
            results
                .iter_mut()
                .zip(start..)
                .for_each(|(result, row)| *result = ln_sum_exp(&values[row * width..][..width]));
            Ok(())
        })
    }
    let x = x.as_tensor();
    let (&width, shape) = x
        .shape()
        .split_last()
        .ok_or_else(|| error!(Shape, "log_sum_exp: `x` needs an axis to sum along"))?;
    collect(shape, |out| write(&x, width, out))
}

/// `ln(sum(exp(logs)))`.
pub(crate) fn ln_sum_exp(logs: &[f64]) -> f64 {
    let (low, top) = <f64 as crate::simd::Native>::extremes(logs);
    let Some(place) =
        logs.iter().position(|&log| log == top).filter(|_| top.is_finite() && !low.is_nan())
    else {
        return if logs.is_empty() {
            f64::NEG_INFINITY
        } else if low.is_nan() {
            low
        } else {
            top
        };
    };
    // Without the greatest term, so that a result near it keeps its digits.
    let (mut powers, mut rest) = ([0.0; 256], 0.0);
    for part in logs[..place].chunks(powers.len()).chain(logs[place + 1..].chunks(powers.len())) {
        map_lanes(
            &[part],
            &mut powers[..part.len()],
            #[inline(always)]
            |[log]: [Lane<f64>; 1], [], []| (log - top).exp(),
        );
        rest += reduce::sum(&powers[..part.len()]);
    }
    top + scalar::ln_1p(rest)
}

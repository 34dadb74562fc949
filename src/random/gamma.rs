//! Gamma draws (Marsaglia and Tsang, 2000), and ratios of them.
//!
//! Below concentration 1, `G(a) = G(a + 1) U^(1/a)`. That factor stays a logarithm for as long as
//! possible, since it underflows easily.

use super::draws::Subroutine;
use super::{Draws, Noise, Uniform, lanes};
use crate::simd::{Mask, Real};
use crate::special::logs::sigmoid;

/// `d (1 + y)^3`, keeping the digits of a small `y`.
#[inline(always)]
fn candidate<R: Real>(d: R, y: R) -> R {
    let w = y + 1.0;
    y.gt(-0.25).pick((y * y.mul_add(y + 3.0, 3.0)).mul_add(d, d), d * w * w * w)
}

/// `G(a)`, or `G(a + 1)` where `a < 1`.
#[inline(always)]
fn body<D: Draws>(draws: &mut D, a: D::Column) -> D::Column {
    draws.compiled::<MarsagliaTsang>(a)
}

struct MarsagliaTsang;

impl Subroutine for MarsagliaTsang {
    #[inline(never)]
    fn sample<D: Draws>(draws: &mut D, a: D::Column) -> D::Column {
        let d = lanes!(draws, |a| a + a.lt(1.0).pick(2.0 / 3.0, -1.0 / 3.0));
        let c = lanes!(draws, |d| (d.sqrt() * 3.0).recip());
        // An attempt is accepted with probability exp(3d h), h = ln(1 + y) - y + y^2/2 - y^3/3.
        // The first term of h's series bounds it, and leaves hardly more than the true rejections.
        draws.reject(
            [d, c],
            [Noise::Normal, Noise::Coarse],
            #[inline(always)]
            |[d, c], [z, u]| {
                let y = c * z;
                let sure =
                    (Uniform(-u).value() * (y + 1.0).min(1.0)).gt((y * z).square() * (1.0 / 12.0));
                sure.pick(candidate(d, y), f64::NAN)
            },
            #[inline(always)]
            |[d, c], [z, u]| {
                let y = c * z;
                let series = y.polynomial(&[
                    -1.0 / 4.0,
                    1.0 / 5.0,
                    -1.0 / 6.0,
                    1.0 / 7.0,
                    -1.0 / 8.0,
                    1.0 / 9.0,
                ]);
                let direct = (y * y).mul_add(y.mul_add(-1.0 / 3.0, 0.5), y.ln_1p_minus());
                let exponent =
                    y.abs().lt(1.0 / 32.0).pick((y * z).square() * series / 3.0, direct * d * 3.0);
                (y.gt(-1.0) & Uniform(u).exponential().gt(-exponent))
                    .pick(candidate(d, y), f64::NAN)
            },
        )
    }
}

/// `-ln(U)` where `a < 1`, else 0.
fn shortfall<D: Draws>(draws: &mut D, a: D::Column) -> D::Column {
    let e = draws.noise(Noise::Exponential);
    lanes!(draws, |a, e| a.lt(1.0).pick(e, 0.0))
}

/// A gamma draw `g` with rate 1, handed to `plain`; or where it might underflow, `ln(g)` handed
/// to `logged`.
pub(crate) fn with_gamma<D: Draws>(
    draws: &mut D,
    a: D::Column,
    plain: impl FnOnce(&mut D, D::Column) -> D::Column,
    logged: impl FnOnce(&mut D, D::Column) -> D::Column,
) -> D::Column {
    let (g, small) = gamma_parts(draws, a);
    draws.either(
        small,
        |draws| {
            let ln_g = ln_small_gamma(draws, a, g);
            logged(draws, ln_g)
        },
        |draws| plain(draws, g),
    )
}

#[inline(never)]
fn gamma_parts<D: Draws>(draws: &mut D, a: D::Column) -> (D::Column, D::Column) {
    (body(draws, a), lanes!(draws, |a| -a + 1.0))
}

#[inline(never)]
fn ln_small_gamma<D: Draws>(draws: &mut D, a: D::Column, g: D::Column) -> D::Column {
    let e = shortfall(draws, a);
    lanes!(draws, |a, g, e| g.ln() - e / a)
}

/// Independent gamma draws `g` and `h` handed to `plain`; or where either might underflow,
/// `ln(g/h)` handed to `logged`.
pub(crate) fn with_gamma_pair<D: Draws>(
    draws: &mut D,
    [a, b]: [D::Column; 2],
    plain: impl FnOnce(&mut D, D::Column, D::Column) -> D::Column,
    logged: impl FnOnce(&mut D, D::Column) -> D::Column,
) -> D::Column {
    let (g, h) = (body(draws, a), body(draws, b));
    let small = lanes!(draws, |a, b| -a.min(b) + 1.0);
    draws.either(
        small,
        |draws| {
            let ln_ratio = ln_small_ratio(draws, [a, b, g, h]);
            logged(draws, ln_ratio)
        },
        |draws| plain(draws, g, h),
    )
}

#[inline(never)]
fn ln_small_ratio<D: Draws>(draws: &mut D, [a, b, g, h]: [D::Column; 4]) -> D::Column {
    let (e, f) = (shortfall(draws, a), shortfall(draws, b));
    // Scaled by the lesser concentration, so that two overflows do not meet as NaN.
    lanes!(draws, |a, b, g, h, e, f| {
        let least = a.min(b);
        (g / h).ln() + (f * (least / b) - e * (least / a)) / least
    })
}

/// A beta draw.
#[inline(never)]
pub(crate) fn beta<D: Draws>(draws: &mut D, concentrations: [D::Column; 2]) -> D::Column {
    with_gamma_pair(
        draws,
        concentrations,
        |draws, g, h| {
            lanes!(draws, |g, h| {
                let share = g.min(h) * 0.5 / g.mul_add(0.5, h * 0.5);
                g.lt(h).pick(share, -share + 1.0)
            })
        },
        |draws, ln_ratio| lanes!(draws, |ln_ratio| sigmoid(ln_ratio)),
    )
}

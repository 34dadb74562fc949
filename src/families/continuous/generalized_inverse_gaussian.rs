use crate::families::toolkit::*;
use crate::special::falling::Falling;
use crate::special::gaussian::normal_quantile_at;
use crate::special::hump;
use crate::special::hyperbola::Hyperbola;

family! {
    /// The generalised inverse Gaussian distribution. The gamma and the inverse gamma are its limits, and index
    /// -1/2 gives the inverse Gaussian.
    ///
    /// Density: `z^(p-1) exp(-ω (z + 1/z)/2) / (2 K(p, ω) scale)`, with `z = x/scale`, `p = index`, `ω =
    /// concentration` and the modified Bessel function `K`.
    ///
    /// The index and the concentration are SciPy's `p` and `b`. From the textbook's χ and ψ, the concentration is
    /// `√(χψ)` and the scale `√(χ/ψ)`.
    ///
    #[cfg_attr(doc, doc = plot!("generalized_inverse_gaussian"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let variance = GeneralizedInverseGaussian::new(-0.5f64, 3.0, 2.0)?;
    /// assert!((variance.mean_one()? - 2.0).abs() < 1e-13);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// The log of a draw has a log-concave density, and is drawn by rejection under its tangents (Devroye, 2014).
    /// Tails and moments are integrals in that log.
    #[doc(alias("geninvgauss", "GIG", "dgig", "Sichel"))]
    pub continuous GeneralizedInverseGaussian "generalized_inverse_gaussian" {
        /// From an index within ±1e15, a concentration from 1e-30 to 1e30, and the scale.
        new(index: Finite, concentration: Positive, scale: Positive as Scale) = Formulas;
    }
}

pub struct Formulas;

/// [`Hyperbola::walls`], and its centre.
pub(super) fn walls<R: Real>(index: R, omega: R) -> [R; 3] {
    let sum = index.mul_add(index, omega * omega).sqrt() + index.abs();
    let (large, small, is_rising) = (sum * 0.5, omega * 0.5 * (omega / sum), index.ge(0.0));
    [
        is_rising.pick(large, small),
        is_rising.pick(small, large),
        is_rising.pick(sum / omega, omega / sum),
    ]
}

/// [`Hyperbola::log`].
fn drop<R: Real>([up, down]: [R; 2], t: R) -> R {
    let gap = |t: R| t.abs().lt(0.5).pick(-t.exp_m1().ln_1p_minus(), t.exp_m1() - t);
    -up.mul_add(gap(t), down * gap(-t))
}

/// The log of a draw over the centre. The hat is flat between the tangents at two points where the log has fallen by 1 or 2.
pub(super) fn draw_offset<D: Draws>(
    draws: &mut D,
    index: D::Column,
    omega: D::Column,
) -> D::Column {
    let [up, down] = [0, 1].map(|side| lanes!(draws, |index, omega| walls(index, omega)[side]));
    let [[right, right_scale], [left, left_scale]] = [[up, down], [down, up]].map(|columns| {
        [true, false].map(|is_edge| {
            draws.map(columns, |[ahead, behind]| {
                let (steep, gentle) = (ahead.recip(), behind.recip());
                let t = (steep + (steep * 2.0).sqrt())
                    .ln_1p()
                    .min(gentle + (gentle / (gentle + 0.5)).sqrt());
                let scale = (ahead * t.exp_m1() - behind * (-t).exp_m1()).recip();
                if is_edge { drop([ahead, behind], t).mul_add(scale, t) } else { scale }
            })
        })
    });
    draws.reject_plainly(
        [up, down, right, right_scale, left, left_scale],
        [Noise::Uniform, Noise::Exponential, Noise::Exponential],
        |[up, down, right, right_scale, left, left_scale], [u, e, test]| {
            let place = Signed(u).value() * (right + left + right_scale + left_scale) - left;
            let outer = place
                .lt(right + right_scale)
                .pick(e.mul_add(right_scale, right), -e.mul_add(left_scale, left));
            let t = place.lt(right).pick(place, outer);
            (test + drop([up, down], t)).gt(place.lt(right).pick(0.0, -e)).pick(t, f64::NAN)
        },
    )
}

/// The mean over the centre, the deviation over that, the skewness and the kurtosis.
pub(super) fn summaries(own: &Hyperbola) -> [f64; 4] {
    let width = own.width();
    let node = |t: f64| (exp(own.log(t)), exp_m1(t.min(170.0)) / width);
    let [_, variance, third_central, fourth_central] =
        hump::moments(hump::step(own.radius.sqrt(), 0.2), &node);
    // On a long plateau nearly all the mass is far below the centre.
    let [_, mass, raw] = own.integrals(&|t, log| [exp(log) + exp(log + t), exp(log), exp(log + t)]);
    [
        raw / mass,
        width * variance.sqrt(),
        third_central / variance / variance.sqrt(),
        fourth_central / variance / variance - 3.0,
    ]
}

fn ln_area([index, omega]: [f64; 2]) -> f64 {
    Hyperbola::new(index, omega).ln_area()
}

fn mean<const PLACE: usize>([index, omega]: [f64; 2]) -> f64 {
    Hyperbola::new(index, omega).means()[PLACE]
}

/// The law of the log, and the offset of a value from its peak.
fn place([index, omega, scale]: [f64; 3], x: f64) -> (Hyperbola, f64) {
    let own = Hyperbola::new(index, omega);
    let t = if (x / scale).is_normal() {
        ln_ratio(x / scale, own.centre())
    } else {
        ln_ratio(x, scale) - own.peak()
    };
    (own, t)
}

/// The derivatives in the index and the concentration, from an offset and its exponent.
fn scores<R: Real>([index, omega]: [R; 2], t: R, log: R) -> [R; 2] {
    let [t, log] =
        [t - R::call([index, omega], mean::<0>), log - R::call([index, omega], mean::<1>)];
    [t, (log - index * t) / omega]
}

fn with_tail<T>(
    params @ [index, omega, _]: [f64; 3],
    x: f64,
    body: impl FnOnce(&Falling<'_>, &Hyperbola, f64) -> T,
) -> T {
    let ((own, t), area) =
        (place(params, x), Number::<f64>::call([index, omega].map(Number), ln_area).0);
    body(&Falling::smaller(&|u| own.log(t + u) - area, t > 0.0, 2.0 * own.width()), &own, t)
}

impl Family<3> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;
    const RELATIONS: &'static [Relation] =
        &[Relation::Within(0, -1e15, 1e15), Relation::Within(1, 1e-30, 1e30)];

    fn log_prob<R: Real>([index, omega, scale]: [R; 3], x: R) -> Sum<R> {
        let [up, down, centre] = walls(index, omega);
        let y = (x / scale).ge(R::MIN_POSITIVE).pick(x / scale / centre, f64::NAN);
        power_term(up, up, y) + power_term(down, down, y.recip())
            - R::call([index, omega], ln_area)
            - x.ln()
    }

    fn exact_log_prob(params @ [index, omega, _]: [f64; 3], x: f64) -> Option<f64> {
        let ((own, t), area) =
            (place(params, x), Number::<f64>::call([index, omega].map(Number), ln_area).0);
        Some(if x == 0.0 { f64::NEG_INFINITY } else { own.log(t) - area - ln(x) })
    }

    fn sample<D: Draws>(draws: &mut D, [index, omega, scale]: [D::Column; 3]) -> D::Column {
        let t = draw_offset(draws, index, omega);
        lanes!(draws, |index, omega, scale, t| t.exp() * walls(index, omega)[2] * scale)
    }

    fn samples_in_f64(_: [Extent; 3]) -> bool {
        true
    }

    fn exact_tail(params: [f64; 3], x: f64) -> Tail {
        with_tail(params, x, |side, _, _| side.tail())
    }

    /// Where the exponent has fallen as far as a normal's would.
    fn guess([index, omega, scale]: [f64; 3], level: TailMass) -> Option<f64> {
        let (own, z) = (Hyperbola::new(index, omega), normal_quantile_at(level));
        let [steep, gentle] =
            [z < 0.0, z >= 0.0].map(|side| 0.5 * z * z / own.walls[usize::from(side)]);
        let t = ln_1p(steep + (2.0 * steep).sqrt()).min(gentle + (gentle / (gentle + 0.5)).sqrt());
        Some(scale * (own.centre() * exp(t.min(z.abs() / own.radius.sqrt()).copysign(z))))
    }

    fn moment([index, omega, scale]: [f64; 3], moment: Summary) -> Option<f64> {
        let own = Hyperbola::new(index, omega);
        Some(match moment {
            Mean => scale * (own.centre() * summaries(&own)[0]),
            Variance | StdDev => {
                dispersion(moment, scale * (own.centre() * summaries(&own)[1]), 1.0)
            }
            Skewness => summaries(&own)[2],
            Kurtosis => summaries(&own)[3],
            Median => return None,
            Mode => scale * Hyperbola::new(index - 1.0, omega).centre(),
            Entropy => own.ln_area() - own.means()[1] + own.means()[0] + own.peak() + ln(scale),
        })
    }

    fn gradient<R: Real>([index, omega, scale]: [R; 3], x: R) -> (R, [R; 3]) {
        let [up, down, centre] = walls(index, omega);
        let t = ln_quotient(x / scale, centre);
        let slope = down * (-t).exp_m1() - up * t.exp_m1();
        let [by_index, by_omega] = scores([index, omega], t, drop([up, down], t));
        (t.abs().lt(600.0).pick((slope - 1.0) / x, f64::NAN), [by_index, by_omega, -slope / scale])
    }

    fn exact_gradient(params @ [index, omega, scale]: [f64; 3], x: f64) -> Option<(f64, [f64; 3])> {
        let (own, t) = place(params, x);
        let [by_index, by_omega] =
            scores([index, omega].map(Number::<f64>), Number(t), Number(own.log(t)));
        let slope = own.log(t) * t.signum();
        Some(((slope - 1.0) / x, [by_index.0, by_omega.0, -slope / scale]))
    }

    fn quantile_gradient([.., scale]: [f64; 3], x: f64) -> [f64; 3] {
        [f64::NAN, f64::NAN, x / scale]
    }

    fn tail_gradient(params @ [index, omega, _]: [f64; 3], x: f64) -> Option<(bool, [f64; 3])> {
        with_tail(params, x, |side, own, t| {
            let [t, log] = side.means(&|u| [t + u, own.log(t + u)]).map(Number::<f64>);
            let [by_index, by_omega] = scores([index, omega].map(Number), t, log);
            Some((side.is_upper(), [by_index.0, by_omega.0, f64::NAN]))
        })
    }

    /// At index 0 the logs are symmetric about that of the scale.
    fn first_guesses(sample: &Sample) -> Vec<[f64; 3]> {
        let (mean, deviation) = sample.moments_of(ln);
        vec![[0.0, (1.0 / (deviation * deviation)).clamp(1e-20, 1e20), exp(mean)]]
    }
}

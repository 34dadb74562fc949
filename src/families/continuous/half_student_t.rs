use super::student_t::Formulas as Whole;
use crate::families::odds::odds_moment;
use crate::families::toolkit::*;
use crate::special::incomplete::beta_tail;
use crate::special::ordinary_beta;

family! {
    /// The size of a Student's t about 0: the usual prior for a scale.
    ///
    /// Density: `2 (1 + z²/df)^(-(df+1)/2) / (scale √df B(df/2, 1/2))`, for `x ≥ 0`, with `z = x/scale`.
    ///
    /// The parameters are the `nu` and `sigma` of PyMC's `HalfStudentT`, and of Stan's `student_t` on a positive
    /// parameter. One degree of freedom gives a [`HalfCauchy`](crate::HalfCauchy).
    ///
    #[cfg_attr(doc, doc = plot!("half_student_t"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let prior = HalfStudentT::new(1.0f64, 2.5)?;
    /// assert!((prior.median_one()? - 2.5).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is the size of a draw of Student's t.
    #[doc(alias("HalfT"))]
    pub continuous HalfStudentT "half_student_t" {
        /// From the degrees of freedom and the scale.
        new(df: Positive, scale: Positive as Scale) = Formulas;
    }
}

pub struct Formulas;

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    fn log_prob<R: Real>([df, scale]: [R; 2], x: R) -> Sum<R> {
        Whole::log_prob([df, 0.0.into(), scale], x) + R::from(LN_2)
    }

    fn sample<D: Draws>(draws: &mut D, [df, scale]: [D::Column; 2]) -> D::Column {
        let loc = lanes!(draws, |df| df * 0.0);
        let t = Whole::sample(draws, [df, loc, scale]);
        lanes!(draws, |t| t.abs())
    }

    fn tail<R: Real>([df, scale]: [R; 2], x: R) -> Tail<R> {
        let square = (x / scale).square();
        ordinary_beta::tail([0.5.into(), df * 0.5], [square / (square + df), df / (square + df)])
    }

    fn exact_tail([df, scale]: [f64; 2], x: f64) -> Tail {
        let z = x / scale;
        let odds = if z.is_normal() && (z / df).is_normal() { z / df * z } else { 0.0 };
        let odds = ExtendedFloat::new(odds, 0.0, || 2.0 * ln_ratio(x, scale) - ln(df));
        beta_tail(0.5, half_of(df), Chance::from_odds(odds))
    }

    fn guess([df, scale]: [f64; 2], level: TailMass) -> Option<f64> {
        if !level.is_upper() && level.mass < 1e-3 {
            let peak = Self::log_prob([df, 1.0].map(Number::<f64>), 0.0.into()).value.0;
            return Some(of::times_exp(scale, level.ln_mass - peak));
        }
        let ln_above = level.flipped().ln_lower() - LN_2;
        Whole::guess([df, 0.0, scale], TailMass::from_log(ln_above, true))
    }

    fn link([df, scale]: [Dual; 2]) -> Option<Link> {
        Link::new(Coordinate::LOG, Latent::LogStudent(df * 0.5), scale.ln() + df.ln() * 0.5, 0.5)
    }

    fn moment([df, scale]: [f64; 2], moment: Summary) -> Option<f64> {
        Some(match moment {
            Median => return None,
            Mode => 0.0,
            Entropy => Whole::moment([df, 0.0, scale], moment)? - LN_2,
            _ => odds_moment(moment, scale, [0.5, half_of(df)], 0.5, 0.0),
        })
    }

    fn gradient<R: Real>([df, scale]: [R; 2], x: R) -> (R, [R; 2]) {
        let (by_value, [by_df, _, by_scale]) = Whole::gradient([df, 0.0.into(), scale], x);
        (by_value, [by_df, by_scale])
    }

    fn quantile_gradient([df, scale]: [f64; 2], x: f64) -> [f64; 2] {
        let [by_df, _, by_scale] = Whole::quantile_gradient([df, 0.0, scale], x);
        [by_df, by_scale]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        vec![[4.0, 1.3 * sample.median()]]
    }
}

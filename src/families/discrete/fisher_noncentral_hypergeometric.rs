use super::hypergeometric::{Formulas as Unbiased, cells};
use crate::families::peaked::Peaked;
use crate::families::toolkit::*;
use crate::random::simulation::{Simulation, simulate};
use crate::special::gaussian::normal_quantile_at;
use crate::special::solve::least_count;

family! {
    /// Fisher's noncentral hypergeometric distribution: one cell of a two-by-two table, given its margins and its
    /// odds ratio. It gives exact tests and intervals for that ratio.
    ///
    /// Mass: in proportion to `C(K, k) C(N - K, n - k) odds^k`, for the first three parameters `N`, `K` and `n`.
    ///
    /// It is SciPy's `nchypergeom_fisher`, with the parameters in the same order.
    ///
    #[cfg_attr(doc, doc = plot!("fisher_noncentral_hypergeometric"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let table = FisherNoncentralHypergeometric::new(2, 1, 1, 3.0f64)?;
    /// assert!((table.prob_one(1)? - 0.75).abs() < 1e-15);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A single distribution with at most 2,048 likely counts is drawn from a table; others by rejection between
    /// geometric tails. The normaliser, the tails and the moments are sums from the mode, whose cost is bounded.
    #[doc(alias("nchypergeom_fisher", "dFNCHypergeo", "ExtendedHypergeometric"))]
    pub discrete FisherNoncentralHypergeometric "fisher_noncentral_hypergeometric" {
        /// From the three counts, and odds from 1e-100 to 1e100.
        new([population: Count, successes: Count, draws: Count] odds: Positive) = Formulas;
    }
}

pub struct Formulas;

fn ratio([all, marked, drawn, odds]: [f64; 4], k: f64) -> f64 {
    let [a, b, c, d] = cells([all, marked, drawn], k);
    odds * (b / (a + 1.0)) * (c / (d + 1.0))
}

fn law(params @ [all, marked, drawn, odds]: [f64; 4]) -> Peaked<impl Fn(f64) -> f64> {
    // The root of the quadratic at which the ratio is 1.
    let (product, sum) = ((marked + 1.0) * (drawn + 1.0), marked + drawn + 2.0);
    let linear = sum + (all - marked - drawn) / odds;
    let root = 2.0 * product
        / (linear + (linear * linear - 4.0 * product * (1.0 - 1.0 / odds)).max(0.0).sqrt());
    let ends = Formulas::ends(params);
    let mode = least_count(ends, root, &|k| ratio(params, k) <= 1.0);
    let [a, b, c, d] = cells([all, marked, drawn], mode).map(|cell| cell + 1.0);
    let slope = ln(odds * (b / a) * (c / d));
    let log = move |t: f64| {
        let (rising, falling) = if t < 0.0 { ([b, c], [a, d]) } else { ([a, d], [b, c]) };
        let bend = |i: usize| {
            ln_rising_excess(rising[i], t.abs()) + ln_falling_excess(falling[i], t.abs())
        };
        match t {
            0.0 => 0.0,
            1.0 => ln(ratio(params, mode)),
            -1.0 => -ln(ratio(params, mode - 1.0)),
            _ => t * slope - bend(0) - bend(1),
        }
    };
    Peaked { mode, ends, log }
}

/// Minus the log mass of the mode, which is remembered.
fn ln_total(params: [f64; 4]) -> f64 {
    Number::<f64>::call(params.map(Number), |params| law(params).ln_total()).0
}

/// Roughly the deviation, from the curvature at the mode.
pub(super) fn deviation([all, marked, drawn, _]: [f64; 4], mode: f64) -> f64 {
    1.0 / cells([all, marked, drawn], mode)
        .iter()
        .map(|cell| 1.0 / (cell + 0.5))
        .sum::<f64>()
        .sqrt()
}

/// The counts that hold all but 2^-64 of the mass.
pub(super) fn span(params: [f64; 4], mode: f64) -> Option<(f64, f64)> {
    let ((low, high), deviation) = (Formulas::ends(params), deviation(params, mode));
    poisson_span(mode, 2.0 * deviation * deviation + 1.0, high)
        .map(|(first, last)| (first.max(low), last))
}

/// The table of the mean count, with a half added to each cell.
pub(super) fn mean_table(sample: &Sample) -> [f64; 4] {
    let margins = [0, 1, 2].map(|place| sample.fixed(place).unwrap_or(f64::NAN));
    cells(margins, sample.moments().0)
        .map(|cell| cell + 0.5 / (1.0 + sample.mean_of(f64::abs)).max(5.0))
}

fn draw(params: [f64; 4], noise: &mut Simulation) -> f64 {
    let law = law(params);
    law.mode + noise.log_concave(&law.log, law.room(), deviation(params, law.mode))
}

impl Family<4> for Formulas {
    const SUPPORT: Support = Unbiased::SUPPORT;
    const HAS_TIES: bool = true;
    const RELATIONS: &'static [Relation] =
        &[Relation::AtMost(1, 0), Relation::AtMost(2, 0), Relation::Within(3, 1e-100, 1e100)];

    fn bounds<R: Real>([all, marked, drawn, _]: [R; 4]) -> (R, R) {
        Unbiased::bounds([all, marked, drawn])
    }

    fn log_prob<R: Real>(_: [R; 4], _: R) -> Sum<R> {
        Sum::exact(f64::NAN.into())
    }

    fn gradient<R: Real>(_: [R; 4], _: R) -> (R, [R; 4]) {
        no_gradient()
    }

    fn exact_log_prob(params: [f64; 4], k: f64) -> Option<f64> {
        Self::smooth_log_prob(params, k, 0.0)
    }

    fn smooth_log_prob(params: [f64; 4], k: f64, offset: f64) -> Option<f64> {
        let law = law(params);
        Some((law.log)(k - law.mode + offset) - ln_total(params))
    }

    fn mass_ratio(params: [f64; 4], k: f64) -> Option<f64> {
        Some(ratio(params, k))
    }

    fn sample<D: Draws>(draws: &mut D, [all, marked, drawn, odds]: [D::Column; 4]) -> D::Column {
        simulate!(draws, draw, all, marked, drawn, odds)
    }

    fn likely_counts(params: [f64; 4]) -> Option<(f64, f64)> {
        span(params, law(params).mode)
    }

    fn exact_tail(params: [f64; 4], k: f64) -> Tail {
        law(params).tail(ln_total(params), k)
    }

    fn guess(params: [f64; 4], level: TailMass) -> Option<f64> {
        let mode = law(params).mode;
        Some(mode + 0.5 + deviation(params, mode) * normal_quantile_at(level))
    }

    fn moment(params: [f64; 4], moment: Summary) -> Option<f64> {
        law(params).moment(moment)
    }

    fn exact_gradient(params @ [.., odds]: [f64; 4], k: f64) -> Option<(f64, [f64; 4])> {
        let shift = Number::<f64>::call(params.map(Number), |params| law(params).mean_of(&|t| t)).0;
        Some((0.0, [0.0, 0.0, 0.0, (k - law(params).mode - shift) / odds]))
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 4]> {
        let [a, b, c, d] = mean_table(sample);
        vec![[f64::NAN, f64::NAN, f64::NAN, a * d / (b * c)]]
    }
}

//! The two Kolmogorov-Smirnov statistics, whose densities are polynomials in pieces.

use super::toolkit::*;
use crate::random::simulation::{Simulation, simulate};
use crate::special::quadrature::nodes;
use crate::special::smirnov::{self, Order};
use crate::special::solve::{invert, solve};
use crate::special::two_sided;

/// Up to this count a draw is the statistic of a sample.
const MAX_SAMPLE: usize = 2000;

pub struct Statistic<const BOTH: bool>;

impl<const BOTH: bool> Statistic<BOTH> {
    fn density(order: Order, n: f64, x: f64) -> f64 {
        if BOTH { two_sided::density(order, n, x) } else { smirnov::density(order, n, x) }
    }

    /// Sorted uniforms are the partial sums of exponentials over their total.
    fn draw([n]: [f64; 1], noise: &mut Simulation) -> f64 {
        if n > MAX_SAMPLE as f64 {
            let u = noise.noise(Noise::Uniform);
            let (level, density) =
                (TailMass::new(u.abs(), u < 0.0), |x| Self::density(Order::Density, n, x));
            let guess = Self::guess([n], level).unwrap_or(0.5);
            return invert(level, Self::ends([n]), guess, &|x| Self::exact_tail([n], x), &density);
        }
        let mut total = 0.0;
        let sums = Vec::from_iter((0..=n as usize).map(|_| {
            total += noise.noise(Noise::Exponential);
            total
        }));
        let gaps = sums[..n as usize].iter().enumerate().map(|(i, sum)| sum / total - i as f64 / n);
        gaps.map(|gap| if BOTH { gap.max(1.0 / n - gap) } else { gap })
            .fold(Self::ends([n]).0, f64::max)
    }

    /// Nodes with their masses and log densities. After forty pieces, the joints are smooth to all digits.
    fn rule(n: f64) -> Vec<[f64; 3]> {
        let ((low, _), piece) = (Self::ends([n]), if BOTH { 0.5 } else { 1.0 } / n);
        let (last, mut cuts) = ((4.8 / n.sqrt()).min(1.0), vec![low]);
        while let Some(&x) = cuts.last().filter(|&&x| x < last) {
            let step = if cuts.len() <= 40 { piece } else { piece.max(0.15 / n.sqrt()) };
            cuts.push(if x + 1.01 * step > last { last } else { x + step });
        }
        if n < 12.0 {
            // The log of the density is singular at the ends.
            let gaps = (1..20).map(|k| piece * exp(-f64::from(k)));
            cuts.extend(gaps.flat_map(|gap| [low + gap, last - gap]));
            cuts.sort_by(f64::total_cmp);
        }
        let weigh = |(x, weight): (f64, f64)| {
            let log = Self::density(Order::Density, n, x).max(-800.0);
            [x, weight * exp(log), log]
        };
        cuts.windows(2).flat_map(|ends| nodes(ends[0], ends[1])).map(weigh).collect()
    }
}

impl<const BOTH: bool> Family<1> for Statistic<BOTH> {
    const SUPPORT: Support = match BOTH {
        true => Support::Interval(Bound::Derived("1/(2 count)"), Bound::Fixed(1.0)),
        false => Support::UNIT_INTERVAL,
    };
    const RELATIONS: &'static [Relation] =
        &[Relation::Within(0, 1.0, if BOTH { 1e12 } else { 1e6 })];

    fn bounds<R: Real>([n]: [R; 1]) -> (R, R) {
        (if BOTH { R::from(0.5) / n } else { 0.0.into() }, 1.0.into())
    }

    fn log_prob<R: Real>(_: [R; 1], _: R) -> Sum<R> {
        Sum::exact(f64::NAN.into())
    }

    fn exact_log_prob([n]: [f64; 1], x: f64) -> Option<f64> {
        Some(Self::density(Order::Density, n, x))
    }

    fn sample<D: Draws>(draws: &mut D, [n]: [D::Column; 1]) -> D::Column {
        simulate!(draws, Self::draw, n)
    }

    fn samples_in_f64(_: [Extent; 1]) -> bool {
        true
    }

    fn exact_tail([n]: [f64; 1], x: f64) -> Tail {
        if BOTH { two_sided::tail(n, x) } else { smirnov::tail(n, x) }
    }

    /// From the limit, shifted by `1/(6n)`; or far out from the last piece, where the sf is `(1 - x)^n`.
    fn guess([n]: [f64; 1], level: TailMass) -> Option<f64> {
        let hazard = -level.flipped().ln_lower();
        let scaled = match BOTH {
            true => {
                <crate::Kolmogorov as crate::define::ScalarFamily>::Formulas::quantile(
                    [Number::<f64>(1.0)],
                    TailMass { mass: Number(level.mass), ln_mass: Number(level.ln_mass) },
                )
                .0
            }
            false => (0.5 * hazard + 1.0 / (36.0 * n)).sqrt(),
        };
        let (limit, last) = (scaled / n.sqrt() - 1.0 / (6.0 * n), -exp_m1(-hazard / n));
        let own = if limit > 0.75 { last.max(0.7) } else { limit };
        Some(if BOTH {
            own.max(0.6 / n)
        } else if hazard * n < 1e-3 {
            hazard
        } else {
            own
        })
    }

    fn moment([n]: [f64; 1], moment: Summary) -> Option<f64> {
        let log = |x: f64| Self::density(Order::Density, n, x);
        Some(match moment {
            Median => return None,
            Mode if n == 1.0 => Self::ends([n]).0.midpoint(1.0),
            Mode => {
                let fall = &mut |x| (-Self::density(Order::Slope, n, x), f64::NAN);
                let inner = solve((1.0 / n, (1.0 / n.sqrt()).min(1.0)), 0.6 / n.sqrt(), fall);
                if log(inner) > log(1.0 / n) + 1e-12 { inner } else { 1.0 / n }
            }
            Entropy => -Self::rule(n).iter().map(|[_, mass, log]| mass * log).sum::<f64>(),
            _ => {
                let rule = Self::rule(n);
                integrated_moment(moment, 0.0, 1.0, &|g| {
                    rule.iter().map(|[x, mass, _]| mass * g(*x)).sum()
                })
            }
        })
    }

    fn gradient<R: Real>(_: [R; 1], _: R) -> (R, [R; 1]) {
        no_gradient()
    }

    fn exact_gradient([n]: [f64; 1], x: f64) -> Option<(f64, [f64; 1])> {
        Some((Self::density(Order::Slope, n, x), [0.0]))
    }

    fn quantile_gradient(_: [f64; 1], _: f64) -> [f64; 1] {
        [0.0]
    }
}

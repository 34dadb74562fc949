//! What a shader computes of a family, as tapes.

use crate::api::support::Support;
use crate::drivers::elementwise::table::FamilyTable;
use crate::dtype::DType;
use crate::random::{Draws, Noise, Sampler};
use crate::simd::{Mask, Real};

use crate::special::{MAX_PARAMETERS, Tail, TailMass, Tangent};
use crate::tape::{Recorded, Tape, record};
use crate::tensor::parallel::Memo;

/// A longer tail is a series written out, whose shaders would take a driver seconds to compile.
const MAX_STEPS: usize = 600;

/// A function of the parameters and a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Formula {
    LogProb,
    Prob,
    Tail {
        is_log: bool,
    },
    Quantile {
        is_log: bool,
    },
    /// Those whose bits are set in `places`, of: the log density, its derivative in the value, and that in each
    /// parameter. Or else how a draw moves with each parameter.
    Slopes {
        of_draw: bool,
        places: u8,
        is_weighted: bool,
    },
}

impl Formula {
    /// Its inputs are the parameters, the side of a tail, the value and a weight. Without a family, the first
    /// parameter is the log density.
    pub(crate) fn tape(self, family: Option<&FamilyTable>) -> Tape {
        record::<f32, true, MAX_PARAMETERS, 3>(&|params, [side, x, weight], results| {
            let Some(family) = family else {
                return results.push(if self == Self::Prob { power(params[0]) } else { params[0] });
            };
            let row = |last: &[Recorded<f32, true>]| [&params[..family.count], last].concat();
            let score = || family.in_f32.score.tape().replay(&row(&[x]))[0];
            match self {
                Self::LogProb => results.push(score()),
                Self::Prob => results.push(power(score())),
                Self::Tail { is_log } => {
                    let parts = family.narrow.tail.replay(&row(&[x]));
                    let tail = Tail { factor: parts[3], exponent: parts[4], rest: parts[5] };
                    let is_empty = tail.factor.eq(0.0);
                    let is_other = (is_empty.pick(parts[6], tail.factor) * side).lt(0.0);
                    results.push(match is_log {
                        true => {
                            is_empty.pick(is_other.pick(0.0, f64::NEG_INFINITY), tail.log(side))
                        }
                        false => is_empty.pick(
                            is_other.pick(1.0, 0.0),
                            (tail.is_accurate() | is_other).pick(tail.plain(side), f64::NAN),
                        ),
                    })
                }
                Self::Quantile { is_log } => {
                    let (level, is_level) = match is_log {
                        true => (TailMass::of_log(x, side), x.le(0.0)),
                        false => (TailMass::of_plain(x, side), x.ge(0.0) & x.le(1.0)),
                    };
                    let own = family.narrow.quantile.replay(&row(&[level.mass, level.ln_mass]))[0];
                    results.push((is_level & level.mass.abs().gt(1e-30)).pick(own, f64::NAN))
                }
                Self::Slopes { of_draw, places, is_weighted } => {
                    let slopes =
                        (!of_draw).then(|| family.in_f32.gradient.tape().replay(&row(&[x])));
                    for place in (0..8).filter(|place| places >> place & 1 == 1) {
                        // The gradient's first result is NaN unless all are finite.
                        let slope = match &slopes {
                            Some(slopes) => slopes[0].is_finite().pick(slopes[place], f64::NAN),
                            None => family.velocity(&row(&[x]), place - 2, score()),
                        };
                        results.push(if is_weighted {
                            weight.eq(0.0).pick(0.0, weight * slope)
                        } else {
                            slope
                        });
                    }
                }
            }
        })
    }
}

fn power<R: Real>(log: R) -> R {
    log.lt(-104.0).pick(0.0, log.exp())
}

impl FamilyTable {
    /// Whether its sampler or its density calls a function that only the CPU can run.
    pub(crate) fn has_calls(&self) -> bool {
        self.in_f32.sampler(DType::F32).has_calls() || self.in_f32.score.tape().has_calls()
    }

    pub(crate) fn has_shader(&self, formula: Formula) -> bool {
        let (has_score, is_interval) =
            (!self.in_f32.score.tape().is_void(), matches!(self.support, Support::Interval(..)));
        let has_tail = || !self.narrow.tail.is_void() && self.narrow.tail.len() <= MAX_STEPS;
        match formula {
            Formula::LogProb | Formula::Prob => has_score,
            Formula::Tail { .. } => has_tail(),
            // The formula for a count is only a guess, which the CPU checks against the tail.
            Formula::Quantile { .. } => is_interval && !self.narrow.quantile.is_void(),
            Formula::Slopes { of_draw: false, .. } => {
                has_score && !self.in_f32.gradient.tape().has_calls()
            }
            Formula::Slopes { .. } => {
                has_score
                    && is_interval
                    && !self.has_gap
                    && self.narrow.has_tail_slopes
                    && has_tail()
            }
        }
    }

    /// Minus the derivative of the cdf in a parameter, over the density (Figurnov, Mohamed and Mnih, 2018).
    fn velocity<R: Real>(&self, row: &[R], place: usize, score: R) -> R {
        if self.location == Some(place) {
            return row[self.count].is_finite().pick(1.0, f64::NAN);
        }
        let varied: Vec<_> =
            row.iter().enumerate().map(|(i, &own)| Tangent::new(own, i == place)).collect();
        let parts = self.narrow.tail.replay(&varied);
        let (factor, exponent) = (parts[0], parts[1]);
        let slope =
            -(factor.slope() + factor.value * exponent.slope()) * (exponent.value - score).exp();
        // A derivative of exactly 0 is that of a kink, or of a branch that stands for a limit.
        let is_held = slope.abs().gt(0.0)
            & slope.is_finite()
            & score.is_finite()
            & exponent.value.gt(-30.0)
            & factor.value.abs().gt(1e-12);
        is_held.pick(slope, f64::NAN)
    }

    /// The family's own sampler, or else inversion by its formula for quantiles.
    pub(crate) fn shader_sampler(&'static self) -> Option<&'static Sampler<f32>> {
        if !self.lacks_sampler() {
            return Some(self.in_f32.sampler(DType::F32))
                .filter(|own| !own.is_void() && own.scratch().is_some());
        }
        let record = || {
            Sampler::record(DType::F32, self.count, &|draws| {
                let u = draws.noise(Noise::Uniform);
                let columns: [_; MAX_PARAMETERS + 1] =
                    std::array::from_fn(|i| if i < self.count { i } else { u });
                draws.map(columns, |row| {
                    let level = TailMass::of_uniform(row[MAX_PARAMETERS]);
                    self.narrow
                        .quantile
                        .replay(&[&row[..self.count], &[level.mass, level.ln_mass]].concat())[0]
                })
            })
        };
        self.has_shader(Formula::Quantile { is_log: false })
            .then(|| self.narrow.inversion.get_or_build(record))
    }
}

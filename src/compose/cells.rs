//! The mean of a copula's density over the uniforms that one vector stands for: a point, or where elements have masses
//! of their own, a box.

use std::f64::consts::PI;

use super::toolkit::*;
use crate::drivers::joint::faces::finite;
use crate::drivers::joint::prepared::At;
use crate::drivers::joint::prepared::Dependence;
use crate::special::ln_sum_exp;
use crate::special::logs::of::softplus;

/// The most elements with masses in a vector, and the most nodes in the rule.
const MAX_ATOMS: usize = 3;
const MAX_NODES: usize = 3_000_000;

/// One element of a vector: its log density or log mass, and the logs of the chances of less and of more.
#[derive(Clone, Copy, Default)]
pub(super) struct Coordinate {
    pub log: f64,
    pub ln_below: f64,
    pub ln_above: f64,
    pub is_atom: bool,
}

/// A uniform of one element.
#[derive(Clone, Copy)]
struct Node {
    ln_weight: f64,
    logit: f64,
    /// The derivatives of the logit in the three logs of its coordinate.
    slopes: [f64; 3],
}

impl Coordinate {
    /// It as a side of [`Dependence::cut_box`], and the derivatives of those two numbers in its three logs.
    fn side(self) -> ([f64; 2], [[f64; 3]; 2]) {
        let span = if self.is_atom {
            softplus(self.log - self.ln_below).clamp(1e-300, 1e300)
        } else {
            0.0
        };
        let ln_end = if self.is_atom { ln_add_exp(self.ln_below, self.log) } else { self.ln_below };
        let (logit, own) = (finite(ln_end - self.ln_above), -exp_m1(-span));
        let rest = exp(-softplus(logit));
        ([-softplus(-logit), span], [[rest * own, rest * exp(-span), -rest], [own, -own, 0.0]])
    }

    /// The tanh-sinh rule with this step, which no singularity at an end troubles.
    fn nodes(self, step: f64) -> Vec<Node> {
        if !self.is_atom {
            return vec![Node {
                ln_weight: 0.0,
                logit: self.ln_below - self.ln_above,
                slopes: [0.0, 1.0, -1.0],
            }];
        }
        // Only towards a face of the cube can the density rise or fall without bound.
        let reach = |ln_rest: f64| (if ln_rest < self.log - 3.0 { 5.0 } else { 3.3 } / step) as i32;
        let node = |k: i32| {
            let s = f64::from(k) * step;
            let logit = 0.5 * PI * (exp(s) - exp(-s));
            let [lower, upper] = [-logit, logit].map(|own| -softplus(own));
            let (ln_u, ln_rest) = (
                ln_add_exp(self.ln_below, self.log + lower),
                ln_add_exp(self.ln_above, self.log + upper),
            );
            let (below, above) = (exp(self.ln_below - ln_u), exp(self.ln_above - ln_rest));
            let ln_weight = ln(0.5 * PI * step * (exp(s) + exp(-s))) + lower + upper;
            Node { ln_weight, logit: ln_u - ln_rest, slopes: [above - below, below, -above] }
        };
        (-reach(self.ln_below)..=reach(self.ln_above)).map(node).collect()
    }
}

pub(super) struct Cell<'a, 'b> {
    dependence: &'static dyn Dependence,
    at: &'a At<'b>,
    axes: Vec<Vec<Node>>,
    /// A row of logits for each node of the product rule, and the log of its term.
    logits: Dense,
    terms: Dense,
    /// In place of a rule: the derivatives of a closed form in the logs of each coordinate, and in the parameter.
    closed: Option<([[f64; 3]; 2], f64)>,
    pub ln_mean: f64,
}

/// The node of each axis at a place in their product.
fn corner(axes: &[Vec<Node>], mut place: usize) -> impl Iterator<Item = &Node> {
    axes.iter().map(move |axis| {
        let own = &axis[place % axis.len()];
        place /= axis.len();
        own
    })
}

impl<'a, 'b> Cell<'a, 'b> {
    pub(super) fn new(
        dependence: &'static dyn Dependence,
        at: &'a At<'b>,
        own: &[Coordinate],
    ) -> Result<Self> {
        let (atoms, mut step, mut previous) =
            (own.iter().filter(|one| one.is_atom).count(), 0.5, f64::NAN);
        if atoms > MAX_ATOMS {
            return Err(unsupported(&format!(
                "the score of {atoms} values with masses under a copula, which is more than {MAX_ATOMS},"
            )));
        }
        if let (&[first, second], 1..) = (own, atoms)
            && let sides = [first.side(), second.side()]
            && let Some((ln_mass, slopes)) = dependence.cut_box(at, sides.map(|side| side.0))
        {
            let by_logs = std::array::from_fn(|i| {
                let [of_end, of_span] = sides[i].1;
                let mut sums: [f64; 3] = std::array::from_fn(|j| {
                    slopes[2 * i] * of_end[j] + slopes[2 * i + 1] * of_span[j]
                });
                sums[0] += f64::from(!own[i].is_atom);
                sums
            });
            let ln_mean =
                ln_mass - own.iter().filter(|one| one.is_atom).map(|one| one.log).sum::<f64>();
            let (logits, terms) = (Dense::zeros(&[0])?, Dense::zeros(&[0])?);
            let closed = Some((by_logs, slopes[4]));
            return Ok(Self { dependence, at, axes: Vec::new(), logits, terms, closed, ln_mean });
        }
        loop {
            let axes: Vec<_> = own.iter().map(|one| one.nodes(step)).collect();
            let count = axes.iter().map(Vec::len).product::<usize>();
            if count > MAX_NODES || step < 1e-3 {
                return Err(error!(
                    Value,
                    "the dependence is too strong to integrate over the masses of these values"
                ));
            }
            let (mut logits, mut terms) =
                (Dense::zeros(&[count, own.len()])?, Dense::zeros(&[count])?);
            for (place, row) in logits.chunks_mut(own.len()).enumerate() {
                row.iter_mut()
                    .zip(corner(&axes, place))
                    .for_each(|(slot, node)| *slot = node.logit);
            }
            dependence.scores(at, &logits, &mut terms)?;
            let terms = terms.mapped(|place, log| {
                log + corner(&axes, place).map(|node| node.ln_weight).sum::<f64>()
            });
            let ln_mean = if atoms == 0 { terms[0] } else { ln_sum_exp(&terms) };
            // Halving the step doubles the digits.
            if atoms == 0 || ln_mean == previous || (ln_mean - previous).abs() < 1e-6 {
                return Ok(Self { dependence, at, axes, logits, terms, closed: None, ln_mean });
            }
            (step, previous) = (0.5 * step, ln_mean);
        }
    }

    /// Adds the weighted derivatives of a score to the copula's rows, and writes the weights of each coordinate's logs.
    pub(super) fn pull(
        &self,
        weight: f64,
        out: &mut [&mut [f64]],
        by_logs: &mut [[f64; 3]],
    ) -> Result<()> {
        if !self.ln_mean.is_finite() {
            return Ok(());
        }
        if let Some((of_logs, of_parameter)) = self.closed {
            out[0][0] += weight * of_parameter;
            by_logs.copy_from_slice(&of_logs.map(|slopes| slopes.map(|slope| weight * slope)));
            return Ok(());
        }
        let (d, places) = (
            self.axes.len(),
            (0..self.terms.len())
                .filter(|&place| self.terms[place] > self.ln_mean - 40.0)
                .try_vec()?,
        );
        let shares = Dense::from_fn(&[places.len()], |i| {
            weight * exp(self.terms[places[i]] - self.ln_mean)
        })?;
        let mut slopes =
            Dense::from_fn(&[places.len(), d], |k| finite(self.logits[places[k / d] * d + k % d]))?;
        self.dependence.slopes(self.at, &mut slopes, &shares, out)?;
        by_logs.fill([weight, 0.0, 0.0]);
        for ((&place, share), slopes) in places.iter().zip(&*shares).zip(slopes.chunks(d)) {
            for ((sums, node), slope) in
                by_logs.iter_mut().zip(corner(&self.axes, place)).zip(slopes)
            {
                (0..3).for_each(|j| sums[j] += weighted(node.slopes[j], share * slope));
            }
        }
        Ok(())
    }
}

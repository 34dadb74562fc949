//! Archimedean copulas: `ψ(Σ ψ⁻¹(u))`, where `ψ` is the Laplace transform of a frailty (Marshall and Olkin, 1988).

use super::cube::Formulas;
use crate::drivers::joint::prepared::Dependence;
use crate::families::toolkit::*;
use crate::special::Tangent;
use crate::special::quadrature::{integrate_outward, integrate_outward_noisy};

/// Up to here the coefficients of a density are within the range of f64.
const MAX_DIMENSION: usize = 150;

pub(in crate::families) trait Generator: Sync + 'static {
    /// The least dependence in two dimensions, and in more.
    const LEAST: [f64; 2];

    /// What the densities of one distribution share.
    fn coefficients<R: Real>(theta: R, d: usize) -> Vec<R>;
    /// The least uniform comes first. A dependence of the type's `MIRRORS` is not negative.
    fn ln_density<R: Real>(theta: R, coefficients: &[R], u: &[Chance<R>]) -> R;
    /// The least uniform comes first.
    fn cdf(theta: f64, u: &[Chance]) -> f64;
    /// The numbers that a draw's frailty takes, at each position.
    fn frailty(frame: &Frame<'_>, source: Source) -> Result<Dense>;
    /// Turns exponentials into logits.
    fn draw(theta: f64, frailty: &[f64], row: &mut [f64]);
    /// That of two elements.
    fn covariance(theta: f64) -> f64;
    /// About the dependence that has this Kendall's tau.
    fn of_tau(tau: f64) -> f64;

    /// Whether a negative dependence is its size with the second uniform reversed.
    const MIRRORS: bool = false;

    /// The log of the mass of [`Dependence::cut_box`], from the sides and then the dependence.
    fn cut_box(_: [Tangent<Number<f64>>; 5]) -> Option<Tangent<Number<f64>>> {
        None
    }

    fn entropy(_theta: f64, _d: usize) -> Option<f64> {
        None
    }
}

/// Its table is the dependence.
pub(in crate::families) struct Archimedean<G>(pub PhantomData<G>);

impl<G: Generator> Archimedean<G> {
    /// The sign that the second logit and the dependence take.
    fn mirror(at: &At<'_>) -> f64 {
        if G::MIRRORS && at.rows[0][0] < 0.0 { -1.0 } else { 1.0 }
    }

    /// Writes the chances of a row with the least first, and gives the place that it came from.
    fn arrange(row: &[f64], mirror: f64, u: &mut Vec<Chance>) -> usize {
        u.clear();
        u.extend(
            row.iter()
                .enumerate()
                .map(|(i, &logit)| Chance::from_logit(if i == 1 { mirror * logit } else { logit })),
        );
        let least = (0..row.len())
            .min_by(|&i, &j| (u[i].ln_p - u[i].ln_q).total_cmp(&(u[j].ln_p - u[j].ln_q)))
            .unwrap_or(0);
        u.swap(0, least);
        least
    }
}

/// The covariance of two uniforms: the integral of the cdf less their product, which `excess` gives.
pub(in crate::families) fn integrated_covariance(
    theta: f64,
    excess: &dyn Fn([Chance; 2]) -> f64,
) -> f64 {
    let measure = |u: Chance| u.p * u.q;
    // Over half the square, from the diagonal, where a strong dependence has a ridge.
    let across = |logit: f64| {
        let (least, width) = (Chance::from_logit(logit), 1.0 / (1.0 + theta.abs()));
        let term = |gap: f64| {
            let other = Chance::from_logit(logit + gap);
            excess([least, other]) * measure(other)
        };
        measure(least) * integrate_outward_noisy(&term, width, 40.0 - logit, 1e-13)
    };
    2.0 * (integrate_outward(&across, 2.0, 14.0) + integrate_outward(&|t| across(-t), 2.0, 22.0))
}

impl<G: Generator> Dependence for Archimedean<G> {
    fn ln_densities(&self, at: &At<'_>, logits: &[f64], out: &mut [f64]) -> Result<()> {
        let (mirror, d) = (Self::mirror(at), at.width());
        let theta = Number::<f64>(mirror * at.rows[0][0]);
        let (coefficients, mut plain, mut u) = (G::coefficients(theta, d), Vec::new(), Vec::new());
        for (row, slot) in logits.chunks(d).zip(out) {
            Self::arrange(row, mirror, &mut plain);
            u.clear();
            u.extend(plain.iter().map(|own| {
                Chance::new([own.p, own.q].map(Number), [own.ln_p, own.ln_q].map(Number))
            }));
            *slot = G::ln_density(theta, &coefficients, &u).0.max(f64::NEG_INFINITY);
        }
        Ok(())
    }

    fn slopes(
        &self,
        at: &At<'_>,
        logits: &mut [f64],
        weights: &[f64],
        out: &mut [&mut [f64]],
    ) -> Result<()> {
        let (mirror, d) = (Self::mirror(at), at.width());
        let thetas = [false, true]
            .map(|is_varied| Tangent::new(Number::<f64>(mirror * at.rows[0][0]), is_varied));
        let (coefficients, mut plain) = (thetas.map(|theta| G::coefficients(theta, d)), Vec::new());
        // The chances of a logit that has moved by `step`, to the first order.
        let moved = |own: &Chance, is_varied: bool| {
            let step = Tangent::new(Number::<f64>(0.0), is_varied);
            Chance::new(
                [step * (own.p * own.q) + own.p, step * -(own.p * own.q) + own.q],
                [step * own.q + own.ln_p, step * -own.p + own.ln_q],
            )
        };
        for (row, weight) in logits.chunks_mut(d).zip(weights) {
            let least = Self::arrange(row, mirror, &mut plain);
            let mut u: Vec<_> = plain.iter().map(|own| moved(own, false)).collect();
            out[0][0] += weight * mirror * G::ln_density(thetas[1], &coefficients[1], &u).slope().0;
            for i in 0..d {
                u[i] = moved(&plain[i], true);
                row[i] = G::ln_density(thetas[0], &coefficients[0], &u).slope().0;
                u[i] = moved(&plain[i], false);
            }
            row.swap(0, least);
            row[1] *= mirror;
        }
        Ok(())
    }

    fn draws(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        let (d, frailties) = (frame.event()[0], G::frailty(frame, source)?);
        let mut rows = frame.noise(source, 0, d, Noise::Exponential)?;
        let thetas = frame.table(0)?.spread(&crate::tensor::shape::join(frame.shape, &[1]))?;
        for ((row, frailty), &theta) in
            rows.chunks_mut(d).zip(frailties.chunks(frailties.width())).zip(&*thetas)
        {
            G::draw(if G::MIRRORS { theta.abs() } else { theta }, frailty, row);
            row[1] *= if G::MIRRORS && theta < 0.0 { -1.0 } else { 1.0 };
        }
        Ok(rows)
    }

    fn cdf(&self, at: &At<'_>, logits: &[f64]) -> Result<f64> {
        let mut u = Vec::new();
        Self::arrange(logits, 1.0, &mut u);
        Ok(G::cdf(at.rows[0][0], &u))
    }

    fn cut_box(&self, at: &At<'_>, [[a, b], [c, d]]: [[f64; 2]; 2]) -> Option<(f64, [f64; 5])> {
        let along =
            |place| G::cut_box(Tangent::varying([a, b, c, d, at.rows[0][0]].map(Number), place));
        let ln_mass = along(0)?.value.0;
        Some((ln_mass, std::array::from_fn(|place| along(place).map_or(0.0, |own| own.slope().0))))
    }
}

impl<G: Generator> Formulas for Archimedean<G> {
    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        let (d, thetas) = (given.dimension(MAX_DIMENSION)?, given.table(1)?);
        let least = G::LEAST[usize::from(d > 2)];
        // A dependence of -1 has no density.
        match thetas
            .iter()
            .position(|&theta| !(least..=1e12).contains(&theta) || theta == least && least == -1.0)
        {
            None => Ok((Shape::from_slice(&[d]), [thetas].into_iter().collect())),
            Some(row) => Err(error!(
                Parameter,
                "in {d} dimensions `dependence` must be {} {least:e} and at most 1e12, but {} = {}",
                if least == -1.0 { "above" } else { "at least" },
                given.place(1, row),
                thetas[row]
            )),
        }
    }

    fn covariance(&self, at: &At<'_>, _: usize, _: usize) -> f64 {
        Number::<f64>::call([Number(at.rows[0][0])], |[theta]| G::covariance(theta)).0
    }

    fn entropy(&self, at: &At<'_>) -> Option<f64> {
        G::entropy(at.rows[0][0], at.width())
    }

    fn has_edge(&self, at: &At<'_>) -> bool {
        !G::MIRRORS && at.rows[0][0] < 0.0
    }

    fn start(_: &Task<'_>, correlation: Dense) -> Result<Vec<Dense>> {
        let d = correlation.width();
        let mean = below_diagonal(d).map(|(i, j)| correlation[i * d + j]).sum::<f64>()
            / (d * (d.max(2) - 1) / 2).max(1) as f64;
        let tau = atan(mean / (1.0 - mean * mean).sqrt()) * 2.0 / PI;
        let tau = if G::MIRRORS && d == 2 { tau } else { tau.max(0.05) };
        Ok(vec![Dense::scalar(d as f64)?, Dense::scalar(G::of_tau(tau))?])
    }
}

use crate::families::ordered::{Response, driver};
use crate::families::toolkit::*;
use crate::special::gaussian::{normal_quantile_at, normal_tail, strip};

family! {
    /// The ordered probit distribution: the number of `cutpoints` that a normal variable around `loc`, of scale 1,
    /// exceeds.
    ///
    /// Cdf: `Φ(cutpoints[k] - loc)`, for the classes from 0.
    ///
    /// Mass: the step of the cdf at each class.
    ///
    /// It is Stan's `ordered_probit`, which counts from 1, and PyMC's `OrderedProbit`, whose `eta` is `loc`.
    ///
    #[cfg_attr(doc, doc = plot!("ordered_probit"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let rating = OrderedProbit::new(0.0f64, [-1.0, 1.0])?;
    /// assert!((rating.prob_one(1)? - 0.6827).abs() < 1e-4);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A single distribution is drawn from an alias table, a batch by binary search. Tables of the
    /// size of the batch times the classes are built on first use.
    pub discrete OrderedProbit "ordered_probit" {
        /// From the location and the cutpoints, which rise along the last axis.
        new(loc: Finite, cutpoints[1]: Finite) => &driver::<Probit>();
    }
}

struct Probit;

/// The distance from the location to the nearest point of a class, and the widths of the class below and above that.
fn reaches<R: Real>(loc: R, low: R, high: R) -> [R; 3] {
    let nearest = loc.max(low).min(high);
    [(nearest - loc).abs().min(1e300), nearest - low, high - nearest]
}

/// The mass of a class over the density at its nearest point, which no far tail cancels.
fn width<R: Real>([start, below, above]: [R; 3]) -> R {
    strip(start, below) + strip(start, above)
}

impl Response for Probit {
    fn ln_mass<R: Real>(loc: R, low: R, high: R) -> R {
        let own @ [start, ..] = reaches(loc, low, high);
        let [before, after] =
            [low - loc, loc - high].map(|z| normal_tail(z.max(-40.0).min(40.0)).plain(1.0.into()));
        let direct = width(own).ln() + (start * -0.5).mul_add(start, -HALF_LN_TAU);
        (before + after).lt(0.5).pick((-before - after).ln_1p(), direct)
    }

    fn slopes(loc: f64, low: f64, high: f64) -> [f64; 3] {
        let own = reaches::<Number<f64>>(Number(loc), Number(low), Number(high));
        let ([start, below, above], unit) = (own.map(|reach| reach.0), width(own).0);
        let [first, last] = [below, above].map(|reach| exp(-reach * (0.5 * reach + start)) / unit);
        // The difference of the densities at the two ends, as a product.
        let (near, far) = (below.min(above), below.max(above));
        let gap =
            if near == far { 0.0 } else { exp_m1((near - far) * (near.midpoint(far) + start)) };
        [(first.max(last) * gap).copysign(if below < above { 1.0 } else { -1.0 }), -first, last]
    }

    fn quantile(p: f64) -> (f64, f64) {
        let z = normal_quantile_at(TailMass::new(p, false));
        (z, exp(-0.5 * z * z - HALF_LN_TAU))
    }
}

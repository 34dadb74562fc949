use crate::families::toolkit::*;

family! {
    /// All the mass at one point.
    ///
    /// Mass: 1 at `loc`, so `log_prob` is 0 there and minus infinity elsewhere.
    ///
    /// It is Pyro's `Delta` and TensorFlow Probability's `Deterministic`.
    ///
    #[cfg_attr(doc, doc = plot!("delta"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let point = Delta::new(2.0)?;
    /// assert_eq!(point.prob([2.0, 2.5])?, array![1.0, 0.0].into_dyn());
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is `loc`, and uses no random bits.
    #[doc(alias("Dirac", "Deterministic"))]
    continuous Delta "delta" {
        /// From the point.
        new(loc: Finite) = Formulas;
    }
}

struct Formulas;

impl Family<1, 0> for Formulas {
    const SUPPORT: Support = Support::Atoms("loc");

    #[inline(always)]
    fn bounds<R: Real>([loc]: [R; 1]) -> (R, R) {
        (loc, loc)
    }

    #[inline(always)]
    fn prepare<R: Real>(_: [R; 1]) -> [R; 0] {
        []
    }

    #[inline(always)]
    fn log_prob<R: Real>([loc]: [R; 1], []: [R; 0], x: R) -> Sum<R> {
        Sum::exact(x - loc)
    }

    fn sample<D: Draws>(_: &mut D, [loc]: [D::Column; 1]) -> D::Column {
        loc
    }
}

/// The driver has all the rest of a law of one point.
impl Law<1, 0> for Formulas {
    const CLOSED: Closed = Closed::Both;

    #[inline(always)]
    fn quantile<R: Real>([loc]: [R; 1], _: Level<R>) -> R {
        loc
    }

    fn summary(_: [f64; 1], _: Summary) -> Option<f64> {
        None
    }
}

impl Smooth<1, 0> for Formulas {
    #[inline(always)]
    fn gradient<R: Real>(_: [R; 1], _: [R; 0], _: [R; 1], _: R) -> (R, [R; 1]) {
        (0.0.into(), [0.0.into()])
    }

    fn velocity(_: [f64; 1], _: f64) -> [f64; 1] {
        [1.0]
    }
}

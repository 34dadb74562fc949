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
    pub continuous Delta "delta" {
        /// From the point.
        new(loc: Finite) = Formulas;
    }
}

pub struct Formulas;

impl Family<1> for Formulas {
    const SUPPORT: Support = Support::Atoms("loc");

    fn bounds<R: Real>([loc]: [R; 1]) -> (R, R) {
        (loc, loc)
    }

    fn log_prob<R: Real>([loc]: [R; 1], x: R) -> Sum<R> {
        Sum::exact(x - loc)
    }

    fn sample<D: Draws>(_: &mut D, [loc]: [D::Column; 1]) -> D::Column {
        loc
    }

    fn quantile<R: Real>([loc]: [R; 1], _: TailMass<R>) -> R {
        loc
    }

    fn gradient<R: Real>(_: [R; 1], _: R) -> (R, [R; 1]) {
        (0.0.into(), [0.0.into()])
    }

    fn quantile_gradient(_: [f64; 1], _: f64) -> [f64; 1] {
        [1.0]
    }

    fn divergence(p: [f64; 1], q: [f64; 1]) -> Option<f64> {
        Some(if p == q { 0.0 } else { f64::INFINITY })
    }

    fn estimate(task: &Task<'_>) -> Result<Option<Solution>> {
        task.check()?;
        if task.data.censored.is_some() {
            return Err(unsupported("fitting censored rows"));
        }
        let loc = Dense::scalar(Sample::of(task)?.ends().0)?;
        task.solved(vec![loc], vec![Dense::scalar(f64::NAN)?], task.free())
    }
}

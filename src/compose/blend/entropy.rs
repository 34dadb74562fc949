//! The entropy of a mixture of many densities. Each stretch of its integral scores only the components that reach it.

use super::{Blend, List};
use crate::api::inversion::if_supported;
use crate::compose::expectation;
use crate::compose::toolkit::*;

const MANY_COMPONENTS: usize = 32;
/// Beyond this much of its tails, a component adds nothing to the entropy.
const NEGLIGIBLE: f64 = 1e-30;

/// The interval outside which a component is negligible. An end that is NaN is none.
fn reach(part: &dyn RawDistribution) -> Result<[f64; 2]> {
    let end = |op| if_supported(part.tails(op, &NEGLIGIBLE.as_tensor()), &[]).map(|end| end[0]);
    Ok([end(TailOp::Quantile)?, end(TailOp::Isf)?])
}

impl Blend {
    /// The integrals of a query for an entropy.
    pub(super) fn entropy(
        &self,
        whole: &dyn RawDistribution,
        parts: List<'_>,
        query: &Query<'_>,
    ) -> Result<Vec<Total>> {
        // A truncation may keep nothing but negligible tails.
        let is_whole =
            query.range.iter().all(|ends| ends.iter().all(|end| end.value().is_infinite()));
        let is_worthwhile = self.count() > MANY_COMPONENTS
            && matches!(self.support, Support::Interval(..))
            && query.range[0].len() == 1;
        let members = if is_whole && is_worthwhile { self.members(parts)? } else { None };
        let list = match &members {
            Some(members) => {
                members.iter().map(|member| member as &dyn RawDistribution).try_vec()?
            }
            None if is_whole && is_worthwhile && !self.batched => {
                parts.iter().copied().try_vec()?
            }
            None => return expectation::integrate(whole, query),
        };
        let reaches = list.iter().map(|&part| reach(part)).try_vec_ok()?;
        expectation::integrate_scores(whole, query, &|x| {
            let values = x.values()?;
            let (first, last) = values
                .iter()
                .fold((f64::INFINITY, f64::NEG_INFINITY), |(a, b), &x| (a.min(x), b.max(x)));
            let is_near = |k: &usize| {
                !(last < reaches[*k][0] || first > reaches[*k][1])
                    && self.ln_weights[*k] > f64::NEG_INFINITY
            };
            let near = (0..list.len()).filter(is_near).try_vec()?;
            if near.is_empty() || 2 * near.len() > list.len() {
                return self.precise_scores(parts, x);
            }
            near.into_iter().try_fold(values.map(|_, _| f64::NEG_INFINITY)?, |sums, k| {
                let own = list[k].precise_scores(x)?;
                Ok(sums.mapped(|i, sum| match own[i] + self.ln_weights[k] {
                    term if term.is_nan() || sum.is_nan() => f64::NAN,
                    term => ln_add_exp(sum, term),
                }))
            })
        })
    }
}

//! One distribution of a batch, as a divergence reads it.

use smallvec::SmallVec;

use crate::api::constraint::Parameter;
use crate::api::role::Role;
use crate::error::{Error, error};
use crate::simd::scalar::ln;
use crate::special::saddle::ln_ratio;

pub(crate) struct Member<'a> {
    /// The parameters of its form.
    pub signature: &'static [Parameter],
    /// The elements of each.
    pub params: SmallVec<[&'a [f64]; 4]>,
    /// Its rows of a vector or matrix family's tables.
    pub rows: SmallVec<[&'a [f64]; 4]>,
}

impl<'a> Member<'a> {
    /// The first `N` parameters, which are numbers.
    pub(crate) fn numbers<const N: usize>(&self) -> [f64; N] {
        std::array::from_fn(|i| self.params[i][0])
    }

    /// The last parameter, in which the forms of a family differ.
    pub(crate) fn last(&self) -> &'a [f64] {
        self.params[self.params.len() - 1]
    }

    /// The role of the last parameter.
    pub(crate) fn role(&self) -> Role {
        self.signature[self.params.len() - 1].role
    }

    /// The log of the last parameter, which may be given as its log.
    pub(crate) fn ln_last(&self) -> f64 {
        if self.role().is_log() { self.last()[0] } else { ln(self.last()[0]) }
    }

    /// The log of its last parameter over that of another.
    pub(crate) fn ln_quotient(&self, other: &Member<'_>) -> f64 {
        match self.role().is_log() || other.role().is_log() {
            true => self.ln_last() - other.ln_last(),
            false => ln_ratio(self.last()[0], other.last()[0]),
        }
    }

    /// The log of another's rate over its own, where the last parameter of each is a rate or a scale.
    pub(crate) fn ln_rates(&self, other: &Member<'_>) -> f64 {
        match (self.role() == Role::Rate, other.role() == Role::Rate) {
            (true, true) => other.ln_quotient(self),
            (false, false) => self.ln_quotient(other),
            (true, false) => -other.ln_last() - self.ln_last(),
            (false, true) => other.ln_last() + self.ln_last(),
        }
    }
}

pub(crate) fn no_closed_form(pair: &str) -> Error {
    error!(Unsupported, "no closed form is known {pair}; `kl_divergence_estimate` takes any pair")
}

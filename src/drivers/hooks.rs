//! What a family supplies to fits and divergences, whichever driver it has.

use crate::define::member::Member;
use crate::define::task::Estimator;
use crate::drivers::elementwise::table::FamilyTable;
use crate::drivers::instance::Form;
use crate::drivers::joint::driver::JointDriver;
use crate::drivers::tabulated::driver::Tabulated;
use crate::error::Result;

impl Form {
    /// What fits it without the general search, for some tasks or for all.
    pub(crate) fn estimator(&self) -> Option<Estimator> {
        let of_list = self.driven_by::<Tabulated>().map(|family| family.estimator);
        of_list
            .or_else(|| self.driven_by::<FamilyTable>().map(|family| family.estimator))
            .or_else(|| self.driven_by::<JointDriver>()?.0.estimator())
    }

    /// `KL(p ‖ q)`, where `p` is of this form and `q` of any of the family's.
    pub(crate) fn divergence(&self, p: &Member<'_>, q: &Member<'_>) -> Option<Result<f64>> {
        match (self.driven_by::<FamilyTable>(), self.driven_by::<Tabulated>()) {
            (Some(family), _) => (family.divergence)(p, q),
            (_, Some(family)) => (family.divergence)(p, q),
            _ => self.driven_by::<JointDriver>()?.0.divergence(p, q),
        }
    }
}

//! The distributions that a wrapper is made from.

use super::toolkit::*;
use crate::api::raw::Nesting;
use crate::api::raw::RawDistribution;
use smallvec::SmallVec;

/// The parts of a wrapper without their types, so that its code is compiled once.
/// Beyond these, an operation's recursion would overflow a thread's stack, or a walk over the parts hang.
const MAX_DEPTH: usize = 100;
const MAX_PARTS: usize = 1 << 22;

pub(crate) struct Parts<'a> {
    pub all: SmallVec<[&'a dyn RawDistribution; 2]>,
}

impl<'a> Parts<'a> {
    pub(super) fn base(&self) -> &'a dyn RawDistribution {
        self.all[0]
    }
}

impl Parts<'_> {
    /// That of a wrapper of these. It is periodic if any of them is.
    pub(super) fn nesting(&self) -> Result<Nesting> {
        let nesting = self.all.iter().fold(Nesting::default(), |all, part| {
            let own = part.nesting();
            Nesting {
                depth: all.depth.max(own.depth + 1),
                parts: all.parts.saturating_add(own.parts + 1),
                is_periodic: all.is_periodic || own.is_periodic,
                may_gain_tails: all.may_gain_tails || part.may_gain_tails(),
            }
        });
        match nesting {
            Nesting { depth, .. } if depth > MAX_DEPTH => {
                Err(error!(Parameter, "wrappers nest at most {MAX_DEPTH} deep"))
            }
            Nesting { parts, .. } if parts > MAX_PARTS => Err(error!(
                Parameter,
                "a wrapper is made of at most {MAX_PARTS} distributions, not {parts}"
            )),
            _ => Ok(nesting),
        }
    }
}

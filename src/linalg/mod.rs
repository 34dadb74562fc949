//! Products, factorisations and solves that give the same bits on every CPU.

mod product;
mod substitution;
mod triangular;

pub(crate) use product::add_row_product;
pub(crate) use triangular::*;

//! What a family's file needs.

pub(super) use std::f64::consts::{FRAC_1_SQRT_2, LN_2, PI, SQRT_2, TAU};
pub(super) use std::marker::PhantomData;

pub(super) use super::divergences::*;
pub(super) use super::forms::*;
pub(super) use super::summaries::*;
pub(super) use crate::api::constraint::Relation;
pub(super) use crate::api::gradient::request::weighted;
pub(super) use crate::api::operations::Summary::{self, *};
pub(super) use crate::api::role::Role;
pub(super) use crate::api::support::{Bound, Support};
pub(super) use crate::define::derived::{ByParameters, ChangeOfParameters};
pub(super) use crate::define::family::Family;
pub(super) use crate::define::link::{Coordinate, Latent, Link};
pub(super) use crate::define::member::Member;
pub(super) use crate::define::sample::Sample;
pub(super) use crate::define::task::{Solution, Task};
pub(super) use crate::define::typed::Declared;
pub(super) use crate::drivers::given::Given;
pub(super) use crate::drivers::joint::prepared::{At, Frame, Joint, Tables, tabulate};
pub(super) use crate::error::{Result, error, unsupported};
pub(super) use crate::family;
pub(super) use crate::linalg::{
    Lower, add_outer, below_diagonal, dot, length, scatter_matrix, squared_norms, transposed,
};
pub(super) use crate::random::{Draws, Noise, Source, Uniform as Signed, lanes};
pub(super) use crate::simd::scalar::*;
pub(super) use crate::simd::{Fma, Lane, Mask, Number, Real, unroll};
pub(super) use crate::special::digamma::*;
pub(super) use crate::special::extended::ExtendedFloat;
pub(super) use crate::special::gaps::{Pair, by_curvature, exp_gap, mass_gap, of_dirichlets};
pub(super) use crate::special::logs::*;
pub(super) use crate::special::saddle::*;
pub(super) use crate::special::{
    Chance, Dual, EULER, HALF_LN_TAU, Sum, Tail, TailMass, Wide, is_negative,
};
pub(super) use crate::tensor::logs::{exponentials, logarithms};
pub(super) use crate::tensor::reduce::Extent;
pub(super) use crate::tensor::shape::Shape;
pub(super) use crate::tensor::{Dense, TryVec};

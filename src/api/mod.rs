//! The traits that users call and implement, and the rules that every distribution shares.

pub(crate) mod abilities;
pub(crate) mod as_rand;
pub(crate) mod batch;
pub(crate) mod censoring;
pub(crate) mod constraint;
pub(crate) mod defaults;
pub(crate) mod ext;
pub(crate) mod gradient;
pub(crate) mod inversion;
pub(crate) mod operations;
pub(crate) mod params;
pub(crate) mod pointers;
pub(crate) mod printing;
pub(crate) mod raw;
pub(crate) mod role;
pub(crate) mod shell;

pub(crate) mod support;

//! The tests of the public API, as one program so that they link once.

#![allow(clippy::disallowed_methods)]

mod accuracy;
mod analysis;
mod cases;
mod checks;
mod common;
mod compile_errors;
mod composition;
mod copulas;
mod divergences;
mod dtypes;
mod ecosystem;
mod errors;
mod examples;
mod expectations;
mod feed;
mod fitting;
mod fixtures;
mod gradients;
mod masses;
mod maxima;
mod models;
mod nests;
mod network;
mod pieces;
mod properties;
mod samplers;
mod saturation;
mod shortcuts;
mod special;
mod specs;
mod streams;
mod tensors;
mod transforms;
mod typed;
mod vectors;

//! What is asked of a distribution once it is there.

mod batches;
mod fitting;
mod goodness;
mod information;
mod normal;
mod risk;
mod simulation;

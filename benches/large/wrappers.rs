//! A large mixture's entropy, and single draws from wrappers beside the same from their parts.

use variate::Result;
use variate::prelude::*;
use variate::transforms::Exp;

use crate::timing::{is_chosen, print, time};

/// The time of a call too short for the clock.
fn time_of_one<T>(mut work: impl FnMut() -> Result<T>) -> Result<f64> {
    Ok(time(|| (0..100).try_for_each(|_| work().map(|result| drop(std::hint::black_box(result)))))?
        / 100.0)
}

/// The times of one draw as a tensor, and as a plain number.
fn draw<S: variate::Element>(d: &impl Distribution<f64, S>) -> Result<[f64; 2]> {
    let stream = &mut Stream::new(1);
    Ok([time_of_one(|| d.sample(stream, [1]))?, time_of_one(|| d.sample_one(stream))?])
}

pub fn run() -> Result<()> {
    for spread in [10.0, 500.0, 5000.0] {
        let name = format!("entropy of 1,000 normals within {spread} of each other");
        if is_chosen(&name) {
            let locs = Uniform::new(0.0, spread)?.sample(&mut Stream::new(1), 1000)?;
            let d = Mixture::new(vec![1.0; 1000], Normal::new(&locs, 1.0)?)?;
            let scoring = time(|| d.log_prob(&locs))?;
            print(&name, time(|| d.entropy())?, ("`log_prob` of 1,000 values", Some(scoring)));
        }
    }
    if !is_chosen("one draw") {
        return Ok(());
    }
    let (normal, counts) = (Normal::new(0.0, 1.0)?, Poisson::new(3.0)?);
    let (of_normal, of_choice) = (draw(&normal)?, draw(&Categorical::new([0.4, 0.6])?)?);
    let of_quantile =
        [time_of_one(|| normal.quantile([0.3]))?, time_of_one(|| normal.quantile_one(0.3))?];
    let (of_uniform, of_count) = (draw(&Uniform::new(0.0, 1.0)?)?, draw(&counts)?);
    let rows: [(_, _, &[_]); 5] = [
        (
            "a mixture",
            draw(&Mixture::new([0.4, 0.6], Normal::new([0.0, 3.0], 1.0)?)?)?,
            &[of_normal, of_choice],
        ),
        (
            "a zero-inflated count",
            draw(&ZeroInflated::new(counts.clone(), 0.3)?)?,
            &[of_count, of_choice],
        ),
        (
            "a truncation",
            draw(&Truncated::new(normal.clone(), -1.0, 2.0)?)?,
            &[of_uniform, of_quantile],
        ),
        ("a censored normal", draw(&Censored::new(normal.clone(), -1.0, 2.0)?)?, &[of_normal]),
        ("a transform", draw(&Transformed::new(normal.clone(), Exp)?)?, &[of_normal]),
    ];
    for (i, call) in ["sample", "sample_one"].into_iter().enumerate() {
        for (name, ours, parts) in rows {
            let beside =
                ("the same calls on its parts", Some(parts.iter().map(|times| times[i]).sum()));
            print(&format!("one draw from {name}: `{call}`"), ours[i], beside);
        }
    }
    Ok(())
}

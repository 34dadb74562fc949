//! Draws against the cdf from mpmath, for every parameter set of the tables: so in every regime,
//! and on both sides of each switch.

use serde_json::Value;
use variate::prelude::*;

use crate::common::*;

fn lines_of(family: &str) -> Vec<Value> {
    table(family).into_iter().filter(has_finite_draws).collect()
}

#[test]
fn shared_parameters() {
    let mut faults = Vec::new();
    for line in families().flat_map(|family| lines_of(family.name())) {
        for (how, mut stream) in [("shared", Stream::new(1)), ("shared, fast", Stream::fast(1))] {
            let draws = build_wide(&line).sample(&mut stream, 200_000).unwrap();
            judge(&line, how, &values(&draws), &mut faults);
        }
    }
    assert_none(&faults);
}

/// Alone in a batch, a line gets the sampler of its own regime. Stacked, regimes share a block.
#[test]
fn parameters_per_element() {
    let mut faults = Vec::new();
    for table in families().map(|family| lines_of(family.name())) {
        for batch in table.iter().map(|line| vec![line; 2]).chain(groups(&table)) {
            // The stream's kind does not change a regime, so the stacks are enough for the fast one.
            let streams = [("", Stream::new(2)), (", fast", Stream::fast(2))];
            for (kind, mut stream) in streams.into_iter().take(1 + usize::from(batch.len() > 2)) {
                let draws =
                    values(&build_wide(&stack(&batch)).sample(&mut stream, 60_000).unwrap());
                for (i, line) in batch.iter().enumerate() {
                    let own: Vec<_> = draws[i..].iter().step_by(batch.len()).copied().collect();
                    judge(line, &format!("in a batch of {}{kind}", batch.len()), &own, &mut faults);
                }
            }
        }
    }
    assert_none(&faults);
}

#[test]
fn one_at_a_time() {
    let (mut faults, stream) = (Vec::new(), &mut Stream::new(3));
    for line in families().flat_map(|family| lines_of(family.name())) {
        let d = build_wide(&line);
        let draws: Vec<_> = (0..20_000).map(|_| d.sample_one(stream).unwrap().to_f64()).collect();
        judge(&line, "one at a time", &draws, &mut faults);
    }
    assert_none(&faults);
}

#[test]
fn uniform_draws_stay_below_high_after_rounding() {
    for (dtype, epsilon) in
        [(DType::F16, 1e-3), (DType::BF16, 8e-3), (DType::F32, 1.2e-7), (DType::F64, 2.3e-16)]
    {
        for (low, high) in
            [(0.0, 1.0), (1.0, 1.0 + epsilon), (-3.0, 0.0), (-1.0 - 2.0 * epsilon, -1.0)]
        {
            let d = AnyDistribution::new("uniform", [("low", low), ("high", high)])
                .unwrap()
                .with_param_dtype(dtype)
                .unwrap();
            let draws = d.sample(&mut Stream::new(1), 100_000).unwrap();
            let params = d.params();
            variate::check::assert_less(&draws, params.get("high").unwrap()).unwrap();
            variate::check::assert_greater_equal(&draws, params.get("low").unwrap()).unwrap();
        }
    }
}

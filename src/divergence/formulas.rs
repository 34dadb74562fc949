//! Runs the formulas of [`Law`] on whole batches. An element that they cannot give accurately is NaN.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::drivers::instance::{Form, Instance};
use crate::error::Result;
use crate::families::laws::{Law, Term};
use crate::simd::{Mask, Real};
use crate::special::{Sum, Tangent};
use crate::tape::{Program, Recorded, record};
use crate::tensor::Dense;
use crate::tensor::walk::{Few, Walker};

/// The entropy under one form, or the divergence between two. Each has two inputs.
fn formula(forms: &[&Form], inputs: [Term; 4]) -> Option<Sum<Term>> {
    let law = |side: usize| Law::of(forms[side], [inputs[2 * side], inputs[2 * side + 1]]);
    if forms.len() == 1 { law(0)?.entropy() } else { law(0)?.divergence(law(1)?) }
}

fn recorded(forms: &[&Form], with_slopes: bool) -> Option<Program<f64>> {
    // Within a family even a tiny divergence keeps its digits. Elsewhere no other method would do better than this.
    let floor = match forms {
        _ if with_slopes => 1.0,
        [p, q] if p.is_related(q) => 0.0,
        _ => 0.1,
    };
    let tape = record::<f64, true, 4, 0>(&|inputs, [], results| {
        let Some(sum) = formula(forms, inputs.map(Tangent::constant)) else { return };
        let (value, size) = (sum.value.value, sum.size.value);
        let is_accurate = size.le(value.abs().max(floor) * 1000.0);
        results.push((is_accurate | value.eq(f64::INFINITY)).pick(value, f64::NAN));
        for (side, form) in forms.iter().enumerate().filter(|_| with_slopes) {
            for place in 0..form.params.len() {
                let own = formula(forms, Tangent::varying(inputs, 2 * side + place));
                results.push(own.map_or(Recorded::from(f64::NAN), |sum| sum.value.slope()));
            }
        }
    });
    tape.has_outputs().then(|| Program::of(&tape))
}

/// The result and perhaps its derivative in each parameter, all in the shape of the batch.
pub(crate) fn run(
    all: &[&Instance],
    batch: &[usize],
    with_slopes: bool,
) -> Result<Option<Vec<Dense>>> {
    type Known = BTreeMap<(Vec<usize>, bool), Option<Arc<Program<f64>>>>;
    static KNOWN: Mutex<Known> = Mutex::new(BTreeMap::new());

    let forms = Vec::from_iter(all.iter().map(|instance| instance.form));
    let key = Vec::from_iter(forms.iter().map(|&form| std::ptr::from_ref(form).addr()));
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let entry = known.entry((key, with_slopes));
    let Some(program) =
        entry.or_insert_with(|| recorded(&forms, with_slopes).map(Arc::new)).clone()
    else {
        return Ok(None);
    };
    drop(known);

    let params = Vec::from_iter(all.iter().map(|instance| instance.tensors()));
    let input = |i: usize| {
        let own = &params[i / 2 % params.len()];
        &own[i % own.len()]
    };
    let count = if with_slopes { params.iter().map(|own| own.len()).sum() } else { 0 };
    let mut results = (0..=count).map(|_| Dense::zeros(batch)).collect::<Result<Vec<_>>>()?;
    let inputs = [0, 1, 2, 3].map(input);
    Walker::new(&inputs, batch)?.blocks::<f64>(0..results[0].len(), 0, &mut |block| {
        let columns = results.iter_mut().map(|own| &mut own[block.start..][..block.len]);
        program.run(block.inputs, 0, &mut columns.collect::<Few<_>>());
        Ok(())
    })?;
    Ok(Some(results))
}

pub(super) fn divergences(p: &Instance, q: &Instance, batch: &[usize]) -> Result<Option<Dense>> {
    let found = run(&[p, q], batch, false)?.and_then(|mut results| results.pop());
    Ok(found.map(|own| own.mapped(|_, divergence| if divergence < 0.0 { 0.0 } else { divergence })))
}

//! The checks of dtypes, shapes and seeds.

use super::report::require;
use super::subject::{Subject, identical, to_vec};
use crate::{DType, Result, Stream, TensorRef};

pub(super) fn dtype(subject: &Subject<'_>) -> Result<()> {
    let Subject { raw, param_dtype, dtype, stated, .. } = *subject;
    require!(
        stated[0] == param_dtype,
        "`param_dtype` is {}, but the type says {param_dtype}",
        stated[0]
    );
    require!(stated[1] == dtype, "`dtype` is {}, but the type says {dtype}", stated[1]);
    require!(param_dtype.is_floating(), "the parameter dtype must be a float, not {param_dtype}");
    let discrete = raw.support().is_discrete();
    require!(
        discrete || dtype == param_dtype,
        "a continuous family draws its parameter dtype, {param_dtype}, not {dtype}"
    );
    for (name, value) in raw.params().iter() {
        let own = value.dtype();
        require!(
            !own.is_floating() || own == param_dtype,
            "`{name}` is {own}, but the parameter dtype is {param_dtype}"
        );
    }

    let draws = subject.draw(subject.source(1), &[64], None)?;
    let wide = draws.cast(DType::F64)?;

    let (own, widened) =
        (subject.log_prob(&draws.as_tensor()?)?, subject.log_prob(&wide.as_tensor()?)?);
    let tolerance = match param_dtype {
        DType::F64 => 0.0,
        DType::F32 => 1e-4,
        _ => 2e-2,
    };
    for (own, widened) in to_vec(&own)?.into_iter().zip(to_vec(&widened)?) {
        let alike = identical(&[own], &[widened])
            || (own - widened).abs() <= tolerance * widened.abs().max(1.0);
        require!(alike, "a draw scores {own} as {dtype}, but {widened} as f64");
    }
    Ok(())
}

pub(super) fn shape(subject: &Subject<'_>) -> Result<()> {
    let (batch, event) = (subject.raw.batch_shape(), subject.raw.event_shape());
    let source = subject.source(2);
    let flat = subject.draw(source, &[6], None)?;
    let scores = to_vec(&subject.log_prob(&flat.as_tensor()?)?)?;
    let flat = to_vec(&flat)?;
    for sample in [&[][..], &[0], &[1], &[2, 3], &[3, 0, 2], &[1, 2, 1, 3]] {
        let within = |error: crate::Error| error.within(&format!("with sample shape {sample:?}"));
        let draws = subject.draw(source, sample, None).map_err(within)?;
        let (own, scored) =
            (to_vec(&draws)?, to_vec(&subject.log_prob(&draws.as_tensor()?).map_err(within)?)?);
        require!(
            identical(&own, &flat[..own.len()]),
            "draws of sample shape {sample:?} differ from those of [6]"
        );
        require!(
            identical(&scored, &scores[..scored.len()]),
            "scores of shape {sample:?} differ from those of [6]"
        );
    }
    // One event, broadcast by the distribution and by hand.
    let size: usize = event.iter().product();
    if let Some(one) = flat.get(..size) {
        let (repeated, whole) = (one.repeat(batch.iter().product()), [batch, event].concat());
        let lazy = to_vec(&subject.log_prob(&TensorRef::flat(one, event))?)?;
        let eager = to_vec(&subject.log_prob(&TensorRef::flat(&repeated, &whole))?)?;
        require!(
            identical(&lazy, &eager),
            "one value scores {lazy:?}, but repeated to the batch shape {eager:?}"
        );
    }
    Ok(())
}

pub(super) fn reproducibility(subject: &Subject<'_>) -> Result<()> {
    let width = subject.width();
    let rows = (subject.harness.draws.min(200_000) / width.max(1)).max(8);
    let draw = |source, count, range| to_vec(&subject.draw(source, &[count], range)?);
    let mut stream = Stream::new(subject.harness.seed);
    let (first, second) = (stream.next_call(), stream.next_call());
    let whole = draw(first, rows, None)?;
    require!(identical(&whole, &draw(first, rows, None)?), "the same seed gave different draws");
    let short = draw(first, 3, None)?;
    require!(
        identical(&short, &whole[..3 * width]),
        "a shorter draw is not the start of a longer one"
    );
    for range in [1..2, rows / 3..rows / 2 + 1, rows - 1..rows] {
        let part = draw(first, rows, Some(range.clone()))?;
        require!(
            identical(&part, &whole[range.start * width..range.end * width]),
            "rows {range:?} drawn alone differ from those of the whole draw"
        );
    }
    // With this many changes from one row to the next, a chance repeat is out of the question.
    let changes =
        whole.iter().zip(whole.iter().skip(width)).filter(|pair| pair.0 != pair.1).count();
    if changes >= 100 {
        require!(
            !identical(&whole, &draw(second, rows, None)?),
            "two calls on one stream gave the same draws"
        );
        require!(
            !identical(&whole, &draw(subject.source(3), rows, None)?),
            "two seeds gave the same draws"
        );
    }
    Ok(())
}

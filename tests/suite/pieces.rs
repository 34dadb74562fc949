//! A batch that is drawn in pieces, each with only its own rows of the parameters.

use variate::ndarray::{Axis, Slice, s};
use variate::prelude::*;
use variate::{Argument, BatchOutline, ErrorKind, Result};

use crate::common::*;

/// Whether pieces of one row and of several give the draws of the whole, on both streams.
fn has_equal_pieces(whole: &AnyDistribution) -> Result<bool> {
    let rows = whole.batch_shape()[0];
    for (step, stream) in [(1, Stream::new(3)), (2, Stream::fast(3))] {
        let Ok(all) = whole.sample(&mut stream.clone(), (4, 2)) else { continue };
        let (all, starts) = (all.cast(DType::F64)?.into_array::<f64>()?, (0..rows).step_by(step));
        let pieces = starts
            .clone()
            .map(|a| whole.slice_batch(s![a..rows.min(a + step)]))
            .collect::<Result<Vec<_>>>()?;
        let merged = pieces
            .iter()
            .rev()
            .map(|piece| BatchOutline::of(piece))
            .reduce(|a, b| a?.merge(&b?))
            .unwrap()?;
        let outline: BatchOutline =
            serde_json::from_str(&serde_json::to_string(&merged).unwrap()).unwrap();
        for (a, piece) in starts.zip(&pieces) {
            let got = outline.sample_range(piece, a, &mut stream.clone(), (4, 2), 1..3)?;
            let own = all.slice_axis(Axis(0), Slice::from(1..3));
            let want = own.slice_axis(Axis(2), Slice::from(a..rows.min(a + step)));
            if got.dtype() != whole.dtype() || got.cast(DType::F64)?.into_array::<f64>()? != want {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

#[test]
fn every_family_draws_the_rows_of_the_whole() -> Result<()> {
    let mut faults = Vec::new();
    for family in families() {
        for group in groups(&table(family.name())) {
            let whole = build_wide(&stack(
                &group[..group.len().min(if is_costly(family.name()) { 3 } else { 99 })],
            ));
            faults.extend((!has_equal_pieces(&whole)?).then(|| format!("{whole:?}")));
        }
    }
    assert_none(&faults);
    Ok(())
}

#[test]
fn vectors_and_wrappers_draw_the_rows_of_the_whole() -> Result<()> {
    let specs = [models("vectors"), models("wrappers")].concat();
    let batched =
        specs.iter().map(|line| build(&line["spec"])).filter(|d| !d.batch_shape().is_empty());
    let counts = AnyDistribution::new("poisson", [("rate", [3.0f32, 4e6, 50.0])])?;
    let shared = AnyDistribution::new("poisson", [("rate", 3.0f32)])?;
    let inflated = |base: &AnyDistribution| {
        AnyDistribution::new(
            "zero_inflated",
            [("base", Argument::from(base.clone())), ("probs", [0.1f32, 0.2, 0.3].into())],
        )
    };
    let parts = vec![inflated(&shared)?, inflated(&counts)?, counts];
    let mixture = AnyDistribution::new(
        "mixture",
        [("components", Argument::from(parts)), ("probs", [1.0f32, 2.0, 3.0].into())],
    )?;
    let mut faults = Vec::new();
    for whole in batched.chain([mixture]) {
        faults.extend((!has_equal_pieces(&whole)?).then(|| format!("{whole:?}")));
    }
    assert_none(&faults);
    Ok(())
}

#[test]
fn a_piece_must_belong_to_the_whole() -> Result<()> {
    let poisson =
        |name: &str, rates: &[f64]| AnyDistribution::new("poisson", [(name, rates.to_vec())]);
    let (piece, mut stream) = (poisson("rate", &[1.0, 2.0])?, Stream::new(1));
    let outline = BatchOutline::of(&poisson("rate", &[1.0, 2.0, 3.0])?)?;
    let errors = [
        outline.sample(&piece, 2, &mut stream, ()).err(),
        outline.sample(&poisson("log_rate", &[1.0])?, 0, &mut stream, ()).err(),
        outline.sample_range(&piece, 0, &mut stream, 3, 2..4).err(),
        BatchOutline::of(&Normal::new(0.0, 1.0)?).err(),
    ];
    assert_eq!(errors.map(|error| error.map(|error| error.kind())), [Some(ErrorKind::Shape); 4]);
    Ok(())
}

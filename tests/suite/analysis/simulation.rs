//! Draws by inversion, from Sobol's points, and from logits.

use variate::analysis::*;
use variate::ndarray::{Axis, Slice};
use variate::prelude::*;
use variate::{ErrorKind, Result};

use crate::common::*;
use crate::errors::fails;

#[test]
fn inversion_is_addressed_by_position_and_follows_the_distribution() -> Result<()> {
    let (stream, mut faults) = (&mut Stream::new(1), Vec::new());
    let pair = MultivariateNormal::new([1.0, 0.0], [[4.0, 1.0], [1.0, 1.0]])?;
    for table in [Inversion::random(stream), Inversion::sobol(stream)] {
        let kinds: [&dyn RawDistribution; 4] = [
            &Gamma::new(2.0, 1.0)?,
            &Poisson::new([1.0, 9.0, 4.0])?,
            &pair,
            &Independent::new(Beta::new([1.0, 2.0], 3.0)?, 1)?,
        ];
        for d in kinds {
            let whole = table.sample(d, [3000, 3])?;
            assert_eq!(
                table.sample_range(d, [4000, 3], 1234..2999)?,
                whole.slice_axis(Axis(0), Slice::from(1234..2999))
            );
        }
        let (one, two) = (
            table.sample(&Gamma::new(2.0, 1.0)?, 50_000)?,
            table.sample(&Gamma::new([2.0], 2.0)?, 50_000)?,
        );
        assert_near(two * 2.0, one.as_slice().unwrap(), 1e-13);
        let x = table.sample(&pair, 50_000)?.into_array2()?;
        let (gammas, sums) = (one.into_vec()?, x.sum_axis(Axis(1)).to_vec());
        for p in [0.001, 0.3, 0.5, 0.99] {
            faults.extend(misfit(&gammas, Gamma::new(2.0, 1.0)?.quantile_one(p)?, p, p));
            faults.extend(misfit(&sums, Normal::new(1.0, 7f64.sqrt())?.quantile_one(p)?, p, p));
        }
        fails(table.sample(&Dirichlet::new([1.0; 2])?, 1), ErrorKind::Unsupported, "by inversion");
    }
    assert_none(&faults);
    Ok(())
}

#[test]
fn sobol_points_fill_every_cell_once() -> Result<()> {
    let (table, unit) = (Inversion::sobol(&mut Stream::new(1)), Uniform::new(0.0, 1.0)?);
    let points = table.sample(&unit, [1024, 2])?.into_array2()?;
    for bits in 0..=10 {
        let cell = |x: f64, bits: u32| (x * f64::from(1 << bits)) as u32;
        let cells =
            points.rows().into_iter().map(|row| (cell(row[0], bits), cell(row[1], 10 - bits)));
        assert_eq!(std::collections::BTreeSet::from_iter(cells).len(), 1024);
    }
    assert_eq!(table.from_dimension(1).sample(&unit, 1024)?, points.column(1).into_dyn());
    let last = table.from_dimension(21_200);
    assert!(
        (last.sample_range(&unit, usize::MAX / 2, 1 << 30..(1 << 30) + 4096)?.sum() / 4096.0 - 0.5)
            .abs()
            < 2e-4
    );
    fails(last.sample(&unit, [4, 2]), ErrorKind::Shape, "21201 dimensions");
    Ok(())
}

#[test]
fn logits_are_tempered_and_cut() -> Result<()> {
    let logits = [0.1f64, 0.4, 0.0, 0.2, 0.1, 0.2].map(f64::ln);
    let plain = Logits::new(&logits)?;
    let cases: [(Logits, [f64; 6]); 6] = [
        (plain.clone(), [1.0, 4.0, 0.0, 2.0, 1.0, 2.0]),
        (plain.clone().temperature(0.5), [1.0, 16.0, 0.0, 4.0, 1.0, 4.0]),
        (plain.clone().temperature(0.0), [0.0, 1.0, 0.0, 0.0, 0.0, 0.0]),
        (plain.clone().top_k(4), [1.0, 4.0, 0.0, 2.0, 0.0, 2.0]),
        (plain.clone().top_p(0.55), [0.0, 4.0, 0.0, 2.0, 0.0, 0.0]),
        (plain.clone().top_k(3).top_p(0.7), [0.0, 4.0, 0.0, 2.0, 0.0, 0.0]),
    ];
    let (stream, mut faults) = (&mut Stream::new(1), Vec::new());
    for (logits, weights) in cases {
        let d = Categorical::new(weights)?;
        assert_near(logits.probs()?, &d.prob([0, 1, 2, 3, 4, 5])?.into_vec()?, 1e-14);
        let draws = logits.sample(stream, 20_000)?.mapv(|k| k as f64).into_vec()?;
        for k in [0.0, 1.0, 2.0, 3.0, 4.0] {
            faults.extend(misfit(&draws, k, d.cdf_one(k)?, d.cdf_one(k)?));
        }
    }
    // The pair (1, 3) has the chance 0.4 × 0.2/0.6.
    let rows = variate::ndarray::aview1(&logits).broadcast([20_000, 6]).unwrap().to_owned();
    let pairs = Logits::new(&rows)?.sample_without_replacement(stream, 2)?.into_array2()?;
    let misses =
        Vec::from_iter(pairs.rows().into_iter().map(|pair| f64::from(pair.to_vec() != [1, 3])));
    faults.extend(misfit(&misses, 0.0, 0.4 / 3.0, 0.4 / 3.0));
    assert_none(&faults);
    assert_eq!(
        plain.clone().temperature(0.0).sample_without_replacement(stream, 5)?.into_vec()?,
        [1, 3, 5, 0, 4]
    );
    fails(plain.sample_without_replacement(stream, 6), ErrorKind::Value, "from the 5");
    fails(plain.clone().temperature(-1.0).probs(), ErrorKind::Value, "`temperature`");
    fails(plain.top_p(0.0).probs(), ErrorKind::Value, "`top_p`");
    fails(Logits::new(&[1, 2]), ErrorKind::Dtype, "floats");
    for bad in [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        fails(
            Logits::new(&[[0.0, 1.0], [f32::NEG_INFINITY, bad]])?.probs(),
            ErrorKind::Parameter,
            "logits[1]",
        );
    }
    Ok(())
}

#[test]
fn long_rows_are_cut_as_a_sort_would() -> Result<()> {
    let (stream, mut faults) = (&mut Stream::new(1), Vec::new());
    let logits = Normal::new(0.0f32, 3.0)?.sample(stream, 20_000)?.into_vec()?;
    let (all, mut order) = (Logits::new(&logits)?, Vec::from_iter(0..logits.len()));
    order.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));
    let masses = all.probs()?;
    let before = order.iter().scan(0.0, |sum, &k| Some(std::mem::replace(sum, *sum + masses[k])));
    let nucleus = before.take_while(|&mass| mass < 0.9).count();
    for (cut, count) in [
        (all.clone().top_k(50), 50),
        (all.clone().top_k(5000), 5000),
        (all.clone().top_p(0.9), nucleus),
    ] {
        let probs = cut.probs()?;
        assert!(order.iter().enumerate().all(|(rank, &k)| (probs[k] > 0.0) == (rank < count)));
    }
    let draws = all.sample(stream, 20_000)?.mapv(|k| k as f64).into_vec()?;
    for k in [1000, 7777, 15_000] {
        let p = masses.iter().take(k + 1).sum();
        faults.extend(misfit(&draws, k as f64, p, p));
    }
    assert_none(&faults);
    Ok(())
}

//! The quick kernels of common tails and of short calls, beside the general ones that the tables vouch for.

use rand::RngExt;
use variate::ndarray::ArrayD;
use variate::prelude::*;
use variate::{Float, Result};

const LEN: usize = 200_000;

/// Shapes on both sides of each end of the quick range, units, and levels into both tails.
fn columns() -> [Vec<f32>; 3] {
    let mut stream = Stream::new(1);
    let mut column = |low: f32, high: f32| {
        let logs: Vec<_> = (0..LEN).map(|_| stream.random_range(low..high)).collect();
        variate::special::softplus(logs).unwrap().into_iter()
    };
    [
        column(-1.0, 4.0).map(|a| a * a + 0.3).collect(),
        column(-3.0, 3.0).collect(),
        column(-18.0, 18.0).map(|odds| odds.powi(4) / (1.0 + odds.powi(4))).collect(),
    ]
}

fn assert_close<P: Float>(found: &ArrayD<P>, wanted: &ArrayD<f64>, bound: f64) {
    for (i, (found, wanted)) in found.iter().zip(wanted).enumerate() {
        let (found, least) = (found.to_f64(), f64::from(f32::MIN_POSITIVE));
        assert!(
            found == *wanted || (found - wanted).abs() <= bound * wanted.abs() + least,
            "{i}: {found} for {wanted}"
        );
    }
}

fn compare(single: &dyn Tails<f32>, double: &dyn Tails<f64>, p: &[f32]) -> Result<()> {
    for (x, wanted) in
        [(single.quantile(p)?, double.quantile(p)?), (single.isf(p)?, double.isf(p)?)]
    {
        assert_close(&x, &wanted, 1e-5);
        assert_close(&single.cdf(&x)?, &double.cdf(&x)?, 1e-5);
        assert_close(&single.sf(&x)?, &double.sf(&x)?, 1e-5);
    }
    Ok(())
}

#[test]
fn f32_tails_agree_with_f64() -> Result<()> {
    let narrow @ [a, b, p] = &columns();
    let [wide_a, wide_b, _] =
        &narrow.each_ref().map(|column| Vec::from_iter(column.iter().map(|&x| f64::from(x))));
    compare(&Normal::new(a, b)?, &Normal::new(wide_a, wide_b)?, p)?;
    compare(&Gamma::new(a, b)?, &Gamma::new(wide_a, wide_b)?, p)?;
    compare(&Gamma::from_scale(a, b)?, &Gamma::from_scale(wide_a, wide_b)?, p)?;
    // `ChiSquared` has no shortcut.
    let df = Vec::from_iter(wide_a.iter().map(|a| 2.0 * a));
    assert_close(&Gamma::new(wide_a, 0.5)?.quantile(p)?, &ChiSquared::new(df)?.quantile(p)?, 1e-12);
    Ok(())
}

#[test]
fn an_element_has_the_same_bits_alone_as_in_bulk() -> Result<()> {
    let levels = &columns()[2][..700];
    let both: [&dyn Tails<f32>; 2] = [&Normal::new(1.0, 2.0)?, &Gamma::new(0.7, 2.0)?];
    for d in both {
        let x = d.quantile(levels)?;
        for ((&p, &x), &cdf) in levels.iter().zip(&x).zip(&d.cdf(&x)?) {
            assert_eq!((d.quantile_one(p)?, d.cdf_one(x)?), (x, cdf));
        }
    }
    let (gamma, x) =
        (Gamma::new(0.7, 2.0)?, Vec::from_iter(levels.iter().map(|&p| 9.0 * f64::from(p) - 1e-9)));
    for (few, scores) in x.chunks(7).zip(gamma.log_prob(&x)?.into_raw_vec_and_offset().0.chunks(7))
    {
        assert_eq!(gamma.log_prob(few)?.as_slice(), Some(scores));
    }
    Ok(())
}

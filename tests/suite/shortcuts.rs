//! The quick kernels of common tails and of short calls, beside the general ones that the tables vouch for.

use rand::RngExt;
use variate::ndarray::ArrayD;
use variate::prelude::*;
use variate::special::{beta_p, beta_q};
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

/// The special functions have only the general tail.
#[test]
fn the_fixed_fraction_agrees_with_the_general_beta_tail() -> Result<()> {
    let stream = &mut Stream::new(2);
    let mut dfs =
        || Ok::<_, variate::Error>(Uniform::new(-0.3f64, 7.2)?.sample(stream, LEN / 4)?.exp());
    let (df1, df2) = (dfs()?, dfs()?);
    let levels =
        Vec::from_iter(columns()[2][..LEN / 4].iter().map(|&p| f64::from(p).clamp(1e-30, 0.5)));
    for upper in [false, true] {
        let f = FisherF::new(&df1, &df2)?;
        let x = if upper { f.isf(&levels)? } else { f.quantile(&levels)? };
        let (found, odds) = (if upper { f.sf(&x)? } else { f.cdf(&x)? }, &x * &df1 / &df2);
        assert_close(&found, &variate::ndarray::arr1(&levels).into_dyn(), 1e-12);
        // Each side is given by the smaller of the two variables.
        let (a, b, p, q) = (&df1 / 2.0, &df2 / 2.0, &odds / (&odds + 1.0), 1.0 / (&odds + 1.0));
        let both = match upper {
            true => [beta_q(&a, &b, &p)?, beta_p(&b, &a, &q)?],
            false => [beta_p(&a, &b, &p)?, beta_q(&b, &a, &q)?],
        };
        let wanted = ArrayD::from_shape_fn(x.shape(), |i| both[usize::from(odds[&i] > 1.0)][&i]);
        assert_close(&found, &wanted, 1e-12);
    }
    Ok(())
}

/// In bulk the terms of shared parameters are hoisted, and a quantile's neighbours may need more steps.
#[test]
fn tails_of_a_tape_have_the_same_bits_alone_as_in_bulk() -> Result<()> {
    let levels = Vec::from_iter(columns()[2][..600].iter().map(|&p| f64::from(p)));
    let all: [&dyn Tails<f64>; 5] = [
        &StudentT::new(7.0, 1.0, 2.0)?,
        &FisherF::new(3.0, 20.0)?,
        &SkewNormal::new(0.0, 2.0, -3.0)?,
        &VonMises::new(1.0, 9.0)?,
        &TruncatedNormal::new(0.0, 1.0, -1.0, 2.0)?,
    ];
    for d in all {
        let x = d.quantile(&levels)?;
        for ((&p, &x), &cdf) in levels.iter().zip(&x).zip(&d.cdf(&x)?) {
            assert_eq!((d.quantile_one(p)?, d.cdf_one(x)?), (x, cdf), "{} at {p}", d.name());
        }
    }
    Ok(())
}

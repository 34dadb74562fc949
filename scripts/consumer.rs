//! A user's unoptimised program in hostile surroundings: another crate has turned on serde_json's
//! `arbitrary_precision`, the platform's `fma` is wrong, and no thread can be started.

use variate::prelude::*;
use variate::rand::{SeedableRng, rngs::StdRng};

#[unsafe(no_mangle)]
extern "C" fn fma(_: f64, _: f64, _: f64) -> f64 {
    std::process::abort()
}

#[unsafe(no_mangle)]
extern "C" fn fmaf(_: f32, _: f32, _: f32) -> f32 {
    std::process::abort()
}

fn main() -> variate::Result<()> {
    assert!(std::thread::Builder::new().spawn(|| ()).is_err(), "a thread could be started");
    let spec = r#"{"version": 1, "family": "gamma", "params": {"concentration": [2, 3.5e0], "rate": 0.1}}"#;
    let gamma = AnyDistribution::from_json(spec)?;
    assert_eq!(gamma.mean()?, [20.0, 35.0].into());
    let buffered: serde_json::Value = serde_json::from_str(&gamma.to_json()?).unwrap();
    assert_eq!(
        serde_json::from_value::<AnyDistribution>(buffered).unwrap().to_json()?,
        gamma.to_json()?
    );

    let normal = Normal::new(0.0f32, 1.0)?;
    assert!(normal.sample_one(&mut StdRng::seed_from_u64(1))?.is_finite());
    let x = normal.sample(&mut Stream::new(1), 1 << 19)?;
    assert!((normal.log_prob_sum(&x)? / x.len() as f64 + 1.419).abs() < 0.01);
    assert!(Truncated::above(SkewNormal::new(0.0, 1.0, 2.0)?, 1.0)?.mean_one()? > 1.0);
    println!("all is well");
    Ok(())
}

//! Dtypes, tensors and families that are known only at run time, with checks and specs.

use variate::check::{Check, assert_equal};
use variate::prelude::*;
use variate::{FamilyInfo, constant, draw};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for family in FamilyInfo::all() {
        println!("{}: {}", family.name(), family.support());
        for params in family.forms() {
            let rules: Vec<_> =
                params.iter().map(|p| format!("{} ({})", p.name, p.constraint)).collect();
            println!("    {}", rules.join(", "));
        }
    }

    // As a graph on disk might give them: a name, and a TensorFlow code.
    let (floats, counts): (DType, _) = ("Half".parse()?, DType::from_code(105)?.as_base());
    let rate = constant([2, 3, 4, 5]).dims([2, 2]).dtype(floats).name("rate").build()?;
    let poisson = AnyDistribution::new("poisson", [("rate", rate.clone())])?.with_dtype(counts)?;
    let mut stream = Stream::new(10);
    println!("\n{poisson:?}\n{:?}", poisson.sample(&mut stream, ())?);

    let (spec, saved) = (poisson.to_json()?, serde_json::to_string(&stream)?);
    let (restored, mut resumed) =
        (AnyDistribution::from_json(&spec)?, serde_json::from_str(&saved)?);
    assert_equal(poisson.sample(&mut stream, 100)?, restored.sample(&mut resumed, 100)?)?;
    println!("\nThis spec and a saved stream go on with the same draws:\n{spec}");

    if let Err(error) = Check::new().name("capacity").message("too busy").less(&rate, 4) {
        println!("\n{error}");
    }
    let noise = draw::normal((3, 1, 2), [[[0.0], [10.0]]; 3], [1.0], 10)?;
    println!("\n(3, 1, 2) with a mean of (3, 2, 1) gives {:?}", noise.shape());
    Ok(())
}

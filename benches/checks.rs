//! The time of the default `testing::check` of each scalar family, at the first parameters of its
//! accuracy table, and as a ratio to making its draws.

mod tables;

use std::error::Error;
use std::time::Instant;

use variate::FamilyInfo;
use variate::prelude::*;
use variate::testing::Harness;

fn main() -> Result<(), Box<dyn Error>> {
    let mut rows = Vec::new();
    for family in FamilyInfo::all().filter(|family| family.event_rank() == 0) {
        let d = AnyDistribution::from_json(&tables::ordinary_spec(family)?)?;
        let start = Instant::now();
        Harness::new().check_any(&d).into_result()?;
        let (checking, start) = (start.elapsed().as_secs_f64(), Instant::now());
        d.sample(&mut Stream::new(0), 500_000)?;
        rows.push((checking, start.elapsed().as_secs_f64(), family.name()));
    }
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (checking, drawing, name) in rows {
        println!("{name:<28}{checking:>6.3} s {:>6.0}x its draws", checking / drawing);
    }
    Ok(())
}

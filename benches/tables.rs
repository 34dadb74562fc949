//! Ordinary parameters for each scalar family: the first of its accuracy table.

use std::error::Error;

use variate::FamilyInfo;

/// As the JSON of a spec.
pub fn ordinary_spec(family: FamilyInfo) -> Result<String, Box<dyn Error>> {
    let table = std::fs::read_to_string(format!("../tests/tables/{}.jsonl", family.name()))?;
    let (start, _) = table.split_once(r#","points""#).ok_or("a table has no points")?;
    Ok(format!("{start}}}"))
}

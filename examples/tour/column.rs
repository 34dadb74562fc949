//! Reads one column of numbers from a CSV file.

use std::{error::Error, fs::File, io::Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The numbers under the header `name`, with any common separator. Rows above the header and
/// blank rows are passed over.
pub fn read(path: &str, name: &str) -> Result<Vec<f64>, Box<dyn Error>> {
    let mut bytes = Vec::new();
    let file = File::open(path).map_err(|error| format!("{path}: {error}"))?;
    DecodeReaderBytesBuilder::new()
        .strip_bom(true)
        .build(file)
        .read_to_end(&mut bytes)
        .map_err(|error| format!("{path}: {error}"))?;
    let text = String::from_utf8_lossy(&bytes);

    let tables = [b',', b';', b'\t', b'|'].map(|separator| {
        let mut reader = csv::ReaderBuilder::new();
        reader.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
        let rows = reader.from_reader(text.as_bytes()).into_records().map_while(Result::ok);
        rows.filter(|row| row.iter().any(|cell| !cell.is_empty())).collect::<Vec<_>>()
    });
    let is_name = |cell: &str| cell.eq_ignore_ascii_case(name);
    let headed = tables
        .iter()
        .filter_map(|rows| Some(&rows[rows.iter().position(|row| row.iter().any(is_name))?..]));
    // Of separators that find the name, the one that splits the header most; the first on a tie.
    let Some([header, rows @ ..]) = headed.rev().max_by_key(|rows| rows[0].len()) else {
        let first = tables.iter().filter_map(|rows| rows.first()).max_by_key(|row| row.len());
        let names: Vec<_> = first.into_iter().flatten().collect();
        return Err(format!("{path} has no column `{name}`; its first row is {names:?}").into());
    };
    let places: Vec<_> = (0..header.len()).filter(|&i| is_name(&header[i])).collect();
    let [place] = places[..] else {
        return Err(format!("{path} has {} columns called `{name}`", places.len()).into());
    };

    let number = |row: &csv::StringRecord| {
        let line = row.position().map_or(0, csv::Position::line);
        if row.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            return Err(format!(
                "{path}, line {line}: {} cells under a header of {}",
                row.len(),
                header.len()
            ));
        }
        let cell = row.get(place).unwrap_or_default();
        let value = cell.parse().ok().filter(|value: &f64| value.is_finite());
        value.ok_or(format!("{path}, line {line}: `{name}` is {cell:?}, not a number like 1234.5"))
    };
    Ok(rows.iter().map(number).collect::<Result<_, _>>()?)
}

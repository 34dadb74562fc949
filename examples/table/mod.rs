//! Reads named columns from a CSV file, for the examples that take one.
#![allow(dead_code, reason = "each example uses a part")]

use std::{error::Error, fs::File, io::Read, process::ExitCode};

use csv::StringRecord;
use encoding_rs_io::DecodeReaderBytesBuilder;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Runs an analysis on the file that the one argument names, or without one on simulated data.
pub fn run(columns: &[&str], analysis: impl FnOnce(Option<Table>) -> Result<()>) -> ExitCode {
    let arguments: Vec<_> =
        std::env::args_os().skip(1).map(|text| text.to_string_lossy().into_owned()).collect();
    let result = match &arguments[..] {
        [] => {
            println!("No CSV file was given, so the data are simulated.");
            analysis(None)
        }
        [path] if !path.starts_with('-') => {
            Table::read(path, columns).and_then(|table| analysis(Some(table)))
        }
        _ => {
            Err(format!("the only argument is the path of a CSV file with the columns {columns:?}")
                .into())
        }
    };
    result
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// What R, pandas, SQL and spreadsheets write for a missing value.
const MISSING: [&str; 6] = ["", "NA", "N/A", "#N/A", "NaN", "NULL"];

pub struct Table {
    path: String,
    header: StringRecord,
    /// Each with its line in the file.
    rows: Vec<(usize, StringRecord)>,
    has_decimal_comma: bool,
    /// How many rows are left out for a missing value.
    pub skipped: usize,
}

/// Each row and its line, with an empty row for each blank line before it.
fn records(text: &str, separator: u8) -> csv::Result<Vec<(usize, StringRecord)>> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    let mut rows = Vec::new();
    for row in reader.from_reader(text.as_bytes()).into_records() {
        let row = row?;
        let (start, line) =
            row.position().map_or((0, 1), |at| (at.byte() as usize, at.line() as usize));
        let blanks = text.as_bytes()[start..].iter().take_while(|&&byte| byte == b'\n').count();
        rows.extend((line..line + blanks).map(|line| (line, StringRecord::new())));
        rows.push((line + blanks, row));
    }
    Ok(rows)
}

impl Table {
    /// Reads a file with any common separator. The header is the first row that has the most of
    /// `names`. Rows above it are passed over. So are those that lack a value under one of the names,
    /// and their number is printed.
    pub fn read(path: &str, names: &[&str]) -> Result<Self> {
        let (mut bytes, named) = (Vec::new(), |error| format!("{path}: {error}"));
        let file = File::open(path).map_err(named)?;
        DecodeReaderBytesBuilder::new()
            .strip_bom(true)
            .build(file)
            .read_to_end(&mut bytes)
            .map_err(named)?;
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n");

        let is_named = |cell: &str| names.iter().any(|name| cell.eq_ignore_ascii_case(name));
        let is_blank = |row: &StringRecord| row.iter().all(str::is_empty);
        let found = |row: &StringRecord| {
            (row.iter().filter(|cell| is_named(cell)).count().min(names.len()), !is_blank(row))
        };
        // The separator that finds the most names, then splits the header most; the first on a tie.
        let mut best = None::<(u8, StringRecord, Vec<_>)>;
        for separator in [b',', b';', b'\t', b'|'] {
            let mut rows = records(&text, separator).map_err(|error| format!("{path}: {error}"))?;
            let Some(place) = (0..rows.len()).rev().max_by_key(|&i| found(&rows[i].1)) else {
                continue;
            };
            let (header, rank) =
                (rows[place].1.clone(), |header: &StringRecord| (found(header), header.len()));
            if !is_blank(&header) && best.as_ref().is_none_or(|best| rank(&header) > rank(&best.1))
            {
                best = Some((separator, header, rows.split_off(place + 1)));
            }
        }
        let (separator, header, mut rows) = best.ok_or_else(|| format!("{path} is empty"))?;

        // Among several columns a blank row is spacing, but in a single one it is a missing value.
        let end = rows.iter().rposition(|row| !is_blank(&row.1)).map_or(0, |last| last + 1);
        rows.truncate(end);
        rows.retain(|row| header.len() == 1 || !is_blank(&row.1));
        let places: Vec<_> = (0..header.len()).filter(|&i| is_named(&header[i])).collect();
        let is_missing = |cell: &str| MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell));
        let count = rows.len();
        rows.retain(|(_, row)| !places.iter().any(|&i| is_missing(row.get(i).unwrap_or_default())));
        let skipped = count - rows.len();
        if skipped > 0 {
            eprintln!("{path}: skipped {skipped} of {count} rows for a missing value");
        }
        let has_comma = |row: &StringRecord| places.iter().any(|&i| row[i].contains(','));
        let has_decimal_comma = separator == b';' && rows.iter().any(|row| has_comma(&row.1));
        Ok(Self { path: path.to_owned(), header, rows, has_decimal_comma, skipped })
    }

    pub fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        self.numbers_that(name, "a number like 1234.5", |_| true)
    }

    pub fn positive_numbers(&self, name: &str) -> Result<Vec<f64>> {
        self.numbers_that(name, "a number above 0", |value| value > 0.0)
    }

    pub fn numbers_that(
        &self,
        name: &str,
        expected: &str,
        is_valid: impl Fn(f64) -> bool,
    ) -> Result<Vec<f64>> {
        let expected = match self.has_decimal_comma {
            true => format!(
                "{}, with a decimal comma as elsewhere in the file",
                expected.replace('.', ",")
            ),
            false => expected.to_owned(),
        };
        self.column(name, &expected, |cell| {
            // Beside decimal commas, a point may mark thousands.
            let number = if self.has_decimal_comma {
                cell.replace('.', "?").replace(',', ".")
            } else {
                cell.to_owned()
            };
            number.parse().ok().filter(|&value: &f64| value.is_finite() && is_valid(value))
        })
    }

    /// The place of each cell among `levels`.
    pub fn levels(&self, name: &str, levels: &[&str]) -> Result<Vec<usize>> {
        self.column(name, &format!("one of {levels:?}"), |cell| {
            levels.iter().position(|level| level.eq_ignore_ascii_case(cell))
        })
    }

    fn column<T>(
        &self,
        name: &str,
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Vec<T>> {
        let Self { path, header, rows, .. } = self;
        let places: Vec<_> =
            (0..header.len()).filter(|&i| header[i].eq_ignore_ascii_case(name)).collect();
        let place = match places[..] {
            [] => Err(format!(
                "{path} has no column `{name}`; its header is {:?}",
                Vec::from_iter(header)
            )),
            [_] if rows.is_empty() => {
                Err(format!("{path} has no rows with values under its header"))
            }
            [place] => Ok(place),
            _ => Err(format!("{path} has {} columns called `{name}`", places.len())),
        }?;
        let value = |(line, row): &(usize, StringRecord)| {
            if row.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
                return Err(format!(
                    "{path}, line {line}: {} cells under a header of {}",
                    row.len(),
                    header.len()
                )
                .into());
            }
            let cell = row.get(place).unwrap_or_default();
            parse(cell).ok_or_else(|| {
                format!("{path}, line {line}: `{name}` is {cell:?}, not {expected}").into()
            })
        };
        rows.iter().map(value).collect()
    }
}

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

pub struct Table {
    path: String,
    header: StringRecord,
    rows: Vec<StringRecord>,
}

impl Table {
    /// Reads a file with any common separator. The header is the first row that has the most of
    /// `names`. Rows above it and blank rows are passed over.
    pub fn read(path: &str, names: &[&str]) -> Result<Self> {
        let (mut bytes, named) = (Vec::new(), |error| format!("{path}: {error}"));
        let file = File::open(path).map_err(named)?;
        DecodeReaderBytesBuilder::new()
            .strip_bom(true)
            .build(file)
            .read_to_end(&mut bytes)
            .map_err(named)?;
        let text = String::from_utf8_lossy(&bytes);

        let found = |row: &StringRecord| {
            names
                .iter()
                .filter(|name| row.iter().any(|cell| cell.eq_ignore_ascii_case(name)))
                .count()
        };
        let tables = [b',', b';', b'\t', b'|'].into_iter().filter_map(|separator| {
            let mut reader = csv::ReaderBuilder::new();
            reader.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
            let rows = reader.from_reader(text.as_bytes()).into_records().map_while(|row| row.ok());
            let mut rows: Vec<_> =
                rows.filter(|row| row.iter().any(|cell| !cell.is_empty())).collect();
            let header = (0..rows.len()).rev().max_by_key(|&i| found(&rows[i]))?;
            Some(Self {
                path: path.to_owned(),
                rows: rows.split_off(header + 1),
                header: rows.pop()?,
            })
        });
        // The separator that finds the most names, then splits the header most; the first on a tie.
        let table = tables.rev().max_by_key(|table| (found(&table.header), table.header.len()));
        table.ok_or_else(|| format!("{path} is empty").into())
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
        self.column(name, expected, |cell| {
            cell.parse().ok().filter(|&value: &f64| value.is_finite() && is_valid(value))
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
        let Self { path, header, rows } = self;
        let places: Vec<_> =
            (0..header.len()).filter(|&i| header[i].eq_ignore_ascii_case(name)).collect();
        let place = match places[..] {
            [] => Err(format!(
                "{path} has no column `{name}`; its header is {:?}",
                Vec::from_iter(header)
            )),
            [_] if rows.is_empty() => Err(format!("{path} has no rows under its header")),
            [place] => Ok(place),
            _ => Err(format!("{path} has {} columns called `{name}`", places.len())),
        }?;
        let value = |row: &StringRecord| {
            let line = row.position().map_or(0, csv::Position::line);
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

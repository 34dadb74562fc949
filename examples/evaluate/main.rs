//! Answers JSON lines on standard input, one line for each. See `docs/run-time.md`.
//!
//! ```text
//! $ echo '{"family": "normal", "params": {"loc": 0, "scale": 1}, "op": "cdf", "x": [0]}' \
//!     | cargo run --release --example evaluate
//! {"value": [0.5], "dtype": "f64", "shape": [1]}
//! ```

mod request;

use std::io::{self, BufRead, BufReader, BufWriter, Write};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::json;
use variate::{AnyTensor, DType, Element, Error, ErrorKind, Result, Scalar, Stored};

/// The most empty lists in one answer, which cost nothing to compute but much to print.
const MAX_EMPTY_LISTS: usize = 1 << 24;

fn main() -> io::Result<()> {
    let input =
        BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(io::stdin().lock()));
    let mut out = BufWriter::new(io::stdout().lock());
    let result = input.split(b'\n').try_for_each(|line| {
        let line = line?;
        let line = String::from_utf8_lossy(&line);
        // Files that were joined may have a byte-order mark on any line.
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() {
            return Ok(());
        }
        match request::answer(line).and_then(printable) {
            Ok(fields) => write_answer(&mut out, &fields)?,
            Err(error) => writeln!(
                out,
                r#"{{"error": {}, "kind": "{}"}}"#,
                json!(error.to_string()),
                error.kind()
            )?,
        }
        out.flush()
    });
    result.or_else(
        |error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) },
    )
}

/// One tensor without a name, or several with names.
type Fields = Vec<(AnyTensor, Printer)>;

fn printable(answer: Vec<AnyTensor>) -> Result<Fields> {
    answer.into_iter().map(|tensor| printer(&tensor).map(|print| (tensor, print))).collect()
}

fn write_answer(out: &mut impl Write, fields: &Fields) -> io::Result<()> {
    write!(out, r#"{{"value": "#)?;
    if let [(tensor, print)] = &fields[..]
        && tensor.name().is_none()
    {
        nested(out, tensor.shape(), &mut (0..).map(print))?;
        return writeln!(
            out,
            r#", "dtype": "{}", "shape": {:?}}}"#,
            tensor.dtype(),
            tensor.shape()
        );
    }
    write!(out, "{{")?;
    for (i, (tensor, print)) in fields.iter().enumerate() {
        write!(out, "{}{}: ", if i > 0 { ", " } else { "" }, json!(tensor.name()))?;
        nested(out, tensor.shape(), &mut (0..).map(print))?;
    }
    writeln!(out, "}}}}")
}

/// Gives the element at a row-major position, as JSON.
type Printer = Box<dyn Fn(usize) -> serde_json::Value>;

fn printer(tensor: &AnyTensor) -> Result<Printer> {
    fn of<T: Element + Stored>(tensor: &AnyTensor) -> Result<Printer> {
        let values = tensor.cast(T::DTYPE)?.into_array::<T>()?.into_flat();
        Ok(Box::new(move |i| match values[i].to_scalar() {
            Scalar::Bool(value) => json!(value),
            Scalar::Int(value) => json!(value),
            Scalar::Float(value) if value.is_finite() => json!(value),
            Scalar::Float(value) => json!(value.to_string().to_lowercase()),
        }))
    }
    let lists: usize = tensor.shape().iter().take_while(|&&len| len > 0).product();
    match tensor.dtype() {
        _ if tensor.is_empty() && lists > MAX_EMPTY_LISTS => Err(Error::new(
            ErrorKind::Shape,
            format!("shape {:?} is too large to print", tensor.shape()),
        )),
        DType::STRING => {
            let texts = tensor.view::<String>()?.to_owned().into_flat();
            Ok(Box::new(move |i| json!(texts[i])))
        }
        DType::BOOL => of::<bool>(tensor),
        DType::U64 => of::<u64>(tensor),
        dtype if dtype.is_integer() => of::<i64>(tensor),
        _ => of::<f64>(tensor),
    }
}

fn nested(
    out: &mut impl Write,
    shape: &[usize],
    values: &mut impl Iterator<Item = serde_json::Value>,
) -> io::Result<()> {
    let [len, inner @ ..] = shape else {
        return write!(out, "{}", values.next().unwrap_or_default());
    };
    write!(out, "[")?;
    for i in 0..*len {
        write!(out, "{}", if i > 0 { ", " } else { "" })?;
        nested(out, inner, values)?;
    }
    write!(out, "]")
}

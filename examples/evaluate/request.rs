//! From one line of JSON to its answer.

#[path = "tasks.rs"]
mod tasks;

use serde_json::{Map, Value};
use variate::ndarray::{self, ArrayD};
use variate::prelude::*;
use variate::{
    CensoredData, Error, ErrorKind, Fit, Fitted, Gradient, Mark, Moment, Quantity, Result, Scalar,
    TailOp, constant,
};

const SPEC_KEYS: [&str; 5] = ["version", "family", "params", "dtype", "sample_dtype"];
const OTHER_OPS: &str = "sample, sample_range, sample_one, prob, log_prob, log_prob_sum, has_mass, \
    log_prob_between, log_prob_censored, sample_and_log_prob, responsibilities, kl_divergence, \
    kl_divergence_estimate, log_prob_grad, log_cdf_grad, log_sf_grad, sample_with_grad, fit, \
    batch_shape, event_shape, support, dtype, param_dtype";

/// The keys that change the meaning of a line, and the ops that heed each.
const SETTINGS: [(&str, &[&str]); 6] = [
    (
        "weights",
        &[
            "fit",
            "rank_families",
            "profile_interval",
            "log_prob_grad",
            "log_cdf_grad",
            "log_sf_grad",
        ],
    ),
    ("missing", &["fit", "rank_families", "profile_interval", "masked_log_prob_sum"]),
    ("entry", &["fit", "rank_families", "profile_interval", "log_prob_censored", "log_prob_grad"]),
    ("marks", &["fit", "rank_families", "profile_interval", "log_prob_censored", "log_prob_grad"]),
    ("components", &["fit"]),
    ("best_point", &["fit"]),
];

pub struct Request(Map<String, Value>);

impl Request {
    fn get(&self, key: &str) -> Result<&Value> {
        let missing = || Error::new(ErrorKind::Value, format!("the line needs `{key}`"));
        self.0.get(key).filter(|value| !value.is_null()).ok_or_else(missing)
    }

    /// A number or list of numbers that are whole and not negative.
    fn naturals(&self, key: &str, kind: ErrorKind) -> Result<Vec<u64>> {
        let wrong = || {
            Error::new(
                kind,
                format!("`{key}` must hold whole numbers, 0 or above, not {}", self.0[key]),
            )
        };
        let tensor =
            AnyTensor::from_json(&self.get(key)?.to_string(), DType::U64).map_err(|_| wrong())?;
        let array = tensor.into_array::<u64>()?;
        if array.ndim() > 1 { Err(wrong()) } else { Ok(array.into_iter().collect()) }
    }

    fn lengths(&self, key: &str) -> Result<Vec<usize>> {
        let naturals =
            if self.get(key).is_ok() { self.naturals(key, ErrorKind::Shape)? } else { Vec::new() };
        Ok(naturals.into_iter().map(|len| usize::try_from(len).unwrap_or(usize::MAX)).collect())
    }

    fn natural(&self, key: &str) -> Result<u64> {
        match self.naturals(key, ErrorKind::Value)?[..] {
            [number] => Ok(number),
            _ => Err(Error::new(ErrorKind::Value, format!("`{key}` must be one number"))),
        }
    }

    /// The spec among the keys.
    fn spec(&self) -> String {
        let own =
            SPEC_KEYS.iter().filter_map(|&key| Some((key.to_owned(), self.get(key).ok()?.clone())));
        Value::Object(own.collect()).to_string()
    }

    fn dtype(&self, key: &str) -> Result<Option<DType>> {
        self.get(key)
            .ok()
            .map(|name| name.as_str().map_or_else(|| name.to_string().parse(), str::parse))
            .transpose()
    }

    fn stream(&self) -> Result<Stream> {
        match self.get("generator").map(|name| (name, name.as_str())) {
            Err(_) | Ok((_, Some("default"))) => self.natural("seed").map(Stream::new),
            Ok((_, Some("fast"))) => self.natural("seed").map(Stream::fast),
            Ok((name, _)) => Err(Error::new(
                ErrorKind::Value,
                format!(r#"`generator` must be "default" or "fast", not {name}"#),
            )),
        }
    }

    fn other(&self) -> Result<AnyDistribution> {
        AnyDistribution::from_json(&self.get("other")?.to_string())
    }

    fn missing(&self) -> Result<ArrayD<bool>> {
        AnyTensor::from_json(&self.get("missing")?.to_string(), DType::BOOL)?.into_array()
    }

    /// `x` with its `marks` and its `entry`, if it has either.
    fn observations(&self) -> Result<Option<CensoredData>> {
        let Ok(entry) = self.get("entry") else {
            return self.get("marks").is_ok().then(|| self.censored()).transpose();
        };
        let exact = || floats(self.get("x")?).and_then(|x| CensoredData::right(x, false));
        let data = if self.get("marks").is_ok() { self.censored() } else { exact() };
        data?.with_entry(floats(entry)?).map(Some)
    }

    /// `x`, with the `marks` "exact", "left", "right", or for an interval its upper end.
    fn censored(&self) -> Result<CensoredData> {
        let mark = |mark: &Value| match (mark.as_str(), mark.as_f64()) {
            (Some("exact"), _) => Ok(Mark::Exact),
            (Some("left"), _) => Ok(Mark::Left),
            (Some("right"), _) => Ok(Mark::Right),
            (_, Some(end)) => Ok(Mark::Interval(end)),
            _ => Err(Error::new(
                ErrorKind::Value,
                format!(
                    r#"a mark is "exact", "left", "right" or the end of an interval, not {mark}"#
                ),
            )),
        };
        let marks = self.get("marks")?;
        let marks =
            marks.as_array().map_or(std::slice::from_ref(marks), Vec::as_slice).iter().map(mark);
        CensoredData::new(floats(self.get("x")?)?, marks.collect::<Result<Vec<_>>>()?)
    }
}

/// A value in the parameter dtype if that holds it exactly, else in f64: it is never narrowed.
fn value(json: &Value, d: &AnyDistribution) -> Result<AnyTensor> {
    let wide = AnyTensor::from_json(&json.to_string(), DType::F64)?;
    let bits = |tensor: &AnyTensor| {
        Some(tensor.cast(DType::F64).ok()?.view::<f64>().ok()?.mapv(|x| (!x.is_nan()).then_some(x)))
    };
    Ok(wide.cast(d.param_dtype()).ok().filter(|narrow| bits(narrow) == bits(&wide)).unwrap_or(wide))
}

fn floats(json: &Value) -> Result<ArrayD<f64>> {
    AnyTensor::from_json(&json.to_string(), DType::F64)?.into_array()
}

fn named(arrays: impl IntoIterator<Item = (String, ArrayD<f64>)>) -> Vec<AnyTensor> {
    arrays.into_iter().map(|(name, array)| AnyTensor::from(array).with_name(name)).collect()
}

/// A mixture of several `components` of the family.
fn fit_mixture(request: &Request, fit: Fit) -> Result<Fitted<AnyDistribution>> {
    let malformed =
        || Error::new(ErrorKind::Spec, "`fit` needs `family`, a name, and perhaps `params`, a map");
    let family = request.get("family").ok().and_then(Value::as_str).ok_or_else(malformed)?;
    let params = request
        .get("params")
        .ok()
        .map(|params| params.as_object().ok_or_else(malformed))
        .transpose()?;
    let fit = params
        .into_iter()
        .flatten()
        .try_fold(fit, |fit, (name, value)| Ok::<_, Error>(fit.fix(name, floats(value)?)))?;
    let fit = request.dtype("dtype")?.into_iter().fold(fit, Fit::param_dtype);
    let count = usize::try_from(request.natural("components")?).unwrap_or(usize::MAX);
    let fitted = AnyDistribution::fit_mixture(family, count, &fit)?;
    request
        .dtype("sample_dtype")?
        .map(|dtype| fitted.distribution.with_dtype(dtype))
        .transpose()?;
    Ok(fitted)
}

/// Runs `body` on the fit that the line describes.
fn with_fit<R>(request: &Request, body: impl FnOnce(Fit) -> Result<R>) -> Result<R> {
    let (x, weights) =
        (floats(request.get("x")?)?, request.get("weights").ok().map(floats).transpose()?);
    let censored = request.observations()?;
    let missing = request.get("missing").is_ok().then(|| request.missing()).transpose()?;
    let fit = censored.as_ref().map_or_else(|| Fit::new(&x), Fit::censored);
    let fit = weights.iter().fold(fit, |fit, weights| fit.weights(weights));
    let fit = missing.iter().fold(fit, |fit, marks| fit.missing(marks));
    let fit = match request.get("best_point") {
        Ok(Value::Bool(true)) => fit.best_point(),
        Ok(Value::Bool(false)) | Err(_) => fit,
        Ok(other) => {
            return Err(Error::new(
                ErrorKind::Value,
                format!("`best_point` must be true or false, not {other}"),
            ));
        }
    };
    body(fit)
}

/// Fits what the spec leaves out.
fn fit(request: &Request) -> Result<Vec<AnyTensor>> {
    let fitted = with_fit(request, |fit| match request.get("components") {
        Ok(_) => fit_mixture(request, fit),
        Err(_) => AnyDistribution::fit_spec(&request.spec(), &fit),
    })?;
    let params = fitted
        .distribution
        .params()
        .iter()
        .map(|(name, value)| Ok((name.to_owned(), value.to_array()?)))
        .collect::<Result<Vec<_>>>()?;
    let errors = fitted
        .standard_errors
        .into_iter()
        .map(|(name, errors)| (format!("{name}_standard_error"), errors));
    let totals =
        [("log_likelihood".to_owned(), fitted.log_likelihood), ("aic".to_owned(), fitted.aic)];
    Ok([
        named(params.into_iter().chain(totals).chain(errors)),
        vec![AnyTensor::from(fitted.converged).with_name("converged")],
    ]
    .concat())
}

/// One tensor, or several with names.
pub fn answer(line: &str) -> Result<Vec<AnyTensor>> {
    let parsed = serde_json::from_str(line);
    let request = Request(
        parsed
            .map_err(|error| Error::new(ErrorKind::Spec, format!("not a JSON object: {error}")))?,
    );
    let op = request.get("op")?;
    let op = op.as_str().map_or_else(|| op.to_string(), str::to_owned);
    if let Some((key, ops)) =
        SETTINGS.iter().find(|(key, ops)| request.get(key).is_ok() && !ops.contains(&&*op))
    {
        return Err(Error::new(
            ErrorKind::Value,
            format!("`{op}` does not take `{key}`, which is for {}", ops.join(", ")),
        ));
    } else if op == "fit" {
        return fit(&request);
    } else if let Some(answer) = tasks::answer(&request, &op)? {
        return Ok(answer);
    }
    let d = AnyDistribution::from_json(&request.spec())?;
    let gradient = |of| {
        let x = value(request.get("x")?, &d)?;
        let weights = request.get("weights").map_or(Ok(ndarray::arr0(1.0).into_dyn()), floats)?;
        let censored = request.observations()?;
        let grad =
            censored.as_ref().map_or_else(|| d.grad(of, &x), |data| Ok(d.grad_censored(data)))?;
        let Gradient { x, params, .. } = grad.weights(&weights).sum()?;
        Ok(named([("x".to_owned(), x)].into_iter().chain(params)))
    };

    match op.as_str() {
        "sample_and_log_prob" => {
            let (draws, scores) =
                d.sample_and_log_prob(&mut request.stream()?, request.lengths("shape")?)?;
            Ok(vec![draws.with_name("sample"), scores.with_name("log_prob")])
        }
        "log_prob_grad" => gradient(Quantity::LogProb),
        "log_cdf_grad" => gradient(Quantity::LogCdf),
        "log_sf_grad" => gradient(Quantity::LogSf),
        "sample_with_grad" => {
            let (draws, gradient) =
                d.sample_with_grad(&mut request.stream()?, request.lengths("shape")?)?;
            Ok([vec![draws.with_name("sample")], named(gradient.params)].concat())
        }
        "kl_divergence_estimate" => {
            let draws = usize::try_from(request.natural("draws")?).unwrap_or(usize::MAX);
            let kl = d.kl_divergence_estimate(&request.other()?, &mut request.stream()?, draws)?;
            Ok(vec![
                AnyTensor::from(kl.value).with_name("estimate"),
                AnyTensor::from(kl.standard_error).with_name("standard_error"),
            ])
        }
        op => match op.strip_suffix("_one").filter(|op| *op != "sample") {
            Some(op) => Ok(vec![call(&request, &d, op)?.reshape(())?]),
            None => Ok(vec![call(&request, &d, op)?]),
        },
    }
}

fn call(request: &Request, d: &AnyDistribution, op: &str) -> Result<AnyTensor> {
    let x = || value(request.get("x")?, d);
    if let Some(&op) = TailOp::ALL.iter().find(|known| known.name() == op) {
        return d.tail(op, x()?);
    } else if let Some(&moment) = Moment::ALL.iter().find(|known| known.name() == op) {
        return d.moment(moment);
    }
    let shape =
        |shape: &[usize]| Ok(shape.iter().map(|&len| len as i64).collect::<Vec<_>>().into());
    match op {
        "sample" => d.sample(&mut request.stream()?, request.lengths("shape")?),
        "sample_range" => match request.lengths("rows")?[..] {
            [start, end] => {
                d.sample_range(&mut request.stream()?, request.lengths("shape")?, start..end)
            }
            _ => Err(Error::new(ErrorKind::Value, "`rows` must be [start, end]")),
        },
        "sample_one" => match d.sample_one(&mut request.stream()?)? {
            Scalar::Int(count) if count > 0 => constant(count as u64).dtype(d.dtype()).build(),
            draw => constant(draw.to_f64()).dtype(d.dtype()).build(),
        },
        "prob" => d.prob(x()?),
        "log_prob" => d.log_prob(x()?),
        "has_mass" => d.has_mass(x()?),
        "log_prob_sum" => d.log_prob_sum(x()?).map(AnyTensor::from),
        "log_prob_between" => match request.get("x")?.as_array().map(Vec::as_slice) {
            Some([low, high]) => d.log_prob_between(value(low, d)?, value(high, d)?),
            _ => Err(Error::new(ErrorKind::Value, "`x` must be [low, high]")),
        },
        "log_prob_censored" => {
            d.log_prob_censored(&request.observations()?.map_or_else(|| request.censored(), Ok)?)
        }
        "responsibilities" => d.responsibilities(x()?),
        "kl_divergence" => d.kl_divergence(&request.other()?),
        "batch_shape" => shape(d.batch_shape()),
        "event_shape" => shape(d.event_shape()),
        "support" => Ok(d.support().to_string().into()),
        "dtype" => Ok(d.dtype().to_string().into()),
        "param_dtype" => Ok(d.param_dtype().to_string().into()),
        _ => {
            let names = TailOp::ALL
                .iter()
                .map(|op| op.name())
                .chain(Moment::ALL.iter().map(|moment| moment.name()));
            let names = names.collect::<Vec<_>>().join(", ");
            Err(Error::new(
                ErrorKind::Unsupported,
                format!("unknown op `{op}`; the ops are {OTHER_OPS}, {}, {names}", tasks::OPS),
            ))
        }
    }
}

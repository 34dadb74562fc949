//! The dtype contract of a family, over every pairing of dtypes.

use std::fmt::Display;

use super::report::{Report, guarded, require, skip_unless, worst};
use crate::error::error;
use crate::{AnyDistribution, AnyTensor, DType, ErrorKind, Result, Stream};

/// The dtype rules of a family, and the parameters to try them at.
///
/// Float parameters are cast to each dtype in turn. One that is given as integers is a count, and
/// stays as it is. The report has these checks, and then a table of what was seen:
///
/// - `sample dtype`: a continuous family draws the dtype of its parameters. A discrete one draws its
///   default, or the dtype that is asked for;
/// - `integer parameters`: i32 and i64 in place of floats are refused;
/// - `mixed parameters`, if there are several floats: f32 beside f64 is refused;
/// - `result dtype`: `prob` and `log_prob` have the dtype of the parameters.
///
/// ```
/// use variate::{AnyDistribution, testing::DtypeContract};
///
/// let report = DtypeContract::continuous([("loc", 0.0), ("scale", 1.5)])
///     .check(|params, _| AnyDistribution::new("normal", params));
/// assert!(report.passed(), "{report}");
/// ```
#[derive(Clone, Debug)]
pub struct DtypeContract {
    params: Vec<(String, AnyTensor)>,
    param_dtypes: Vec<DType>,
    /// For a discrete family: its default, and the dtypes that may be asked for.
    draws: Option<(DType, Vec<DType>)>,
}

/// The dtypes that a distribution was seen to give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dtypes {
    /// Of its draws.
    pub sample: DType,
    /// Of `prob` of those.
    pub prob: DType,
    /// Of `log_prob` of those.
    pub log_prob: DType,
}

type Params<'a> = Vec<(&'a str, AnyTensor)>;
/// A refusal is an error of kind `Dtype`.
type Observer<'a> = &'a dyn Fn(Params<'_>, Option<DType>) -> Result<Dtypes>;

impl DtypeContract {
    /// For a family that draws the dtype of its parameters.
    pub fn continuous<'a>(
        params: impl IntoIterator<Item = (&'a str, impl Into<AnyTensor>)>,
    ) -> Self {
        Self {
            params: params.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
            param_dtypes: vec![DType::F16, DType::BF16, DType::F32, DType::F64],
            draws: None,
        }
    }

    /// For a family that draws i32, or on request i16, i32, i64, f32 or f64.
    pub fn discrete<'a>(params: impl IntoIterator<Item = (&'a str, impl Into<AnyTensor>)>) -> Self {
        let asked = [DType::I16, DType::I32, DType::I64, DType::F32, DType::F64];
        Self::continuous(params).sample_dtypes(DType::I32, asked)
    }

    /// The float dtypes that parameters may have. By default they are f16, bf16, f32 and f64.
    pub fn param_dtypes(self, dtypes: impl IntoIterator<Item = DType>) -> Self {
        Self { param_dtypes: dtypes.into_iter().collect(), ..self }
    }

    /// The dtype of a discrete family's draws by default, and those that may be asked for.
    pub fn sample_dtypes(self, default: DType, asked: impl IntoIterator<Item = DType>) -> Self {
        Self { draws: Some((default, asked.into_iter().collect())), ..self }
    }

    /// Checks the distribution that `build` makes from the parameters and, if one is asked for, a
    /// sample dtype. A refusal must be an error of kind `Dtype`.
    pub fn check(
        &self,
        build: impl Fn(Vec<(&str, AnyTensor)>, Option<DType>) -> Result<AnyDistribution>,
    ) -> Report {
        run(std::slice::from_ref(self), &|params, dtype| observe(&build(params, dtype)?))
    }

    /// Checks another library. `observe` builds its distribution, draws from it, scores the draws and
    /// tells their dtypes. Any error is a refusal.
    pub fn check_foreign<E: Display>(
        &self,
        observe: impl Fn(Vec<(&str, AnyTensor)>, Option<DType>) -> Result<Dtypes, E>,
    ) -> Report {
        let refusing = |params: Params<'_>, dtype| {
            observe(params, dtype).map_err(|why| error!(Dtype, "{why}"))
        };
        run(std::slice::from_ref(self), &refusing)
    }

    fn floats(&self) -> usize {
        self.params.iter().filter(|param| param.1.dtype().is_floating()).count()
    }

    /// The parameters with each float one in a dtype, by its place among them. `whole` rounds them up.
    fn cast(&self, dtype: &dyn Fn(usize) -> DType, whole: bool) -> Result<Params<'_>> {
        let (mut params, mut place) = (Vec::new(), 0);
        for (name, value) in &self.params {
            let mut value = value.try_clone()?;
            if value.dtype().is_floating() {
                value = value.cast(DType::F64)?;
                value.view_mut::<f64>()?.iter_mut().filter(|_| whole).for_each(|x| *x = x.ceil());
                value = value
                    .cast(dtype(place))
                    .map_err(|error| error!(Unsupported, "`{name}`: {error}"))?;
                place += 1;
            }
            params.push((name.as_str(), value));
        }
        Ok(params)
    }
}

/// Checks the dtype rules of a discrete family with one float parameter.
///
/// `build` makes the distribution from that parameter (logits, where it takes them) and, if one is
/// asked for, a sample dtype. This is a [`DtypeContract`] at `[1]` and at `[[2, 3], [4, 5]]`, in f16,
/// f32 and f64.
///
/// ```
/// use variate::{AnyDistribution, testing};
///
/// testing::check_dtype_contract(|logits, dtype| {
///     let coin = AnyDistribution::new("bernoulli", [("logits", logits)])?;
///     dtype.map_or(Ok(coin.clone()), |dtype| coin.with_dtype(dtype))
/// })
/// .into_result()?;
/// # Ok::<(), variate::Error>(())
/// ```
pub fn check_dtype_contract(
    build: impl Fn(AnyTensor, Option<DType>) -> Result<AnyDistribution>,
) -> Report {
    let contracts =
        [AnyTensor::from([1.0]), AnyTensor::from([[2.0, 3.0], [4.0, 5.0]])].map(|value| {
            DtypeContract::discrete([("", value)]).param_dtypes([
                DType::F16,
                DType::F32,
                DType::F64,
            ])
        });
    run(&contracts, &|mut params, dtype| observe(&build(params.remove(0).1, dtype)?))
}

/// A dtype that cannot hold a draw is neither a fault nor a refusal.
fn observe(d: &AnyDistribution) -> Result<Dtypes> {
    let seen = || {
        let draws = d.sample(&mut Stream::new(0), 2)?;
        let (prob, log_prob) = (d.prob(&draws)?.dtype(), d.log_prob(&draws)?.dtype());
        require!(
            d.dtype() == draws.dtype(),
            "`dtype` is {}, but draws are {}",
            d.dtype(),
            draws.dtype()
        );
        require!(
            d.param_dtype() == prob,
            "`param_dtype` is {}, but `prob` is {prob}",
            d.param_dtype()
        );
        Ok(Dtypes { sample: draws.dtype(), prob, log_prob })
    };
    seen().map_err(|error| match error.kind() {
        ErrorKind::Dtype => error!(Unsupported, "{error}, or parameters with smaller draws"),
        _ => error,
    })
}

/// The rows that have been tried, and the results of each check.
struct Table<'a> {
    observe: Observer<'a>,
    lines: Vec<String>,
    results: [Vec<Result<()>>; 4],
}

const CHECKS: [&str; 4] =
    ["sample dtype", "integer parameters", "mixed parameters", "result dtype"];

impl Table<'_> {
    fn line(&mut self, [params, asked, seen]: [&str; 3]) {
        let line = format!("{params:<20}{asked:<8}{seen}");
        if !self.lines.contains(&line) {
            self.lines.push(line);
        }
    }

    fn row(
        &mut self,
        label: &str,
        params: Result<Params<'_>>,
        asked: Option<DType>,
    ) -> Result<Dtypes> {
        let seen = params.and_then(|params| guarded(|| (self.observe)(params, asked)));
        let text = match &seen {
            Ok(Dtypes { sample, prob, log_prob }) => {
                format!("{:<8}{:<8}{log_prob}", sample.name(), prob.name())
            }
            Err(error) if error.kind() == ErrorKind::Dtype => "refused".into(),
            Err(error) if error.kind() == ErrorKind::Unsupported => "not tried".into(),
            Err(_) => "error".into(),
        };
        self.line([label, asked.map_or("", DType::name), &text]);
        seen.map_err(|error| error.within(&format!("with parameters in {label}")))
    }

    fn accepted(&mut self, contract: &DtypeContract, float: DType, asked: Option<DType>) {
        let seen = self.row(float.name(), contract.cast(&|_| float, false), asked);
        let want = asked.or(contract.draws.as_ref().map(|draws| draws.0)).unwrap_or(float);
        self.results[0].push(seen.clone().and_then(|Dtypes { sample, .. }| {
            // Without a float parameter, nothing tells a continuous family what to draw.
            let is_free =
                contract.floats() == 0 && contract.draws.is_none() && sample.is_floating();
            require!(
                sample == want || is_free,
                "with parameters in {float}, draws are {sample}, not {want}"
            );
            Ok(())
        }));
        self.results[3].push(seen.and_then(|Dtypes { prob, log_prob, .. }| {
            let is_right = prob == float && log_prob == float || contract.floats() == 0;
            require!(
                is_right,
                "with parameters in {float}, `prob` is {prob} and `log_prob` {log_prob}"
            );
            Ok(())
        }));
    }

    fn refused(&mut self, label: &str, params: Result<Params<'_>>) -> Result<()> {
        match self.row(label, params, None) {
            Ok(_) => Err(error!(Check, "parameters in {label} were accepted")),
            Err(error) if error.kind() == ErrorKind::Dtype => Ok(()),
            Err(error) => Err(error.within("the error is not of kind `Dtype`")),
        }
    }

    fn integers(&mut self, contract: &DtypeContract, float: DType) -> Result<()> {
        skip_unless!(contract.floats() > 0, "it has no float parameter");
        let refusals = [DType::I32, DType::I64]
            .map(|int| self.refused(int.name(), contract.cast(&|_| int, true)));
        // A refusal tells nothing of the dtype if the same numbers are refused as floats.
        let as_floats = contract
            .cast(&|_| float, true)
            .and_then(|params| guarded(|| (self.observe)(params, None)));
        let is_telling = !as_floats.is_err_and(|error| error.kind() == ErrorKind::Dtype);
        worst(refusals)?;
        skip_unless!(
            is_telling,
            "the parameters are refused as floats too, once they are rounded up"
        );
        Ok(())
    }
}

fn run(contracts: &[DtypeContract], observe: Observer<'_>) -> Report {
    let mut table = Table { observe, lines: Vec::new(), results: Default::default() };
    table.line(["parameters", "asked", "sample  prob    log_prob"]);
    let mut report = Report::new("dtype contract", None);
    for contract in contracts {
        let floats = &contract.param_dtypes;
        let Some(&last) = floats.last().filter(|_| floats.iter().all(|dtype| dtype.is_floating()))
        else {
            report.push(
                "settings",
                Err(error!(Check, "parameter dtypes must be floats, not {floats:?}")),
            );
            return report;
        };
        let asked = contract.draws.iter().flat_map(|draws| draws.1.iter().copied().map(Some));
        for &float in floats {
            [None]
                .into_iter()
                .chain(asked.clone())
                .for_each(|asked| table.accepted(contract, float, asked));
        }
        let integers = table.integers(contract, last);
        table.results[1].push(integers);
        for odd in (0..contract.floats()).filter(|_| contract.floats() > 1) {
            let dtype = |place| if place == odd { DType::F32 } else { DType::F64 };
            let label: Vec<_> = (0..contract.floats()).map(|place| dtype(place).name()).collect();
            let refusal = table.refused(&label.join(", "), contract.cast(&dtype, false));
            let alone = contract
                .cast(&|_| last, false)
                .and_then(|params| guarded(|| observe(params, None)));
            let unclear = |_| error!(Unsupported, "parameters in {last} alone are refused too");
            table.results[2].push(refusal.and(alone.map(drop).map_err(unclear)));
        }
    }
    for (name, results) in CHECKS.into_iter().zip(table.results).filter(|check| !check.1.is_empty())
    {
        report.push(name, worst(results));
    }
    report.table = table.lines;
    report
}

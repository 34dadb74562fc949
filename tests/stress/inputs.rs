//! Random parameters, shapes, layouts and wrappers.

use rand::prelude::{IndexedRandom, RngExt};
use variate::ndarray::{ArrayD, Axis, Dimension, ShapeBuilder, Slice};
use variate::prelude::*;
use variate::{Argument, Constraint, FamilyInfo, Parameter, Result, transforms};

pub const ODD: [f64; 12] = [
    f64::NAN,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::MAX,
    f64::MIN,
    0.0,
    -0.0,
    5e-324,
    1e-40,
    -1.0,
    1.0,
    0.5,
];

pub fn pick<T: Clone>(rng: &mut Stream, choices: &[T]) -> T {
    choices.choose(rng).unwrap().clone()
}

pub fn shape(rng: &mut Stream) -> Vec<usize> {
    (0..pick(rng, &[0, 0, 1, 1, 2, 3])).map(|_| pick(rng, &[0, 1, 1, 2, 2, 2, 3, 3])).collect()
}

/// One that broadcasts to `whole`; or now and then any.
pub fn part_of(rng: &mut Stream, whole: &[usize]) -> Vec<usize> {
    if rng.random_ratio(1, 25) {
        return shape(rng);
    }
    whole[rng.random_range(0..=whole.len())..]
        .iter()
        .map(|&len| pick(rng, &[len, len, 1]))
        .collect()
}

/// The same elements by columns, backwards or with gaps.
pub fn rearranged<T: Copy + Default>(rng: &mut Stream, values: &ArrayD<T>) -> ArrayD<T> {
    let steps: Vec<isize> = (0..values.ndim()).map(|_| pick(rng, &[1, 1, -1, 2])).collect();
    let room: Vec<_> =
        values.shape().iter().zip(&steps).map(|(len, step)| len * step.unsigned_abs()).collect();
    let mut moved = ArrayD::default(room.set_f(rng.random()));
    steps
        .iter()
        .enumerate()
        .for_each(|(axis, &step)| moved.slice_axis_inplace(Axis(axis), Slice::new(0, None, step)));
    moved.assign(values);
    moved
}

/// In a random layout.
pub fn tensor(rng: &mut Stream, values: &ArrayD<f64>, dtype: DType) -> AnyTensor {
    match dtype {
        DType::F64 => rearranged(rng, values).into(),
        DType::F32 => rearranged(rng, &values.mapv(|x| x as f32)).into(),
        DType::I64 => rearranged(rng, &values.mapv(|x| x as i64)).into(),
        _ => AnyTensor::from(values.clone()).cast(dtype).unwrap_or(f64::NAN.into()),
    }
}

pub fn number(rng: &mut Stream, decades: f64) -> f64 {
    10f64.powf(rng.random_range(-decades..decades)) * pick(rng, &[-1.0, 1.0])
}

fn parameter(
    rng: &mut Stream,
    param: &Parameter,
    batch: &[usize],
    order: usize,
    decades: f64,
) -> ArrayD<f64> {
    let mut dims = part_of(rng, batch);
    dims.extend(
        (0..param.rank)
            .map(|_| if rng.random_ratio(1, 25) { rng.random_range(0..4) } else { order }),
    );
    let spoilt = rng.random_ratio(1, 8);
    ArrayD::from_shape_fn(dims, |index| {
        let (x, place) = (number(rng, decades), &index.slice()[index.ndim() - param.rank..]);
        match (param.constraint, place) {
            _ if spoilt && rng.random_ratio(1, 2) => pick(rng, &ODD),
            _ if param.name == "dimension" => order as f64,
            (_, &[i, j]) if i == j && param.name == "correlation" => 1.0,
            _ if param.name == "dependence" && x > -0.1 => x.abs() + pick(rng, &[0.0, 1.0]),
            // A heavy diagonal, and a factor's or a symmetric pattern around it.
            (_, &[i, j]) if i == j => x.abs() + 1.0,
            (_, &[i, j]) => {
                if j > i && param.name.contains("cholesky") {
                    0.0
                } else {
                    0.25
                }
            }
            (_, &[k]) if param.name == "cutpoints" => k as f64 + 1.0 / (1.0 + x.abs()),
            (Constraint::Probability | Constraint::PositiveProbability, _) => 1.0 / (1.0 + x.abs()),
            (Constraint::OpenProbability | Constraint::BelowOne, _) => 1.0 / (1.0 + x.abs()),
            _ if param.name == "stability" => 0.1 + 1.9 / (1.0 + x.abs()),
            (Constraint::BetweenOneAndTwo, _) => 1.0 + 1.0 / (1.0 + x.abs()),
            (rule, _) if rule.is_integer() => {
                10f64.powf(rng.random_range(0.0..decades.min(7.0))).floor()
            }
            (rule, _) if param.name == "low" && rule.range().0 < 0.0 => -x.abs(),
            (rule, _) if rule.range().0 >= 0.0 || param.name == "high" => x.abs(),
            _ => x,
        }
    })
}

fn wrapped(rng: &mut Stream, base: AnyDistribution, decades: f64) -> Result<AnyDistribution> {
    let (dtype, batch) = (base.param_dtype(), base.batch_shape().to_vec());
    let floats = |rng: &mut Stream, last: &[usize], map: fn(f64) -> f64| {
        let dims = [&part_of(rng, &batch)[..], last].concat();
        let values = ArrayD::from_shape_simple_fn(dims, || {
            if rng.random_ratio(1, 20) { pick(rng, &ODD) } else { map(number(rng, decades)) }
        });
        Argument::from(tensor(rng, &values, dtype))
    };
    let name = pick(
        rng,
        &[
            "censored",
            "hurdle",
            "independent",
            "mixture",
            "transformed",
            "truncated",
            "zero_inflated",
        ],
    );
    let mut arguments = match name {
        "censored" | "truncated" => {
            vec![("low", floats(rng, &[], |x| -x.abs())), ("high", floats(rng, &[], f64::abs))]
        }
        "independent" => vec![("axes", rng.random_range(0..3).into())],
        "mixture" => vec![("logits", floats(rng, &[2], |x| x))],
        "transformed" => {
            let all = [
                Argument::transform(transforms::Exp),
                Argument::transform(transforms::Tanh),
                Argument::transform(transforms::Softplus),
                Argument::transform(transforms::StickBreaking),
            ];
            vec![("transform", pick(rng, &all))]
        }
        _ => vec![("logits", floats(rng, &[], |x| x))],
    };
    arguments.push(match name {
        "mixture" if rng.random() => ("components", vec![base.clone(), base].into()),
        "mixture" => ("components", base.into()),
        _ => ("base", base.into()),
    });
    AnyDistribution::new(name, arguments)
}

/// With marginals of its dtype and without a batch. Only the first two may be counts, whose scores are integrals.
fn joined(rng: &mut Stream, copula: AnyDistribution) -> Result<AnyDistribution> {
    let marginals = (0..copula.event_shape()[0]).map(|i| {
        let names = ["normal", "gamma", "beta", "uniform", "cauchy", "poisson", "binomial"];
        let family = FamilyInfo::find(pick(rng, &names[..if i < 2 { 7 } else { 5 }]))?;
        loop {
            match distribution(family, rng).and_then(|d| d.with_param_dtype(copula.param_dtype())) {
                Ok(d) if d.batch_shape().is_empty() => return Ok(d),
                _ => {}
            }
        }
    });
    let marginals = Argument::from(marginals.collect::<Result<Vec<_>>>()?);
    AnyDistribution::new("joined", [("marginals", marginals), ("copula", copula.into())])
}

pub fn distribution(family: FamilyInfo, rng: &mut Stream) -> Result<AnyDistribution> {
    let (params, batch) = (pick(rng, &Vec::from_iter(family.forms())), shape(rng));
    let dtype =
        pick(rng, &[DType::F64, DType::F64, DType::F32, DType::F32, DType::F16, DType::BF16]);
    let (order, decades) = (
        rng.random_range(1..4),
        pick(rng, &[1.0, 1.0, 4.0, 15.0, if dtype == DType::F64 { 300.0 } else { 36.0 }]),
    );
    let mut value = |param: &Parameter| {
        let mut values = parameter(rng, param, &batch, order, decades);
        let is_unit_factor = family.name().ends_with("copula") && param.name == "cholesky";
        if family.support() == variate::Support::Sphere && param.rank == 1 || is_unit_factor {
            for mut row in values.rows_mut() {
                row /= row.fold(0.0, |length: f64, x| length.hypot(*x));
            }
        }
        tensor(rng, &values, if param.constraint.is_integer() { DType::I64 } else { dtype })
    };
    let d =
        AnyDistribution::new(family.name(), params.iter().map(|param| (param.name, value(param))))?;
    let d = d
        .with_dtype(pick(rng, &[DType::I32, DType::F64, DType::F64, DType::U8, DType::F16]))
        .unwrap_or(d);
    let d = if family.name().ends_with("copula") && rng.random() { joined(rng, d)? } else { d };
    if rng.random_ratio(1, 3) { wrapped(rng, d, decades) } else { Ok(d) }
}

//! The same seed gives the same bits, however the work is done.

use rand::{Rng, RngExt, SeedableRng};
use variate::ndarray::{Array2, Array3, ShapeBuilder, s};
use variate::prelude::*;
use variate::{Moment, TailOp, simd::Level};

use crate::common::*;

/// For each parameterisation and dtype of each family: its first line, and all lines as a batch.
fn subjects() -> Vec<AnyDistribution> {
    let mut subjects = Vec::new();
    for family in families() {
        let table: Vec<_> = table(family.name()).into_iter().filter(has_finite_draws).collect();
        groups(&table)
            .iter()
            .for_each(|group| subjects.extend([build_wide(group[0]), build_wide(&stack(group))]));
    }
    [subjects, composites()].concat()
}

/// Draws, and every kind of result on them.
fn results(d: &AnyDistribution, elements: usize) -> Vec<Vec<Option<u64>>> {
    let (stream, width) =
        (&mut Stream::new(5), d.batch_shape().iter().chain(d.event_shape()).product::<usize>());
    let x = d.sample(stream, elements / width).unwrap();
    let mut results =
        vec![d.log_prob(&x).unwrap(), d.prob(&x).unwrap(), d.log_prob_sum(&x).unwrap().into(), x];
    let (few, levels) = (
        d.sample(stream, 3).unwrap(),
        Uniform::new(0.0, 1.0).unwrap().sample(stream, [2, 1]).unwrap(),
    );
    results.extend([TailOp::Cdf, TailOp::LogSf].into_iter().flat_map(|op| d.tail(op, &few)));
    results.extend([d.quantile(&levels), d.moment(Moment::Variance)].into_iter().flatten());
    results.push(d.sample(&mut Stream::fast(5), elements / width).unwrap());
    results.extend(d.sample_one(stream).map(|draw| draw.to_f64().into()));
    results.iter().map(bits).collect()
}

#[test]
fn every_simd_level_gives_the_same_bits() {
    let subjects = subjects();
    let run = |level: Level| {
        assert_eq!(level.activate(), level);
        // Fresh copies, so that no table built at one level serves another.
        subjects
            .iter()
            .map(|d| results(&d.with_param_dtype(d.param_dtype()).unwrap(), 1500))
            .collect::<Vec<_>>()
    };
    let baseline = run(Level::Baseline);
    for level in Level::available() {
        for ((got, want), d) in run(level).iter().zip(&baseline).zip(&subjects) {
            assert!(got == want, "{d:?} differs at {level}");
        }
    }
}

#[test]
fn one_two_and_seven_threads_give_the_same_bits() {
    let pools = [1, 2, 7]
        .map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    for d in subjects().iter().step_by(3) {
        // The slow families share the drivers that split a call with the others.
        let elements = match d.name() {
            name if has_slow_tails(name) => 2_001,
            "joined" => 2_001,
            "truncated" => 40_001,
            _ => 140_001,
        };
        let [one, two, seven] = pools.each_ref().map(|pool| pool.install(|| results(d, elements)));
        assert!(one == two && one == seven, "{d:?}");
    }
}

#[test]
fn shards_join_into_the_whole() {
    for (d, new) in subjects().iter().flat_map(|d| [Stream::new, Stream::fast].map(|new| (d, new)))
    {
        let whole = bits(&d.sample(&mut new(9), [700, 3]).unwrap());
        let shard = |ends: &[usize]| {
            bits(&d.sample_range(&mut new(9), [700, 3], ends[0]..ends[1]).unwrap())
        };
        let joined: Vec<_> =
            [0, 1, 1, 22, 85, 86, 171, 699, 700].windows(2).flat_map(shard).collect();
        assert!(joined == whole, "{d:?}");
        assert!(whole.starts_with(&bits(&d.sample(&mut new(9), [5, 3]).unwrap())), "{d:?}");
    }
}

#[test]
fn a_score_does_not_depend_on_its_neighbours() {
    for d in
        subjects().into_iter().filter(|d| d.batch_shape().is_empty() && d.event_shape().is_empty())
    {
        let x = d.sample(&mut Stream::new(1), 600).unwrap();
        let x = x.cast(d.param_dtype()).unwrap_or(x);
        let one = |x64: f64| {
            if x.dtype() == DType::F32 { d.log_prob_one(x64 as f32) } else { d.log_prob_one(x64) }
        };
        let ones: Vec<_> = values(&x).into_iter().map(|x| one(x).unwrap()).collect();
        assert!(bits(&d.log_prob(&x).unwrap()) == bits(&ones.into()), "{d:?}");
    }
    let (normal, p) = (Normal::new(1.0, 3.0).unwrap(), Uniform::new(0.0, 1.0).unwrap());
    let p = p.sample(&mut Stream::new(1), 1100).unwrap();
    assert_eq!(normal.isf(&p).unwrap(), p.mapv(|p| normal.isf_one(p).unwrap()));
    assert_eq!(normal.cdf(&p * -100.0).unwrap(), p.mapv(|p| normal.cdf_one(p * -100.0).unwrap()));
    let gamma = Gamma::new(0.7, 3.0).unwrap();
    assert_eq!(gamma.quantile(&p).unwrap(), p.mapv(|p| gamma.quantile_one(p).unwrap()));
    // Whole blocks of parameters per element have a kernel of their own.
    let a = Uniform::new(0.1f32, 30.0).unwrap().sample(&mut Stream::new(1), 1100).unwrap();
    let scores = Gamma::new(&a, &a).unwrap().log_prob(1.5f32).unwrap();
    assert_eq!(scores, a.mapv(|a| Gamma::new(a, a).unwrap().log_prob_one(1.5f32).unwrap()));
}

#[test]
fn rows_far_into_a_huge_draw_cost_nothing() {
    let (d, far) = (Gamma::new(2.0, 1.0).unwrap(), usize::MAX / 4);
    let draw = |rows| d.sample_range(&mut Stream::new(1), [2 * far], rows).unwrap();
    assert_eq!(draw(far..far + 900).slice(s![800..]), draw(far + 800..far + 900).slice(s![..]));
    assert_ne!(draw(far..far + 4), draw(0..4));
}

#[test]
fn layouts_do_not_matter() {
    let base = Uniform::new(0.5, 9.0).unwrap().sample(&mut Stream::new(1), [8, 41, 70]).unwrap();
    let base: Array3<f64> = base.into_dimensionality().unwrap();
    let views = [
        base.view().reversed_axes(),
        base.slice(s![..;-2, 1..;3, ..]),
        base.slice(s![.., ..1, ..;-1]),
        base.view().permuted_axes([1, 0, 2]),
    ];
    for view in views {
        let (plain, fortran) =
            (view.as_standard_layout().to_owned(), || Array3::zeros(view.dim().f()));
        let mut moved = fortran();
        moved.assign(&view);
        let (reference, strided) =
            (Gamma::new(plain.clone(), 2.0).unwrap(), Gamma::new(moved, 2.0).unwrap());
        let draws = reference.sample(&mut Stream::new(2), ()).unwrap();
        assert_eq!(strided.sample(&mut Stream::new(2), ()).unwrap(), draws);
        assert_eq!(strided.log_prob(view).unwrap(), reference.log_prob(&plain).unwrap());
        assert_eq!(strided.log_prob_sum(view).unwrap(), reference.log_prob_sum(&plain).unwrap());

        let mut out = fortran();
        strided.sample_into(&mut Stream::new(2), &mut out).unwrap();
        assert_eq!(out.view().into_dyn(), draws);
        strided.log_prob_into(view, out.slice_mut(s![..;-1, .., ..])).unwrap();
        assert_eq!(out.slice(s![..;-1, .., ..]).into_dyn(), reference.log_prob(&plain).unwrap());
    }
    let (normal, mut large) = (Normal::new(0.0f32, 1.0).unwrap(), Array2::zeros((600, 500).f()));
    normal.sample_into(&mut Stream::new(3), &mut large).unwrap();
    assert_eq!(large.into_dyn(), normal.sample(&mut Stream::new(3), [600, 500]).unwrap());
}

#[test]
fn each_bulk_call_takes_one_number_and_scalar_draws_none() {
    let (d, mut busy, mut idle) = (Normal::new(0.0, 1.0).unwrap(), Stream::new(4), Stream::new(4));
    d.sample(&mut busy, 5000).unwrap();
    d.sample_range(&mut busy, 10, 3..3).unwrap();
    d.sample_one(&mut busy).unwrap();
    assert_eq!(busy.calls(), 2);
    idle.set_calls(2);
    assert_eq!(d.sample(&mut busy, 9).unwrap(), d.sample(&mut idle, 9).unwrap());
    assert_eq!(idle.next_u64(), rand_chacha::ChaCha8Rng::seed_from_u64(4).next_u64());
    assert!((0..6).contains(&idle.random_range(0..6)));
}

#[test]
fn children_are_distinct_and_ignore_their_parents_use() {
    let mut parent = Stream::new(1);
    let streams = [
        parent.clone(),
        parent.split(0),
        parent.split(1),
        parent.split(0).split(1),
        parent.split(1).split(0),
    ];
    let firsts: std::collections::HashSet<_> =
        streams.clone().map(|mut stream| stream.next_u64()).into();
    assert_eq!(firsts.len(), streams.len());
    parent.next_call();
    parent.next_u32();
    assert_eq!(parent.split(1), streams[2]);
}

#[test]
fn a_fast_stream_differs_only_in_its_bulk_draws() -> variate::Result<()> {
    let (d, mut fast, mut plain) = (Normal::new(0.0, 1.0)?, Stream::fast(3), Stream::new(3));
    assert_ne!(fast, plain);
    assert_eq!(d.sample_one(&mut fast)?, d.sample_one(&mut plain)?);
    assert_ne!(d.sample(&mut fast, 4)?, d.sample(&mut plain, 4)?);
    // Children, and copies that were saved, are fast too.
    assert_ne!(d.sample(&mut fast.split(1), 4)?, d.sample(&mut plain.split(1), 4)?);
    assert_ne!(d.sample(&mut fast.split("a"), 4)?, d.sample(&mut plain.split("a"), 4)?);
    let saved = serde_json::to_string(&fast).unwrap();
    assert!(
        saved.starts_with(r#"{"version":2,"#)
            && serde_json::to_string(&plain).unwrap().starts_with(r#"{"version":1,"#)
    );
    assert_eq!(serde_json::from_str::<Stream>(&saved).unwrap(), fast);
    let builder = variate::feed::ExpressionSampler::builder("noise", 4, []).stream(fast.clone());
    assert_eq!(builder.distribution(&d)?.next().unwrap()?.data, d.sample(&mut fast, 4)?);
    Ok(())
}

#[test]
fn gradients_and_fits_have_the_same_bits_on_any_number_of_threads() -> variate::Result<()> {
    let truth = Mixture::new([0.4, 0.6], Normal::new([0.0, 4.0], [1.0, 0.7])?)?;
    let x = truth.sample(&mut Stream::new(1), 150_001)?;
    let (shared, each) = (Logistic::new(1.0, 2.0)?, Normal::new(&x * 0.5, 2.0)?);
    let vectors = MultivariateNormal::new([0.0, 1.0], [[2.0, 0.5], [0.5, 1.0]])?;
    let (events, simplex) =
        (vectors.sample(&mut Stream::new(2), 30_001)?, Dirichlet::new([2.0, 3.0, 1.5])?);
    let shares = simplex.sample(&mut Stream::new(3), 30_001)?;
    let run = || {
        let gradients = [
            vectors.log_prob_grad(&events)?,
            vectors.grad(variate::Quantity::Draw, &events).sum()?,
            simplex.log_prob_grad(&shares)?,
            shared.log_prob_grad(&x)?,
            each.log_prob_grad(&x)?,
            shared.grad(variate::Quantity::LogCdf, &x).sum()?,
            truth.log_prob_grad(&x)?,
        ];
        let mut results: Vec<_> = gradients
            .into_iter()
            .flat_map(|own| own.params.into_iter().map(|param| param.1).chain([own.x]))
            .collect();
        let fitted = variate::Fit::new(&x).run_mixture::<Normal>(2)?;
        results.extend(
            fitted.standard_errors.into_iter().map(|error| error.1).chain([fitted.log_likelihood]),
        );
        Ok::<_, variate::Error>(results)
    };
    let on = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(run)
    };
    let one = on(1)?;
    assert!(one == on(2)? && one == on(7)?);
    Ok(())
}

/// A single distribution of counts keeps the tails that a block has met, which a batch does not.
#[test]
fn repeated_counts_have_the_tails_of_a_batch() {
    let counts =
        AnyTensor::from(Vec::from_iter((0..700).map(|i| f64::from(i * i % 601) / 2.0 - 3.0)));
    let levels = AnyTensor::from(Vec::from_iter((0..=100).map(|i| f64::from(i) / 100.0)));
    for line in families()
        .filter(|family| family.support().is_discrete())
        .map(|family| table(family.name()).remove(0))
    {
        let (single, batch) = (build(&line), build(&stack(&[&line; 2])));
        for (op, x) in [
            (TailOp::Cdf, &counts),
            (TailOp::LogSf, &counts),
            (TailOp::Quantile, &levels),
            (TailOp::Isf, &levels),
        ] {
            let both = bits(&batch.tail(op, x.clone().reshape([x.len(), 1]).unwrap()).unwrap());
            assert!(
                bits(&single.tail(op, x).unwrap()).iter().eq(both.iter().step_by(2)),
                "{single:?} {op}"
            );
        }
    }
}

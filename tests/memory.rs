//! Memory beyond the output, calls that allocate nothing, and allocations that fail. One test, since it
//! counts the whole process.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use variate::ndarray::{Array2, ShapeBuilder};
use variate::prelude::*;
use variate::{CensoredData, Fit};

#[path = "../examples/extras/eight_schools/model.rs"]
#[allow(clippy::disallowed_methods)]
mod eight_schools;

struct Counting;

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

/// How many more allocations of `LARGE` bytes or above succeed.
static ALLOWED: AtomicUsize = AtomicUsize::new(usize::MAX);
const LARGE: usize = 150_000;

// SAFETY: every call fails, or is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() >= LARGE
            && ALLOWED.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_err()
        {
            return std::ptr::null_mut();
        }
        PEAK.fetch_max(LIVE.fetch_add(layout.size(), SeqCst) + layout.size(), SeqCst);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), SeqCst);
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The most bytes that `work` holds at once.
fn peak(work: impl FnOnce() -> variate::Result<()>) -> usize {
    let before = LIVE.load(SeqCst);
    PEAK.store(before, SeqCst);
    work().unwrap();
    PEAK.load(SeqCst) - before
}

/// Lets each large allocation of `work` in turn be the first that fails. One that is not checked aborts.
fn starve<T>(name: &str, work: impl Fn() -> variate::Result<T>) {
    for allowed in (0..24).chain((5..).map(|power| 1 << power)) {
        ALLOWED.store(allowed, SeqCst);
        let result = work();
        ALLOWED.store(usize::MAX, SeqCst);
        match result {
            Ok(_) => return assert!(allowed > 0, "{name} needs no large allocation"),
            Err(error) => assert!(error.to_string().contains("allocate"), "{name}: {error}"),
        }
    }
}

fn lack_of_memory_is_an_error() -> variate::Result<()> {
    const ROWS: usize = 40_000;
    let x = Gamma::new(3.0, 1.0)?.sample(&mut Stream::new(1), ROWS)?;
    let (flags, any) = (x.mapv(|x| x > 5.0), AnyTensor::from(x.clone()));
    let data = CensoredData::right(&x, &flags)?;
    let batch = AnyDistribution::from_typed(Normal::new(&x, 1.0)?);
    let json = batch.to_json()?;
    starve("to_json", || batch.to_json());
    starve("from_json", || AnyDistribution::from_json(&json));
    starve("a cast", || any.cast(DType::F32));
    starve("another dtype", || batch.with_param_dtype(DType::F32));
    starve("censored data", || CensoredData::right(&x, &flags));
    starve("a truncation", || {
        Truncated::above(Normal::new(0.0, 1.0)?, &x)?.sample(&mut Stream::new(1), ())
    });
    starve("a censoring", || Censored::left(Normal::new(0.0f32, 1.0)?, &x)?.log_prob_grad(&x));
    starve("an empirical cdf", || Empirical::new(&x)?.cdf_one(1.0));
    starve("its truncated mean", || Truncated::above(Empirical::new(&x)?, 1.0)?.mean());
    starve("a mixture", || {
        Mixture::new(&x, Normal::new(&x, 1.0)?)?.sample_and_log_prob(&mut Stream::new(1), 3)
    });
    starve("a batch of moments", || {
        Truncated::above(Normal::new(0.0, 1.0)?, &x.as_slice().unwrap()[..60])?.mean()
    });
    starve("a fit", || Laplace::<f32>::fit(&x));
    starve("a censored fit", || Fit::censored(&data).weights(&x).run::<Exponential>());
    starve("a fit of columns", || {
        Exponential::<f64>::fit(x.view().into_shape_with_order((400, 100)).unwrap())
    });
    starve("a fit of a wrapper", || {
        AnyDistribution::fit_spec(
            r#"{"family": "truncated", "params": {"base": {"family": "rayleigh"}, "high": 99}}"#,
            &Fit::new(&x),
        )
    });
    starve("a fit of a mixture", || Fit::new(&x).run_mixture::<Exponential>(1));
    let indices = Vec::from_iter(0..ROWS as i64);
    starve("a sparse tensor", || variate::sparse_to_dense(&indices, 1.0, [ROWS as i64]));

    let hollow = Array2::<f64>::zeros((0, 1 << 28));
    assert!(peak(|| Mixture::new(&hollow, Normal::new(&hollow, 1.0)?)?.mean().map(drop)) < 1 << 20);
    Ok(())
}

#[test]
fn memory() -> variate::Result<()> {
    let stream = &mut Stream::new(1);
    let small_calls = || {
        Normal::new(1.0, 2.0)?.sample_one(stream)?;
        Exponential::new(2.0f32)?.sample_one(stream)?;
        Gamma::new(0.5, 2.0)?.sample_one(stream)?;
        Poisson::new(37.0)?.sample_one(stream)?;
        Binomial::new(500, 0.2)?.sample_one(stream)?;
        Categorical::new([0.1, 0.4, 0.3, 0.2])?.sample_one(stream)?;
        Gamma::new(2.5f32, 2.0)?.log_prob_one(0.3f32)?;
        Weibull::new(2.5, 2.0)?.log_prob_one(0.3)?;
        Weibull::new(2.5, 2.0)?.log_prob_sum([0.3; 8])?;
        Normal::new(1.0, 2.0)?.log_prob_sum([0.3; 8]).map(drop)
    };
    assert_eq!(peak(small_calls), 0, "a small call allocates");

    let mut pair = MultivariateNormal::new([0.0; 2], [[1.0, 0.0], [0.0, 1.0]])?;
    let mut refit = |spread: f64| {
        pair.set_params(([1.0; 2], [[spread, 0.5], [0.5, 1.0]]))?;
        pair.log_prob_sum([[0.0; 2]; 8]).map(drop)
    };
    (0..50).try_for_each(|_| refit(2.0))?;
    assert_eq!(peak(|| refit(3.0)), 0, "a factorisation allocates after its warm-up");
    let (stream, mut out) = (&mut Stream::new(1), [0.0; 8]);
    let mut model = Normal::new([0.0; 8], 1.0)?;
    let mut step = |loc: f64| {
        model.set_params(([loc; 8], 2.0))?;
        model.sample_into(stream, &mut out)?;
        model.log_prob_sum(out)?;
        model.log_prob_into(1.0, &mut out)
    };
    step(1.0)?;
    assert_eq!(peak(|| step(2.0)), 0, "a small model allocates after its warm-up");
    for count in [8, 100] {
        let mut schools = eight_schools::Model::new(&vec![3.0; count], &vec![10.0; count])?;
        let (at, mut gradient) =
            ([vec![0.5; count + 2], vec![-1.0; count + 2]], vec![0.0; count + 2]);
        schools.log_density(&at[0], &mut gradient)?;
        assert_eq!(
            peak(|| schools.log_density(&at[1], &mut gradient).map(drop)),
            0,
            "a gradient allocates after its warm-up"
        );
    }
    // Which would fail if those calls had started rayon's pool.
    rayon::ThreadPoolBuilder::new().num_threads(2).build_global().unwrap();

    let gamma =
        Gamma::new(Array2::from_elem((10_000, 1), 2.5f32), Array2::from_elem((1, 10_000), 2.0))?;
    let (mut large, budget) = (Array2::zeros((10_000, 10_000)), 2 << 20);
    assert!(peak(|| gamma.sample_into(stream, &mut large)) < budget);
    assert!(peak(|| gamma.log_prob_sum(&large).map(drop)) < budget);
    assert!(peak(|| gamma.log_prob(large.t()).map(drop)) < budget + 4 * large.len());
    let rows = large.as_slice().unwrap_or_default().split_at(200_000).0;
    let kernels = Normal::new(&rows[..500], 0.1)?;
    let regression = Normal::new(
        variate::ndarray::aview1(&rows[..20_000]).insert_axis(variate::ndarray::Axis(1)),
        &rows[..500],
    )?;
    let list: Vec<_> =
        rows[..500].iter().map(|&loc| Normal::new(loc, 0.1)).collect::<Result<_, _>>()?;
    for (mixture, x) in [
        (Mixture::new([1.0; 500], kernels)?, rows),
        (Mixture::new([1.0; 500], list)?, rows),
        (Mixture::new([1.0; 500], regression)?, &rows[..20_000]),
    ] {
        assert!(peak(|| mixture.log_prob_sum(x).map(drop)) < budget, "memory of rows x components");
    }
    let mut transposed = Array2::zeros((3_000, 3_000).f());
    assert!(peak(|| Poisson::new(4.0)?.sample_into(stream, &mut transposed)) < budget);
    lack_of_memory_is_an_error()
}

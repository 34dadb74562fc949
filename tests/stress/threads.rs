//! One distribution among many threads, and inside a user's pool, while its tables are being built.

use rayon::prelude::*;
use variate::Result;
use variate::prelude::*;

use crate::watched;

/// Each is large enough that a call on it asks for threads itself.
fn subjects() -> Result<Vec<AnyDistribution>> {
    let floats = |shape: &[usize]| Uniform::new(0.1, 4.0)?.sample(&mut Stream::new(1), shape);
    Ok(vec![
        AnyDistribution::from_typed(Poisson::new(7.0)?),
        AnyDistribution::from_typed(Gamma::new(floats(&[1000])?, 2.0)?),
        AnyDistribution::from_typed(Categorical::new(floats(&[2000, 70])?)?),
        AnyDistribution::from_typed(Categorical::from_logits(floats(&[200, 700])?)?),
        AnyDistribution::from_typed(OrderedLogistic::new(floats(&[70_000])?, [1.0, 2.0])?),
        AnyDistribution::from_typed(Empirical::new(floats(&[140_000])?)?),
        AnyDistribution::from_typed(Dirichlet::new([1.0, 2.0])?),
        AnyDistribution::from_typed(Mixture::new([0.3, 0.7], Normal::new([0.0, 3.0], 1.0)?)?),
    ])
}

fn work(d: &AnyDistribution, index: u64) -> u64 {
    let rows = 140_000 / d.batch_shape().iter().product::<usize>();
    d.log_prob_sum(d.sample(&mut Stream::new(2).split(index), rows).unwrap()).unwrap().to_bits()
}

#[test]
fn shared_distributions_give_what_one_thread_gets() {
    watched(|report| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
        let [alone, shared, pooled] = [(); 3].map(|()| subjects().unwrap());
        for ((alone, shared), pooled) in alone.iter().zip(&shared).zip(&pooled) {
            report(format!("{alone:?}"));
            let wanted: Vec<_> = (0..8).map(|index| work(alone, index)).collect();
            let found = std::thread::scope(|scope| {
                let threads: Vec<_> =
                    (0..8).map(|index| scope.spawn(move || work(shared, index))).collect();
                Vec::from_iter(threads.into_iter().map(|thread| thread.join().unwrap()))
            });
            assert_eq!(found, wanted);
            assert_eq!(
                pool.install(|| (0..8)
                    .into_par_iter()
                    .map(|index| work(pooled, index))
                    .collect::<Vec<_>>()),
                wanted
            );
        }
    });
}

//! `cargo bench --bench tasks [word...]`: the functions of `analysis` beside SciPy and PyTorch, on one thread.

#[path = "fastest/process.rs"]
mod process;
#[path = "large/timing.rs"]
mod timing;

use variate::analysis::{self, Inversion, Logits, Statistic, normal};
use variate::ndarray::{Array2, s};
use variate::prelude::*;
use variate::{Result, kl_divergence};

const LEN: usize = 100_000;
const CLASSES: usize = 128_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let (mut peer, stream) = (process::Peer::start("tasks.py", &[]), &mut Stream::new(1));
    println!("| work | variate | peer | our time over the peer's |\n|---|---|---|---|");
    macro_rules! rows {
        ($($name:literal, $other:literal: $work:expr;)*) => {$(
            if timing::is_chosen($name) {
                let ours = timing::time(|| $work)?;
                timing::print($name, ours, ($other, peer.as_mut().and_then(|peer| peer.turn($name))));
            }
        )*};
    }

    let (standard, gamma) = (Normal::new(0.0f64, 1.0)?, Gamma::new(2.5f64, 1.0)?);
    let x = standard.sample(stream, LEN)?.into_vec()?;
    let [a, b, c, d] =
        [(); 4].map(|()| Uniform::new(0.5f64, 3.0).and_then(|own| own.sample(stream, LEN)));
    let (a, b, c, d) = (a?, b?, c?, d?);
    let levels = a.mapv(|a| a / 3.1).into_array1()?;
    let logits = Normal::new(0.0f32, 3.0)?.sample(stream, CLASSES)?;
    let classes = [0, 1].map(|_| Categorical::from_logits(standard.sample(stream, [1000, 100])?));
    let classes = classes.into_iter().collect::<Result<Vec<_>>>()?;
    let equal = |d: usize| {
        MultivariateNormal::new(
            vec![0.0; d],
            Array2::from_shape_fn((d, d), |(i, j)| if i == j { 1.0 } else { 0.5 }),
        )
    };
    let (pair, ten) = (equal(2)?, equal(10)?);
    let events = ten.sample(stream, 10_000)?;
    let (normals, others) = (Normal::new(&a, &b)?, Normal::new(&c, &d)?);
    let (gammas, rivals, laplaces) =
        (Gamma::new(&a, &b)?, Gamma::new(&c, &d)?, Laplace::new(&c, &d)?);
    let (sobol, unit) = (Inversion::sobol(stream), Uniform::new(0.0, 1.0)?);
    rows! {
        "Kolmogorov-Smirnov, 10^5 rows", "SciPy": analysis::kolmogorov_smirnov_test(&standard, &x);
        "Kolmogorov-Smirnov, 100 rows", "SciPy": analysis::kolmogorov_smirnov_test(&standard, &x[..100]);
        "two samples of 10^4", "SciPy": analysis::two_sample_kolmogorov_smirnov_test(&x[..10_000], &x[10_000..20_000]);
        "two samples of 7,000 and 9,000", "SciPy": analysis::two_sample_kolmogorov_smirnov_test(&x[..7000], &x[7000..16_000]);
        "Anderson-Darling, 10^5 rows", "SciPy": analysis::anderson_darling_test(&standard, &x);
        "chi-squared, 10^5 rows", "SciPy": analysis::chi_squared_test(&standard, &x);
        "bootstrap, 999 of 100 rows", "SciPy":
            analysis::bootstrap_test(Statistic::AndersonDarling, &x[..100], |fit| fit.run::<Normal>(), stream, 999);
        "Q-Q points, 10^5 rows", "SciPy": analysis::qq_points(&standard, &x);
        "expectation", "SciPy": analysis::expectation(&gamma, f64::sqrt);
        "expected shortfall", "SciPy": analysis::expected_shortfall(&gamma, 0.99);
        "hazard, 10^5", "SciPy": analysis::hazard(&gamma, &a);
        "central interval, 10^5", "SciPy": analysis::central_interval(&gamma, &levels);
        "Mahalanobis, 10^4 of 10", "SciPy": normal::mahalanobis(&ten, &events);
        "box in 2 dimensions", "SciPy": normal::box_probability(&pair, -1.0, 2.0, stream, 1e-5);
        "box in 10 dimensions", "SciPy": normal::box_probability(&ten, -1.0, 2.0, stream, 1e-5);
        "gamma by inversion, 10^5", "SciPy": Inversion::random(stream).sample(&gamma, LEN);
        "Sobol points, 2^16 of 16", "SciPy": sobol.sample(&unit, [1 << 16, 16]);
        "normal Sobol points, 2^16 of 16", "SciPy": sobol.sample(&standard, [1 << 16, 16]);
        "KL, 10^5 normals", "PyTorch": kl_divergence(&normals, &others);
        "KL, 10^5 gammas", "PyTorch": kl_divergence(&gammas, &rivals);
        "KL, 10^5 normals to Laplaces", "PyTorch": kl_divergence(&normals, &laplaces);
        "KL, 1,000 of 100 classes", "PyTorch": kl_divergence(&classes[0], &classes[1]);
        "KL gradient, 10^5 normals", "PyTorch": analysis::kl_divergence_grad(&normals, &others);
        "KL gradient, 10^5 gammas", "PyTorch": analysis::kl_divergence_grad(&gammas, &rivals);
        "KL gradient, 1,000 of 100 classes", "PyTorch": analysis::kl_divergence_grad(&classes[0], &classes[1]);
        "entropy gradient, 10^5 gammas", "PyTorch": analysis::entropy_grad(&gammas);
        "entropy gradient, 1,000 of 100 classes", "PyTorch": analysis::entropy_grad(&classes[0]);
        "128,000 logits", "PyTorch": Logits::new(&logits)?.sample(stream, ());
        "128,000 logits, top 50", "PyTorch": Logits::new(&logits)?.top_k(50).sample(stream, ());
        "128,000 logits, top 0.9", "PyTorch": Logits::new(&logits)?.top_p(0.9).sample(stream, ());
        "128,000 logits, 10 different", "PyTorch": Logits::new(&logits)?.sample_without_replacement(stream, 10);
    }
    let batch = logits.broadcast([64, CLASSES]).ok_or("no broadcast")?.to_owned();
    let row =
        timing::time(|| Categorical::from_logits(batch.slice(s![.., ..]))?.sample(stream, ()))?
            / 64.0;
    let ours = timing::time(|| Logits::new(&logits)?.sample(stream, ()))?;
    timing::print("128,000 logits", ours, ("one row of a `Categorical` of 64", Some(row)));
    Ok(())
}

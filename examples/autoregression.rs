//! Minibatches of an AR(1) process, `x' = 0.8 x + noise`, from an `ExpressionSampler`.

use variate::feed::ExpressionSampler;
use variate::prelude::*;

fn main() -> variate::Result<()> {
    let noise = Normal::new(0.0, 0.6)?;
    let chains = ExpressionSampler::builder("ar1", 10_000, [1])
        .seed(1)
        .initial(5.0)
        .iterations_per_epoch(5)
        .recurrence(|stream, previous| {
            Ok(previous * 0.8 + noise.sample(stream, previous.shape())?)
        })?;

    println!("The chains start at 5, and settle at mean 0 and variance 1.");
    for minibatch in chains.take(30) {
        let minibatch = minibatch?;
        if minibatch.ends_epoch {
            let (mean, variance) = (minibatch.data.sum() / 10_000.0, minibatch.data.var(1.0));
            println!("after epoch {}: mean {mean:6.3}, variance {variance:.3}", minibatch.epoch);
        }
    }
    Ok(())
}

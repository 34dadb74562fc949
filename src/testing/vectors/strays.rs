//! Single draws of a vector that should not have been made.

use super::chart::Chart;
use crate::linalg::{Definiteness, cholesky, is_orthogonal, length};
use crate::simd::scalar::ln;
use crate::testing::law::Law;
use crate::testing::member::Member;
use crate::testing::report::require;
use crate::{DType, Result, Support, TensorRef};

/// Whether an event has the structure of its support, as far as rounding allows.
fn has_structure(
    law: &Law<'_>,
    chart: &Chart<'_>,
    event: &[f64],
    scratch: &mut [Vec<f64>; 2],
) -> bool {
    let (support, [point, rebuilt]) = (law.raw.support(), scratch);
    let (tolerance, d) =
        (law.dtype.tolerance(event.len()), law.raw.event_shape()[law.raw.event_shape().len() - 1]);
    if support == Support::Sphere {
        return event.chunks(d).all(|row| (length(row) - 1.0).abs() <= tolerance);
    } else if support == Support::Orthogonal {
        return event.chunks(d * d).all(|matrix| is_orthogonal(matrix, d, tolerance));
    }
    point.clear();
    point.extend(chart.coordinates(event));
    rebuilt.resize(event.len(), 0.0);
    chart.compose(point, rebuilt);
    let largest = event.iter().fold(0.0, |most, x| x.abs().max(most));
    // The diagonal of a correlation's factor is a square root, and a count may be exact.
    let margin = match support {
        Support::CorrelationCholesky => tolerance.sqrt(),
        Support::Partitions(_) => largest * event.len() as f64 * law.dtype.epsilon(),
        _ => tolerance * (1.0 + largest),
    };
    if event.iter().zip(&*rebuilt).any(|(x, y)| (x - y).abs() > margin) {
        return false;
    }
    match support {
        Support::HalfPlane => event.chunks(d).all(|row| row[d - 1] >= 0.0),
        Support::Ordered => event.chunks(d).all(|row| row.is_sorted()),
        Support::PositiveDefinite | Support::Correlation if largest < 1e300 => {
            rebuilt.chunks_mut(d * d).all(|matrix| {
                matrix
                    .iter_mut()
                    .step_by(d + 1)
                    .for_each(|x| *x += 2.0 * tolerance * *x + d as f64 * law.least_draw());
                point.resize(d * d, 0.0);
                cholesky(matrix, d, 0.0, point) == Definiteness::Positive
            })
        }
        _ => true,
    }
}

pub(in crate::testing) fn support(member: &Member<'_>) -> Result<()> {
    let (law, chart, mut scratch) = (&member.law, Chart::new(member), Default::default());
    let (support, (least, most)) = (law.raw.support(), law.raw.support().fixed_ends());
    let is_at_edge =
        |x: &f64| x.abs() < law.least_draw() || x.is_infinite() || [least, most].contains(x);
    for (row, event) in member.events().enumerate() {
        let shown = || TensorRef::flat(event, law.raw.event_shape()).to_string();
        require!(
            has_structure(law, &chart, event, &mut scratch),
            "{} was drawn, but the support is {support}",
            shown()
        );

        // Rounding may take a draw to the edge of the support, where the density may be 0.
        let is_rounded = || match support {
            _ if law.is_discrete() => !event.iter().all(|&x| law.is_exact_count(x)),
            Support::Interval(..) | Support::Simplex => {
                law.dtype.size() == Some(2) || event.iter().any(is_at_edge)
            }
            _ => true,
        };
        let score = member.score(row);
        require!(
            !member.has_scores() || score > f64::NEG_INFINITY || !score.is_nan() && is_rounded(),
            "{} was drawn, but its `log_prob` is {score}",
            shown()
        );
    }
    Ok(())
}

/// By Markov's inequality, `q(x) / p(x)` is seldom large for any density `q`. Here `q` spreads each
/// coordinate evenly over the logs of all floats.
pub(in crate::testing) fn far_tails(member: &Member<'_>) -> Result<()> {
    let (law, chart) = (&member.law, Chart::for_moves(member)?);
    let limit = law.odds.shared(member.rows()).0;
    // A draw that has overflowed was at least this large.
    let largest = match law.dtype {
        DType::F16 => 6e4,
        DType::F64 => 1e307,
        _ => 1e38,
    };
    let least_score =
        |point: &[f64]| -limit - point.iter().map(|x| 9.0 + ln(x.abs().max(1.0))).sum::<f64>();
    let usual = least_score(&vec![0.0; chart.dimension()]);
    for (_, event) in
        member.events().enumerate().filter(|(row, _)| member.score(*row) < usual).take(4096)
    {
        let point: Vec<f64> =
            chart.coordinates(event).map(|x| x.clamp(-largest, largest)).collect();
        let has_overflowed = point.iter().any(|x| x.abs() == largest);
        // A variance that has overflowed no longer tells how far its mean may stray.
        if law.raw.support() == Support::HalfPlane && point[1] == largest {
            continue;
        }
        let [score, others @ ..] = chart.jittered_scores(&point)?[0];
        // Only a score that rounding hardly moves tells of the draw as it was.
        let is_sure = others.iter().all(|other| (other / score - 1.0).abs() < 0.05)
            || has_overflowed && law.raw.support() == Support::REAL && score == f64::NEG_INFINITY;
        require!(
            !is_sure || score > 2.0 * least_score(&point),
            "{} was drawn, but its `log_prob` is {score}",
            TensorRef::flat(event, law.raw.event_shape())
        );
    }
    Ok(())
}

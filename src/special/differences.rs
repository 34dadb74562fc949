//! A derivative from differences, extrapolated to a step of 0 (Ridders, 1982).

use crate::simd::scalar::exp_m1;

const LEVELS: usize = 7;

/// The derivative of `log` at 0, where its exponential is smooth over `step`. There is this `room` below and above 0.
pub(crate) fn log_slope(log: &dyn Fn(f64) -> f64, step: f64, room: [f64; 2]) -> f64 {
    let (here, is_central) = (log(0.0), room[0].min(room[1]) >= 0.1 * step);
    let mut step = match is_central {
        true => step.min(room[0]).min(room[1]),
        false => step.copysign(room[1] - room[0]),
    };
    let rise = |shift: f64| exp_m1(log(shift) - here);
    let (mut table, mut best) = ([0.0; LEVELS], (f64::INFINITY, f64::NAN));
    for level in 0..LEVELS {
        let mut own = if is_central { 0.5 * (rise(step) - rise(-step)) } else { rise(step) } / step;
        let mut gain = 1.0;
        best.1 = if best.0.is_finite() { best.1 } else { own };
        for earlier in &mut table[..level] {
            gain *= if is_central { 4.0 } else { 2.0 };
            let next = own + (own - *earlier) / (gain - 1.0);
            let error = (next - *earlier).abs();
            best = if error < best.0 { (error, next) } else { best };
            (*earlier, own) = (own, next);
        }
        (table[level], step) = (own, 0.5 * step);
        if best.0 <= 1e-11 * best.1.abs() {
            break;
        }
    }
    best.1
}

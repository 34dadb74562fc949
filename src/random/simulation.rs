//! Samplers in scalar code, for laws whose draws take loops that columns cannot write.
//!
//! Two uniforms of an element seed a generator of its own, so such a draw is addressed by position like any other.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::{Draws, Noise, Single};
use crate::dtype::DType;
use crate::simd::Number;
use crate::simd::scalar::{exp, exp_m1};

/// The noise of one draw.
pub(crate) struct Simulation(ChaCha8Rng);

impl Simulation {
    pub(crate) fn new(uniforms: [f64; 2]) -> Self {
        let mut seed = [0; 32];
        seed[..16].copy_from_slice(uniforms.map(f64::to_le_bytes).as_flattened());
        Self(ChaCha8Rng::from_seed(seed))
    }

    pub(crate) fn noise(&mut self, kind: Noise) -> f64 {
        self.run(|draws| draws.noise(kind))
    }

    /// One draw of a sampler that is written on columns.
    pub(crate) fn run(&mut self, sampler: impl FnOnce(&mut Single<'_>) -> Number) -> f64 {
        sampler(&mut Single { rng: &mut self.0, dtype: DType::F64 }).0
    }

    /// A uniform above 0, up to 1.
    pub(crate) fn uniform(&mut self) -> f64 {
        let signed = self.noise(Noise::Uniform);
        signed + f64::from(signed < 0.0)
    }

    /// The time at which a Brownian motion with a drift of 0 or more first reaches a level: an inverse Gaussian, by the
    /// method of Michael, Schucany and Haas (1976).
    pub(crate) fn passage(&mut self, level: f64, drift: f64) -> f64 {
        let half = 0.5 * self.noise(Noise::Normal).abs();
        let large = half + (half * half + level * drift).sqrt();
        let small = level * drift / large;
        let root = level / if self.uniform() * (large + small) <= large { large } else { small };
        root * root
    }

    /// The offset from its mode of a count whose log mass is concave, by rejection from a flat top between geometric
    /// tails. `log` is the log mass at an offset less that at the mode, and there is this `room` below and above.
    pub(crate) fn log_concave(
        &mut self,
        log: &dyn Fn(f64) -> f64,
        room: [f64; 2],
        deviation: f64,
    ) -> f64 {
        let reach = (1.2 * deviation).ceil().max(2.0);
        let falls = [0, 1].map(|side| match room[side] < reach {
            true => f64::INFINITY,
            false => -log([-reach, reach][side]) / reach,
        });
        let tails = falls.map(|fall| exp(-fall * reach) / -exp_m1(-fall));
        let flats = room.map(|room| room.min(reach - 1.0));
        let flat = flats[0] + flats[1] + 1.0;
        let mut attempt = || {
            let place = self.uniform() * (tails[0] + tails[1] + flat) - tails[0] - tails[1];
            let side = usize::from(place > -tails[1]);
            let (offset, ln_hat) = match place > 0.0 {
                true => (place.ceil().min(flat) - 1.0 - flats[0], 0.0),
                false => {
                    let size = reach + (self.noise(Noise::Exponential) / falls[side]).floor();
                    ([-size, size][side], -falls[side] * size)
                }
            };
            let is_inside = (-room[0]..=room[1]).contains(&offset);
            (is_inside && self.noise(Noise::Exponential) > ln_hat - log(offset)).then_some(offset)
        };
        (0..super::draws::MAX_ATTEMPTS).find_map(|_| attempt()).unwrap_or(f64::NAN)
    }
}

/// `simulate!(draws, draw, a, b)` is a column of `draw([a, b], &mut Simulation)`. It needs an f64 sampler.
macro_rules! simulate {
    ($draws:ident, $draw:expr, $($column:ident),+) => {{
        let [first, second] = [(); 2].map(|()| $draws.noise(crate::random::Noise::Uniform));
        $draws.map([$($column,)+ first, second], |row| {
            crate::simd::Real::call(row, |[$($column,)+ first, second]| {
                $draw([$($column),+], &mut crate::random::simulation::Simulation::new([first, second]))
            })
        })
    }};
}
pub(crate) use simulate;

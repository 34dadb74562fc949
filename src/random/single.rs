//! [`Draws`] for one element, from any generator.

use rand::Rng;

use super::draws::MAX_ATTEMPTS;
use super::noise::uniform;
use super::{Draws, Noise, Uniform, inversion, ziggurat};
use crate::dtype::DType;
use crate::simd::{Lane, fused};

pub(crate) struct Single<'a> {
    pub rng: &'a mut dyn Rng,
    pub dtype: DType,
}

#[inline(always)]
fn of(bits: u64) -> Lane<f64> {
    uniform((bits >> 32) as u32, bits as u32)
}

impl Draws for Single<'_> {
    type Real = Lane<f64>;
    type Column = Lane<f64>;

    fn dtype(&self) -> DType {
        self.dtype
    }

    #[inline(always)]
    fn noise(&mut self, kind: Noise) -> Lane<f64> {
        if kind == Noise::Normal {
            return Lane(ziggurat::normal(self.rng));
        }
        let bits = self.rng.next_u64();
        fused(
            #[inline(always)]
            || if kind == Noise::Exponential { Uniform(of(bits)).exponential() } else { of(bits) },
        )
    }

    fn map<const N: usize>(
        &mut self,
        row: [Lane<f64>; N],
        formula: impl Fn([Lane<f64>; N]) -> Lane<f64>,
    ) -> Lane<f64> {
        fused(
            #[inline(always)]
            || formula(row),
        )
    }

    #[inline(always)]
    fn reject<const N: usize, const M: usize>(
        &mut self,
        row: [Lane<f64>; N],
        kinds: [Noise; M],
        squeeze: impl Fn([Lane<f64>; N], [Lane<f64>; M]) -> Lane<f64>,
        attempt: impl Fn([Lane<f64>; N], [Lane<f64>; M]) -> Lane<f64>,
    ) -> Lane<f64> {
        let (squeeze, attempt) = (&squeeze, &attempt);
        let mut attempts = (0..MAX_ATTEMPTS).map(|_| {
            let mut noise = [Lane(0.0); M];
            for (slot, kind) in noise.iter_mut().zip(kinds) {
                *slot = self.noise(kind);
            }
            fused(
                #[inline(always)]
                move || {
                    let quick = squeeze(row, noise);
                    if quick.0.is_nan() { attempt(row, noise) } else { quick }
                },
            )
        });
        attempts.find(|draw| !draw.0.is_nan()).unwrap_or(Lane(f64::NAN))
    }

    fn either(
        &mut self,
        test: Lane<f64>,
        positive: impl FnOnce(&mut Self) -> Lane<f64>,
        other: impl FnOnce(&mut Self) -> Lane<f64>,
    ) -> Lane<f64> {
        if test.0 > 0.0 { positive(self) } else { other(self) }
    }

    fn invert(&mut self, first: Lane<f64>, a: Lane<f64>, b: Lane<f64>) -> Lane<f64> {
        let u = self.noise(Noise::Coarse);
        Lane(fused(
            #[inline(always)]
            || inversion::invert_one([first, a, b, u]),
        ))
    }
}

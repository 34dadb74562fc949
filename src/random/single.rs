//! [`Draws`] for one element, from any generator.

use rand::Rng;

use super::draws::MAX_ATTEMPTS;
use super::noise::uniform;
use super::{Draws, Noise, Uniform, inversion, ziggurat};
use crate::dtype::DType;
use crate::simd::{Lane, Number, Sealed, with_fma};

pub(crate) struct Single<'a> {
    pub rng: &'a mut dyn Rng,
    pub dtype: DType,
}

#[inline(always)]
fn uniform_of(bits: u64) -> Lane<f64> {
    uniform((bits >> 32) as u32, bits as u32)
}

fn exponential_of(bits: u64) -> f64 {
    with_fma(
        #[inline(always)]
        move || Uniform(uniform_of(bits)).exponential().0,
    )
}

impl Sealed for Single<'_> {}

impl Draws for Single<'_> {
    type Real = Number;
    type Column = Number;

    #[inline]
    fn dtype(&self) -> DType {
        self.dtype
    }

    #[inline(always)]
    fn noise(&mut self, kind: Noise) -> Number {
        Number(match kind {
            Noise::Normal => ziggurat::normal(self.rng),
            Noise::Exponential => exponential_of(self.rng.next_u64()),
            Noise::Uniform | Noise::Coarse => uniform_of(self.rng.next_u64()).0,
        })
    }

    #[inline(always)]
    fn map<const N: usize>(
        &mut self,
        row: [Number; N],
        formula: impl Fn([Number; N]) -> Number,
    ) -> Number {
        formula(row)
    }

    #[inline(always)]
    fn reject<const N: usize, const M: usize>(
        &mut self,
        row: [Number; N],
        kinds: [Noise; M],
        squeeze: impl Fn([Number; N], [Number; M]) -> Number,
        attempt: impl Fn([Number; N], [Number; M]) -> Number,
    ) -> Number {
        for _ in 0..MAX_ATTEMPTS {
            let mut noise = [Number(0.0); M];
            for j in 0..M {
                noise[j] = self.noise(kinds[j]);
            }
            let quick = squeeze(row, noise);
            let draw = if quick.0.is_nan() { attempt(row, noise) } else { quick };
            if !draw.0.is_nan() {
                return draw;
            }
        }
        Number(f64::NAN)
    }

    #[inline(always)]
    fn either(
        &mut self,
        test: Number,
        positive: impl FnOnce(&mut Self) -> Number,
        other: impl FnOnce(&mut Self) -> Number,
    ) -> Number {
        if test.0 > 0.0 { positive(self) } else { other(self) }
    }

    fn invert(&mut self, first: Number, a: Number, b: Number) -> Number {
        let element = [first, a, b, self.noise(Noise::Coarse)].map(|number| Lane(number.0));
        Number(with_fma(
            #[inline(always)]
            move || inversion::invert_one(element),
        ))
    }
}

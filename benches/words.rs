//! Writes the draws of `Stream::fast` as 32-bit words without end, for a battery of tests:
//! `cargo bench --bench words -- LAYOUT | dieharder -g 200 -a`.
//!
//! | layout | the order of the words |
//! |---|---|
//! | `positions` | as in one long draw |
//! | `blocks` | the same position in 64 blocks of 512, which each have their own seeds, and then the next |
//! | `calls`, `children`, `seeds` | likewise, in 64 consecutive calls, children or seeds |
//! | `normal` | the cdf of one long draw of normals, which the low bits of the generator decide too |

use std::error::Error;
use std::io::{Write, stdout};

use variate::prelude::*;

const SOURCES: usize = 64;
const LEN: usize = 512;

fn main() -> Result<(), Box<dyn Error>> {
    let layout = std::env::args().nth(1).unwrap_or_default();
    let (uniform, normal) = (Uniform::new(0.0, 1.0)?, Normal::new(0.0, 1.0)?);
    let (mut stream, mut draws, mut out) =
        (Stream::fast(1), vec![0.0f64; SOURCES * LEN], stdout().lock());
    for round in 0.. {
        for (i, draws) in (round * SOURCES..).zip(draws.chunks_mut(LEN)) {
            let (mut first, whole, rows) =
                (stream.clone(), usize::MAX / 16, i * LEN..(i + 1) * LEN);
            match &*layout {
                "positions" | "blocks" => {
                    uniform.sample_range_into(&mut first, whole, rows, draws)?
                }
                "calls" => uniform.sample_into(&mut stream, draws)?,
                "children" => uniform.sample_into(&mut stream.split(i as u64), draws)?,
                "seeds" => uniform.sample_into(&mut Stream::fast(i as u64), draws)?,
                "normal" => {
                    normal.cdf_into(&normal.sample_range(&mut first, whole, rows)?, draws)?
                }
                _ => {
                    return Err(
                        "the layouts are positions, blocks, calls, children, seeds and normal"
                            .into(),
                    );
                }
            }
        }
        let is_across = layout != "positions" && layout != "normal";
        let place = |k: usize| if is_across { k % SOURCES * LEN + k / SOURCES } else { k };
        let words: Vec<u32> =
            (0..draws.len()).map(|k| (draws[place(k)] * 4_294_967_296.0) as u32).collect();
        // The battery closes the pipe when it has had enough.
        if out.write_all(bytemuck::cast_slice(&words)).is_err() {
            break;
        }
    }
    Ok(())
}

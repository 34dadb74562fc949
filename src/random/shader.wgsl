// Noise and inversion, as in noise.rs, bulk.rs and inversion.rs. A thread takes the sixteen positions
// of a tile that one ChaCha block serves.

// No variable indexes these, so that they can stay in registers.
alias Sixteen = array<vec4f, 4>;

const WORD = 1f / 4294967296f;

fn fine_uniform(high: u32, low: u32) -> f32 {
    let rest = settled((f32(low >> 9u) + 0.5f) * (512f * WORD));
    return settled(f32(bitcast<i32>(high)) + rest) * WORD;
}

fn one_of(all: Sixteen, slot: u32) -> f32 {
    let four = select(select(all[0], all[1], (slot & 4u) != 0u), select(all[2], all[3], (slot & 4u) != 0u), slot >= 8u);
    let two = select(four.xy, four.zw, (slot & 2u) != 0u);
    return select(two.x, two.y, (slot & 1u) != 0u);
}

// Drops the first number, and appends one.
fn shifted(all: Sixteen, last: f32) -> Sixteen {
    return Sixteen(vec4f(all[0].yzw, all[1].x), vec4f(all[1].yzw, all[2].x), vec4f(all[2].yzw, all[3].x), vec4f(all[3].yzw, last));
}

fn are_extreme(high: vec4u) -> vec4<bool> {
    return high + 4096u < vec4u(8192u);
}

fn settled_four(x: vec4f) -> vec4f {
    return bitcast<vec4f>(bitcast<vec4u>(x) ^ vec4u(call.zero));
}

fn coarse(high: vec4u) -> vec4f {
    return settled_four(vec4f(bitcast<vec4i>(high)) + 0.5f) * WORD;
}

fn refined(high: vec4u, low: vec4u) -> vec4f {
    let rest = settled_four((vec4f(low >> vec4u(9u)) + 0.5f) * (512f * WORD));
    return select(coarse(high), settled_four(vec4f(bitcast<vec4i>(high)) + rest) * WORD, are_extreme(high));
}

fn uniforms(nonce: Wide) -> Sixteen {
    let high = chacha(nonce, own_block);
    if any(are_extreme(high[0]) | are_extreme(high[1]) | are_extreme(high[2]) | are_extreme(high[3])) {
        let low = chacha(nonce + Wide(1u, 0u), own_block);
        return Sixteen(refined(high[0], low[0]), refined(high[1], low[1]), refined(high[2], low[2]), refined(high[3], low[3]));
    }
    return Sixteen(coarse(high[0]), coarse(high[1]), coarse(high[2]), coarse(high[3]));
}

fn exponentials(nonce: Wide) -> Sixteen {
    var out = uniforms(nonce);
    for (var w = 0u; w < 16u; w++) {
        out = shifted(out, exponential_of(sure(out[0].x)).value);
    }
    return out;
}

// Each number of the first half is paired with the one at its place in the second.
fn normals(nonce: Wide) -> Sixteen {
    var out = uniforms(nonce);
    for (var w = 0u; w < 8u; w++) {
        let pair = normal_pair(sure(out[0].x), sure(out[2].x));
        out = shifted(out, pair[1].value);
        out[1].w = pair[0].value;
    }
    return out;
}

fn fresh_uniform(words: vec4u) -> Lane {
    return sure(fine_uniform(words.x, words.y));
}

fn fresh_exponential(words: vec4u) -> Lane {
    return sure(exponential_of(fresh_uniform(words)).value);
}

fn fresh_normal(words: vec4u) -> Lane {
    return sure(normal_pair(fresh_uniform(words), fresh_uniform(words.zwxy))[0].value);
}

fn mass_ratio(a: f32, b: f32, k: f32) -> f32 {
    return max(fused(a, 1f / k, b), 0f);
}

// Sums the upper tail from where its terms stop counting. The masses are found again by division.
fn from_the_top(first: f32, a: f32, b: f32, tail: f32) -> f32 {
    var mass = first;
    var k = 0f;
    for (; k < 199f; k += 1f) {
        let ratio = mass_ratio(a, b, k + 1f);
        if ratio < 1f && mass * ratio < tail * 1e-8f {
            break;
        }
        mass *= ratio;
    }
    for (var above = mass; k > 0f && above <= tail; k -= 1f) {
        mass /= mass_ratio(a, b, k);
        above += mass;
    }
    return k;
}

fn invert(first: Lane, a: Lane, b: Lane, u: Lane) -> Lane {
    if first.doubt | a.doubt | b.doubt {
        return doubted(0f, true);
    } else if u.value < 0f && u.value > -1f / 2048f {
        return sure(from_the_top(first.value, a.value, b.value, -u.value));
    }
    var mass = first.value;
    var k = 0f;
    for (var left = settled(u.value + select(0f, 1f, u.value < 0f)) - mass; left > 0f && k < 200f; left -= mass) {
        k += 1f;
        mass = settled(mass * mass_ratio(a.value, b.value, k));
    }
    return sure(k);
}

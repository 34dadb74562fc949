// Noise and inversion, as in noise.rs, bulk.rs and inversion.rs. A thread takes the sixteen positions
// of a tile that one ChaCha block serves.

alias Sixteen = array<f32, 16>;

const WORD = 1f / 4294967296f;

fn fine_uniform(high: u32, low: u32) -> f32 {
    let rest = settled((f32(low >> 9u) + 0.5f) * (512f * WORD));
    return settled(f32(bitcast<i32>(high)) + rest) * WORD;
}

fn is_extreme(high: u32) -> bool {
    return high + 4096u < 8192u;
}

fn uniforms(nonce: Wide) -> Sixteen {
    var high = chacha(nonce, own_block);
    var out: Sixteen;
    var any_extreme = false;
    for (var w = 0u; w < 16u; w++) {
        let word = high[w / 4u][w % 4u];
        out[w] = settled(f32(bitcast<i32>(word)) + 0.5f) * WORD;
        any_extreme |= is_extreme(word);
    }
    if any_extreme {
        var low = chacha(nonce + Wide(1u, 0u), own_block);
        for (var w = 0u; w < 16u; w++) {
            let word = high[w / 4u][w % 4u];
            out[w] = select(out[w], fine_uniform(word, low[w / 4u][w % 4u]), is_extreme(word));
        }
    }
    return out;
}

fn exponentials(nonce: Wide) -> Sixteen {
    var out = uniforms(nonce);
    for (var w = 0u; w < 16u; w++) {
        out[w] = exponential_of(sure(out[w])).value;
    }
    return out;
}

fn normals(nonce: Wide) -> Sixteen {
    var out = uniforms(nonce);
    for (var w = 0u; w < 8u; w++) {
        let radius = sure(out[w]);
        let angle = sure(out[w + 8u]);
        out[w] = cosine_normal(radius, angle).value;
        out[w + 8u] = sine_normal(radius, angle).value;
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
    return sure(cosine_normal(fresh_uniform(words), fresh_uniform(words.zwxy)).value);
}

fn mass_ratio(a: f32, b: f32, k: f32) -> f32 {
    return max(fma(a, 1f / k, b), 0f);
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
        return Lane(0f, true, false);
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

// Draws from the tables of lookup.rs, in integers alone.

// The nonce of a sampler's first noise.
const FIRST = Wide(65536u, 0u);

var<private> own_words: array<vec4u, 4>;

fn start_thread() {
    if !CHUNKS {
        own_words = chacha(FIRST, own_block);
    }
}

fn word_at(plane: u32, position: Wide) -> u32 {
    var words = chacha(FIRST + Wide(plane, 0u), tile_of(position) + Wide(position.x % 16u, 0u));
    return words[position.x / 64u % 4u][position.x / 16u % 4u];
}

fn from_alias(high: u32, position: Wide) -> i32 {
    let len = call.width / 2u;
    let bits = firstTrailingBit(len);
    let own = high >> (32u - bits);
    let cut = operand0[own] & ~(len - 1u);
    var is_own = (high << bits) < cut;
    if (high << bits) == cut {
        is_own = word_at(1u, position) < operand0[len + own];
    }
    return call.extra + i32(select(operand0[own] & (len - 1u), own, is_own));
}

// How many of `len` thresholds are below the 64 bits of a position. The last never is.
fn search(start: u32, len: u32, high: u32, position: Wide) -> u32 {
    var least = 0u;
    var most = len - 1u;
    while least < most {
        let middle = (least + most) / 2u;
        let at = start + 2u * middle;
        var is_below = operand0[at + 1u] < high;
        if operand0[at + 1u] == high {
            is_below = operand0[at] < (word_at(1u, position) | 1u);
        }
        least = select(least, middle + 1u, is_below);
        most = select(middle, most, is_below);
    }
    return least;
}

fn draw(inputs: Inputs, slot: u32, position: Wide) -> Lane {
    let classes = u32(call.extra);
    let row = inputs[0] * call.width;
    if ALIAS {
        return sure(f32(from_alias(own_words[slot / 4u][slot % 4u], position)));
    } else if !CHUNKS {
        return sure(f32(search(row, classes, own_words[slot / 4u][slot % 4u], position)));
    }
    let count = call.width / 2u - classes;
    let first = Wide(position.x << 1u, (position.y << 1u) | (position.x >> 31u));
    let second = first + Wide(1u, 0u);
    let skipped = CHUNK * search(row, count, word_at(0u, first), first);
    let start = row + 2u * (count + skipped);
    return sure(f32(skipped + search(start, min(CHUNK, classes - skipped), word_at(0u, second), second)));
}

// The generator, and the kernel around `start_thread` and `draw`.

// The counter of the block whose word `w` serves this thread's element `w`.
var<private> own_block: Wide;

fn wide_sum(a: Wide, b: u32) -> Wide {
    return Wide(a.x + b, a.y + u32(a.x + b < b));
}

fn rotated(x: vec4u, bits: u32) -> vec4u {
    return (x << vec4u(bits)) | (x >> vec4u(32u - bits));
}

// A block of ChaCha8, as the four rows of its state.
fn chacha(nonce: Wide, counter: Wide) -> array<vec4u, 4> {
    let constants = vec4u(0x61707865u, 0x3320646eu, 0x79622d32u, 0x6b206574u);
    var a = constants;
    var b = call.key[0];
    var c = call.key[1];
    var d = vec4u(counter, nonce);
    for (var twice = 0u; twice < 4u; twice++) {
        a += b; d = rotated(d ^ a, 16u); c += d; b = rotated(b ^ c, 12u);
        a += b; d = rotated(d ^ a, 8u); c += d; b = rotated(b ^ c, 7u);
        // The diagonals become columns, and then go back.
        b = b.yzwx; c = c.zwxy; d = d.wxyz;
        a += b; d = rotated(d ^ a, 16u); c += d; b = rotated(b ^ c, 12u);
        a += b; d = rotated(d ^ a, 8u); c += d; b = rotated(b ^ c, 7u);
        b = b.wxyz; c = c.zwxy; d = d.yzwx;
    }
    return array(a + constants, b + call.key[0], c + call.key[1], d + vec4u(counter, nonce));
}

// The first block of the tile that holds a position.
fn tile_of(position: Wide) -> Wide {
    return Wide(((position.x >> 4u) | (position.y << 28u)) & ~15u, position.y >> 4u);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let first = id.x / 16u * 256u + id.x % 16u;
    let skipped = call.position.x % 256u;
    if first >= skipped + call.len {
        return;
    }
    own_block = wide_sum(tile_of(call.position), id.x);
    start_thread();
    for (var slot = 0u; slot < 16u; slot++) {
        // A skipped position wraps around to a large index.
        let index = first + 16u * slot - skipped;
        if index < call.len {
            let inputs = inputs_at(index);
            let drawn = draw(inputs, slot, wide_sum(call.position, index));
            // The value marks the distributions that need f64.
            if drawn.doubt || inputs[4] != 0u || (IS_INTEGER && abs(drawn.value) > 2e9f) {
                leave_to_cpu(index, inputs);
            } else {
                let count = bitcast<u32>(i32(drawn.value));
                output[call.out_start + index] = select(bitcast<u32>(drawn.value), count, IS_INTEGER);
            }
        }
    }
}

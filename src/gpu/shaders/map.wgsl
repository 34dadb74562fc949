// The kernel around `formula`, which has RESULTS results. One is written; or with IS_SUM, each is added up over the
// workgroup, and the first mark has three bits for each: minus infinity, NaN and infinity.

var<workgroup> partial: array<array<f32, RESULTS>, THREADS>;

fn value_of(bits: u32) -> Lane {
    if IS_INTEGER {
        return doubted(f32(bitcast<i32>(bits)), bits + 0x1000000u > 0x2000000u);
    }
    return lane(bits);
}

// The log mass of a class, from a row of a table.
fn looked_up(row: u32, x: Lane) -> u32 {
    if x.doubt || x.value < 0f || x.value >= f32(call.extra) || floor(x.value) != x.value {
        return MINUS_INFINITY;
    }
    return operand0[row * call.width + u32(x.value)];
}

// NaN stays so, and a density has a limit at the infinities.
fn with_special(result: u32, value: u32) -> u32 {
    let size = value & ~SIGN;
    if IS_INTEGER || AT_NAN == IN_DOUBT || size < INFINITY {
        return result;
    }
    return select(AT_NAN, AT_INFINITY, size == INFINITY);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    var totals: array<f32, RESULTS>;
    var marks = 0u;
    for (var first = 0u; first < 16u; first += 4u) {
        let start = strided_index(group.x, thread, first);
        if start >= call.len {
            break;
        }
        // Four loads are under way at once.
        let at = min(start + vec4u(0u, 1u, 2u, 3u) * THREADS, vec4u(call.len - 1u));
        var ahead = array(inputs_at(at.x), inputs_at(at.y), inputs_at(at.z), inputs_at(at.w));
        for (var slot = 0u; slot < 4u; slot++) {
            let index = start + slot * THREADS;
            var inputs = ahead[0];
            ahead = array(ahead[1], ahead[2], ahead[3], inputs);
            if index >= call.len {
                break;
            } else if IS_TABLE {
                inputs[0] = looked_up(inputs[0], value_of(inputs[4]));
            }
            var results = results_of(inputs);
            results[0] = with_special(results[0], inputs[4]);
            if !IS_SUM {
                if results[0] == IN_DOUBT {
                    leave_to_cpu(index, inputs);
                }
                output[call.out_start + index] = results[0];
                continue;
            }
            // Above 2^100 a workgroup's sum might overflow.
            var is_left = false;
            for (var k = 0u; k < RESULTS; k++) {
                let size = results[k] & ~SIGN;
                is_left |= size > 0x71800000u && size != INFINITY && results[k] != NAN;
            }
            if is_left {
                leave_to_cpu(index, inputs);
                continue;
            }
            for (var k = 0u; k < RESULTS; k++) {
                let kind = u32(results[k] == MINUS_INFINITY) + 2u * u32(results[k] == NAN) + 4u * u32(results[k] == INFINITY);
                marks |= kind << (3u * k);
                totals[k] += bitcast<f32>(select(results[k], 0u, kind != 0u));
            }
        }
    }
    if IS_SUM {
        if marks != 0u {
            atomicOr(&report.marks[0], marks);
        }
        partial[thread] = totals;
        for (var width = THREADS / 2u; width > 0u; width /= 2u) {
            workgroupBarrier();
            for (var k = 0u; k < RESULTS && thread < width; k++) {
                partial[thread][k] += partial[thread + width][k];
            }
        }
        for (var k = 0u; k < RESULTS && thread == 0u; k++) {
            output[group.x * RESULTS + k] = bitcast<u32>(partial[0][k]);
        }
    }
}

// The kernel around `outside`, `density` and `exponential`. Results that are not finite are made as bits.

const LOG_PROB = 0u;
const SUM = 2u;
const NOTHING = SIGN | INFINITY;
// No score has these bits.
const IN_DOUBT = 0xffffffffu;

var<workgroup> partial: array<f32, THREADS>;

fn value_of(bits: u32) -> Lane {
    if call.is_integer == 0u {
        return lane(bits);
    }
    return Lane(f32(bitcast<i32>(bits)), bits + 0x1000000u > 0x2000000u, false);
}

fn looked_up(index: u32, x: Lane) -> u32 {
    if x.doubt || x.value < 0f || x.value >= f32(call.extra) || floor(x.value) != x.value {
        return NOTHING;
    }
    return operand0[offset_of(0u, index) * call.width + u32(x.value)];
}

fn log_prob(index: u32, inputs: Inputs) -> u32 {
    let x = value_of(inputs[4]);
    if call.is_integer == 0u && (inputs[4] & ~SIGN) >= INFINITY {
        return select(NAN, NOTHING, (inputs[4] & ~SIGN) == INFINITY);
    } else if IS_TABLE {
        return looked_up(index, x);
    }
    let params = array(lane(inputs[0]), lane(inputs[1]), lane(inputs[2]), lane(inputs[3]));
    let is_outside = outside(params[0], params[1], params[2], params[3], x);
    let score = density(params[0], params[1], params[2], params[3], x);
    if is_outside.doubt {
        return IN_DOUBT;
    }
    return select(select(bitcast<u32>(score.value), IN_DOUBT, score.doubt), NOTHING, is_outside.value > 0f);
}

fn prob(score: u32) -> u32 {
    if (score & ~SIGN) >= INFINITY {
        return select(score, 0u, score == NOTHING);
    }
    let power = exponential(sure(lane(score).value));
    return select(bitcast<u32>(power.value), IN_DOUBT, power.doubt);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    var total = 0f;
    for (var slot = 0u; slot < 16u; slot++) {
        let index = strided_index(group.x, thread, slot);
        if index >= call.len {
            break;
        }
        var inputs = inputs_at(index);
        var result = log_prob(index, inputs);
        if IS_TABLE {
            inputs[0] = result;
        }
        if call.mode == SUM {
            if result == NAN || result == NOTHING {
                atomicOr(&report.marks[u32(result == NAN)], 1u);
            } else if (result & ~SIGN) > 0x71800000u {
                // Above 2^100 a workgroup's sum might overflow.
                leave_to_cpu(index, inputs);
            } else {
                total += bitcast<f32>(result);
            }
            continue;
        } else if call.mode != LOG_PROB {
            result = prob(result);
        }
        if result == IN_DOUBT {
            leave_to_cpu(index, inputs);
        }
        output[call.out_start + index] = result;
    }
    if call.mode == SUM {
        partial[thread] = total;
        for (var width = THREADS / 2u; width > 0u; width /= 2u) {
            workgroupBarrier();
            if thread < width {
                partial[thread] += partial[thread + width];
            }
        }
        if thread == 0u {
            output[group.x] = bitcast<u32>(partial[0]);
        }
    }
}

// Kernels in which a thread reads rows, of `call.width` numbers unless a comment says otherwise, and gives one result.
// The inputs are the numbers of those rows, and `element` is one of the functions here.

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < call.len {
        let inputs = inputs_at(id.x);
        let result = element(inputs, call.out_start + id.x);
        if result == IN_DOUBT {
            leave_to_cpu(id.x, inputs);
        }
        output[call.out_start + id.x] = result;
    }
}

// Whether `fma` keeps what rounding its product would lose.
fn probe(inputs: Inputs, position: u32) -> u32 {
    let given = bitcast<vec4f>(call.key[0]);
    return bitcast<u32>(fma(given.x, given.y, given.z));
}

// A number that is in doubt beyond 2^40, so that sums of products of three are safe.
fn modest(bits: u32) -> Lane {
    let own = lane(bits);
    let doubt = own.doubt || (bits & ~SIGN) > 0x53800000u;
    return doubted(select(own.value, 0f, doubt), doubt);
}

// A sum, and what its roundings have lost (Kahan).
fn added(total: vec2f, term: f32) -> vec2f {
    let rest = settled(term - total.y);
    let sum = settled(total.x + rest);
    return vec2f(sum, settled(sum - total.x) - rest);
}

// Adds up runs of RUN along the middle axis of [outer, call.extra, call.width].
fn fold(inputs: Inputs, position: u32) -> u32 {
    let len = u32(call.extra);
    let runs = (len + RUN - 1u) / RUN;
    let first = position / call.width % runs * RUN;
    let start = position / call.width / runs * len;
    // Large terms are added apart, over 2^32.
    var totals = vec2f();
    var marks = vec2<bool>();
    for (var k = first; k < min(first + RUN, len); k++) {
        let bits = operand0[(start + k) * call.width + position % call.width];
        if (bits & ~SIGN) >= INFINITY {
            marks |= vec2(bits != MINUS_INFINITY, bits != INFINITY);
        } else if (bits & ~SIGN) > 0x71800000u {
            totals.y += bitcast<f32>(bits - (32u << 23u));
        } else {
            totals.x += lane(bits).value;
        }
    }
    if any(marks) {
        return select(select(MINUS_INFINITY, INFINITY, marks.x), NAN, all(marks));
    } else if abs(totals.y) < 1e20f {
        return bitcast<u32>(totals.x + totals.y * 4294967296f);
    }
    let scaled = bitcast<u32>(totals.y + totals.x / 4294967296f);
    return (scaled & SIGN) | min((scaled & ~SIGN) + (32u << 23u), INFINITY);
}

// A row of a lower triangle times a vector, and the size of the terms. Operand 0 has a constant and the matrix, and
// operand 1 the location, which may be taken from the vector first.
fn product(inputs: Inputs, i: u32, is_centred: bool) -> array<Lane, 2> {
    let d = call.width;
    var sum = 0f;
    var size = 0f;
    var doubt = false;
    for (var j = 0u; j <= i; j++) {
        let factor = modest(operand0[inputs[0] * (d * d + 1u) + 1u + i * d + j]);
        let x = modest(operand4[inputs[4] * d + j]);
        let loc = modest(select(0u, operand1[inputs[1] * d + j], is_centred));
        let term = factor.value * settled(x.value - loc.value);
        sum += term;
        size += abs(term);
        doubt |= factor.doubt | x.doubt | loc.doubt;
    }
    return array(doubted(sum, doubt), sure(size));
}

fn normal_draw(inputs: Inputs, position: u32) -> u32 {
    let own = product(inputs, position % call.width, false)[0];
    let loc = modest(operand1[inputs[1] * call.width + position % call.width]);
    return bits_of(doubted(settled(own.value) + loc.value, own.doubt | loc.doubt));
}

// NaN where the terms have cancelled.
fn whitened(inputs: Inputs, position: u32) -> u32 {
    let own = product(inputs, position % call.width, true);
    return select(bitcast<u32>(own[0].value), NAN, own[0].doubt || own[1].value > 32f * max(abs(own[0].value), 1f));
}

fn unless_cancelled(sum: f32, size: f32, doubt: bool) -> u32 {
    return bits_of(doubted(sum, doubt || size > 32f * max(abs(sum), 1f)));
}

// Operand 4 has whitened vectors.
fn normal_score(inputs: Inputs, position: u32) -> u32 {
    let constant = modest(operand0[inputs[0] * (call.width * call.width + 1u)]);
    var total = vec2f();
    var doubt = constant.doubt;
    for (var j = 0u; j < call.width; j++) {
        let z = modest(operand4[inputs[4] * call.width + j]);
        total = added(total, 0.5f * z.value * z.value);
        doubt |= z.doubt;
    }
    return unless_cancelled(constant.value - total.x, 2f * (abs(constant.value) + total.x), doubt);
}

// A row of operand 0 has the log density at the mean, and then for each share its power and its mean. `call.extra` has
// the bits of the tolerance on the sum.
fn dirichlet_score(inputs: Inputs, position: u32) -> u32 {
    let row = inputs[0] * (2u * call.width + 1u);
    let constant = modest(operand0[row]);
    var score = vec2f(constant.value, 0f);
    var shares = vec2f(-1f, 0f);
    var size = abs(constant.value);
    var doubt = constant.doubt;
    for (var j = 0u; j < call.width; j++) {
        let x = lane(operand4[inputs[4] * call.width + j]);
        let term = share_term(lane(operand0[row + 1u + 2u * j]), lane(operand0[row + 2u + 2u * j]), x);
        let held = modest(select(bitcast<u32>(term.value), NAN, term.doubt));
        score = added(score, held.value);
        shares = added(shares, clamp(x.value, 0f, 2f));
        size += abs(held.value);
        doubt |= held.doubt;
    }
    return unless_cancelled(score.x, size, doubt || abs(shares.x) > 0.9f * bitcast<f32>(call.extra));
}

// Two results for each row of logs: the greatest, and the sum of the weights relative to that.
fn softmax_parts(inputs: Inputs, position: u32) -> u32 {
    var top = -1e38f;
    for (var j = 0u; j < call.width; j++) {
        top = max(top, lane(operand4[inputs[4] * call.width + j]).value);
    }
    var total = vec2f();
    for (var j = 0u; j < call.width && position % 2u == 1u; j++) {
        total = added(total, weight(lane(operand4[inputs[4] * call.width + j]).value, top));
    }
    return bitcast<u32>(select(top, total.x, position % 2u == 1u));
}

fn weight(log: f32, top: f32) -> f32 {
    return exponential(sure(max(log - top, -120f))).value;
}

fn softmax(inputs: Inputs, position: u32) -> u32 {
    let parts = bitcast<vec2f>(vec2u(operand0[2u * inputs[0]], operand0[2u * inputs[0] + 1u]));
    return bitcast<u32>(weight(lane(operand4[position]).value, parts.x) / parts.y);
}

const NO_CLASS = 0xfffffffeu;
const BAD_LOGIT = 0xfffffffdu;

// Of up to RUN of a row's `call.extra` candidates, the class whose logit plus Gumbel noise is greatest. Operand 0 has the
// logits, operand 1 exponential noise, and operand 2 the candidates, unless they are all the classes.
fn likeliest(inputs: Inputs, position: u32) -> u32 {
    let count = u32(call.extra);
    let runs = (count + RUN - 1u) / RUN;
    var best = NO_CLASS;
    // Its logit and noise are kept apart, and over 4, so that a large logit neither swamps the noise nor overflows.
    var lead = vec2f();
    for (var k = position % runs; k < count && best != BAD_LOGIT; k += runs) {
        var candidate = k;
        if count < call.width {
            candidate = operand2[inputs[2] * count + k];
        }
        if candidate >= BAD_LOGIT {
            best = select(best, BAD_LOGIT, candidate == BAD_LOGIT);
            continue;
        }
        let bits = operand0[inputs[0] * call.width + candidate];
        if (bits & ~SIGN) >= INFINITY {
            best = select(BAD_LOGIT, best, bits == MINUS_INFINITY);
            continue;
        }
        let noise = -logarithm(lane(operand1[inputs[1] * call.width + candidate])).value;
        let own = 0.25f * vec2f(lane(bits).value, noise);
        if best == NO_CLASS || own.x - lead.x > lead.y - own.y {
            best = candidate;
            lead = own;
        }
    }
    return select(best, IN_DOUBT, runs == 1u && best >= BAD_LOGIT);
}

// What every kernel shares: its bindings, the indexing, and the helpers of traced formulas.

// A 64-bit integer, low word first.
alias Wide = vec2u;
// The bits of four parameters, a value and a weight.
alias Inputs = array<u32, 6>;

// A finite number. In doubt it means nothing, and the CPU computes the element.
struct Lane {
    value: f32,
    doubt: bool,
    rejected: bool,
    // Whether it is in doubt for being plus or minus infinity.
    above: bool,
    below: bool,
}

// Where an operand's elements lie, from the first position of this dispatch on.
struct Walk {
    base: u32,
    outer_stride: u32,
    inner_axes: u32,
    // The length, stride and first index of each, innermost first.
    axes: array<vec4u, 31>,
}

struct Call {
    key: array<vec4u, 2>,
    position: Wide,
    len: u32,
    out_start: u32,
    zero: u32,
    tag: u32,
    width: u32,
    extra: i32,
    capacity: u32,
    terms: array<vec4u, 64>,
    walks: array<Walk, 6>,
}

struct Record {
    tag: u32,
    index: u32,
    inputs: Inputs,
}

struct Report {
    count: atomic<u32>,
    marks: array<atomic<u32>, 3>,
    records: array<Record>,
}

@group(0) @binding(0) var<storage> operand0: array<u32>;
@group(0) @binding(1) var<storage> operand1: array<u32>;
@group(0) @binding(2) var<storage> operand2: array<u32>;
@group(0) @binding(3) var<storage> operand3: array<u32>;
@group(0) @binding(4) var<storage> operand4: array<u32>;
@group(0) @binding(5) var<storage> operand5: array<u32>;
@group(0) @binding(6) var<storage, read_write> output: array<u32>;
@group(0) @binding(7) var<storage, read_write> report: Report;
@group(0) @binding(8) var<uniform> call: Call;

const SIGN = 0x80000000u;
const INFINITY = 0x7f800000u;
const NAN = 0x7fc00000u;
const MINUS_INFINITY = SIGN | INFINITY;
// No result has these bits.
const IN_DOUBT = 0xffffffffu;
const SMALLEST_NORMAL = 0x00800000u;
const ROOT_HALF = 0x3f3504f3u;

// Wrapping arithmetic, whose result is within the buffer.
fn offset_of(operand: u32, index: u32) -> u32 {
    var offset = call.walks[operand].base;
    var carry = index;
    for (var i = 0u; i < call.walks[operand].inner_axes; i++) {
        let axis = call.walks[operand].axes[i];
        let total = carry + axis.z;
        carry = total / axis.x;
        offset += (total - carry * axis.x - axis.z) * axis.y;
    }
    return offset + carry * call.walks[operand].outer_stride;
}

// The index of a thread's element, so that neighbouring threads read neighbouring words.
fn strided_index(group: u32, thread: u32, slot: u32) -> u32 {
    return (group * 16u + slot) * THREADS + thread;
}

fn leave_to_cpu(index: u32, inputs: Inputs) {
    let place = atomicAdd(&report.count, 1u);
    if place < call.capacity {
        report.records[place] = Record(call.tag, index, inputs);
    } else {
        // The count itself may wrap around.
        atomicMax(&report.marks[2], 1u);
    }
}

fn doubted(value: f32, doubt: bool) -> Lane {
    return Lane(value, doubt, false, false, false);
}

fn sure(value: f32) -> Lane {
    return doubted(value, false);
}

// Infinities, NaN and subnormals never become floats.
fn lane(bits: u32) -> Lane {
    let size = bits & ~SIGN;
    let doubt = size != 0u && size - SMALLEST_NORMAL >= INFINITY - SMALLEST_NORMAL;
    return Lane(bitcast<f32>(select(bits, 0u, doubt)), doubt, false, bits == INFINITY, bits == MINUS_INFINITY);
}

fn bits_of(x: Lane) -> u32 {
    return select(select(select(bitcast<u32>(x.value), IN_DOUBT, x.doubt), INFINITY, x.above), MINUS_INFINITY, x.below);
}

// A number that is the same for every element, from the CPU.
fn term(place: u32) -> Lane {
    return lane(call.terms[place / 4u][place % 4u]);
}

// The compiler cannot see that this changes nothing, so it cannot reassociate or fuse across it.
fn settled(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) ^ call.zero);
}

fn high_half(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) & 0xfffff000u);
}

// `a b + c`, as accurate as with one rounding. WGSL's `fma` may round twice; then the errors of the product (Dekker,
// 1971) and of the sum (Knuth) are added back.
fn fused(a: f32, b: f32, c: f32) -> f32 {
    if IS_FUSED {
        return fma(a, b, c);
    }
    let high = vec2f(high_half(a), high_half(b));
    let low = vec2f(a, b) - high;
    let product = settled(a * b);
    let lost = settled(settled(settled(high.x * high.y - product) + high.x * low.y) + low.x * high.y) + low.x * low.y;
    let sum = settled(product + c);
    let part = settled(sum - product);
    return sum + settled(settled(settled(product - settled(sum - part)) + settled(c - part)) + settled(lost));
}

fn size_bits(x: f32) -> u32 {
    return bitcast<u32>(x) & ~SIGN;
}

fn with_sign(x: f32, like: f32) -> f32 {
    return bitcast<f32>(size_bits(x) | (bitcast<u32>(like) & SIGN));
}

// WGSL derives `sqrt` from the reciprocal root, so it need not be defined at 0.
fn root(x: f32) -> f32 {
    return select(0f, sqrt(x), x > 0f);
}

fn mantissa_of(x: f32) -> f32 {
    return bitcast<f32>(((bitcast<u32>(x) - ROOT_HALF) & 0x7fffffu) + ROOT_HALF);
}

fn exponent_of(x: f32) -> f32 {
    return f32(i32((bitcast<u32>(x) + (0x3f800000u - ROOT_HALF)) >> 23u) - 127);
}

fn power_of_two(k: f32) -> f32 {
    return bitcast<f32>(u32(i32(k) + 127) << 23u);
}

// The least and greatest of some floats, as integer keys in their total order. That of the least is
// inverted, so that both start at 0.

var<workgroup> found: array<atomic<u32>, 2>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    var keys = vec2u();
    for (var slot = 0u; slot < 16u; slot++) {
        let bits = inputs_at(min(strided_index(group.x, thread, slot), call.len - 1u))[0];
        let key = select(bits | SIGN, ~bits, bits >= SIGN);
        keys = max(keys, vec2u(~key, key));
    }
    atomicMax(&found[0], keys.x);
    atomicMax(&found[1], keys.y);
    workgroupBarrier();
    if thread == 0u {
        atomicMax(&report.marks[0], atomicLoad(&found[0]));
        atomicMax(&report.marks[1], atomicLoad(&found[1]));
    }
}

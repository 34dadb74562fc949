// Writes the CPU's repairs: pairs of an index and its bits.

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    for (var slot = 0u; slot < 16u; slot++) {
        let pair = strided_index(group.x, thread, slot);
        if pair < call.len {
            output[call.out_start + operand0[2u * pair]] = operand0[2u * pair + 1u];
        }
    }
}

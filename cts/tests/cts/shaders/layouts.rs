//! Where data lies in buffers and in workgroup memory.

use super::EXTENSIONS;
use scoria_cts::*;

/// Copies a block's members out, from a buffer in which each word holds its own index.
fn words_read(layout: &str) -> Vec<f32> {
    let gpu = Gpu::new();
    let shader = Shader::compute(&format!(
        "{EXTENSIONS}
         struct Item {{ float first; vec3 triple; mat2x3 matrix; }};
         layout(binding = 0, {layout}) buffer Source {{ float floats[2]; Item items[2]; }};
         layout(binding = 1, scalar) buffer Target {{ float second; Item item; vec3 column; }};
         void main() {{
             second = floats[1];
             item = items[1];
             column = items[gl_WorkGroupID.x].matrix[gl_NumWorkGroups.x];
         }}"
    ));
    let source = gpu.buffer(&Vec::from_iter((0..64u8).map(f32::from)));
    let target = gpu.zeroed::<f32>(14);
    gpu.compute(&shader, &[source.storage(), target.storage()], [1; 3]);
    target.read()
}

#[test]
fn each_layout_puts_members_where_its_rules_say() {
    let layouts: [(&str, [u8; 14]); 4] = [
        ("std140", [4, 24, 28, 29, 30, 32, 33, 34, 36, 37, 38, 20, 21, 22]),
        ("std430, row_major", [1, 20, 24, 25, 26, 28, 30, 32, 29, 31, 33, 13, 15, 17]),
        ("scalar", [1, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 9, 10, 11]),
        ("scalar, row_major", [1, 12, 13, 14, 15, 16, 18, 20, 17, 19, 21, 7, 9, 11]),
    ];
    for (layout, words) in layouts {
        assert_eq!(words_read(layout), words.map(f32::from), "{layout}");
    }
}

#[test]
fn explicit_workgroup_blocks_share_their_bytes() {
    let gpu = Gpu::new();
    let shader = Shader::compute(&format!(
        "{EXTENSIONS}
         #extension GL_EXT_shared_memory_block : require
         layout(local_size_x = 16) in;
         shared Bytes {{ uint8_t bytes[16]; }};
         shared Words {{ uint words[4]; }};
         layout(binding = 0) buffer Target {{ uint target[4]; }};
         void main() {{
             bytes[gl_LocalInvocationIndex] = uint8_t(gl_LocalInvocationIndex);
             barrier();
             target = words;
         }}"
    ));
    let target = gpu.zeroed::<u8>(16);
    gpu.compute(&shader, &[target.storage()], [1; 3]);
    assert_eq!(target.read::<u8>(), Vec::from_iter(0..16));
}

#[test]
fn each_lane_may_index_its_own_buffer() {
    let gpu = Gpu::new();
    let shader = Shader::compute(
        "#extension GL_EXT_nonuniform_qualifier : require
         layout(local_size_x = 12) in;
         layout(binding = 0) buffer Source { uint words[]; } sources[];
         layout(binding = 1) buffer Target { uint target[]; };
         void main() {
             uint i = gl_LocalInvocationIndex;
             target[i] = sources[nonuniformEXT(i % 3)].words[0] + sources[nonuniformEXT(i % 2)].words.length();
         }",
    );
    let sources = Binding::array((1..=3).map(|n| gpu.buffer(&vec![100 * n; n as usize]).storage()));
    let target = gpu.zeroed::<u32>(12);
    gpu.compute(&shader, &[sources, target.storage()], [1; 3]);
    assert_eq!(target.read::<u32>(), Vec::from_iter((0..12).map(|i| 100 * (i % 3 + 1) + i % 2 + 1)));
}

#[test]
fn constant_arrays_can_be_indexed_and_their_copies_changed() {
    let entries = Vec::from_iter((0..40u64).map(|n| format!("Entry({n}u, {}ul)", n << 33))).join(", ");
    let body = format!(
        "struct Entry {{ uint small; uint64_t large; }};
         const Entry TABLE[] = Entry[]({entries});
         Entry copy[40] = TABLE;
         copy[7].small = 1000;
         return TABLE[x].large + TABLE[39 - x].small + copy[x].small;"
    );
    let results: Vec<u64> = super::map(&Gpu::new(), ("uint", "uint64_t", &body), &Vec::from_iter(0..40u32));
    assert_eq!(results, Vec::from_iter((0..40).map(|x| (x << 33) + 39 - x + if x == 7 { 1000 } else { x })));
}

//! The forms of the draw command.

use super::*;

/// What the vertex shader saw: the draw index, the instance, the vertex index and its attribute.
type Seen = [u32; 4];

/// Runs draws of points whose attribute lies in a buffer of 100, 101, 102 and so on, four bytes apart at first.
fn vertices_seen(gpu: &Gpu, record: impl FnOnce(&Commands)) -> Vec<Seen> {
    let log = gpu.zeroed::<Seen>(64);
    let shader = Shader::vertex(
        "layout(location = 0) in uint number;
         layout(binding = 0) buffer Log { uint count; uvec4 seen[]; };
         void main() {
             seen[atomicAdd(count, 1)] = uvec4(gl_DrawID, gl_InstanceIndex, gl_VertexIndex, number);
             gl_PointSize = 1;
         }",
    );
    let state = Graphics::new([shader]).topology(vk::PrimitiveTopology::POINT_LIST);
    let mut state = state.vertex_buffer(0, &[(vk::Format::R32_UINT, 0)]);
    state.raster.rasterizer_discard_enable = vk::TRUE;
    state.dynamic.push(vk::DynamicState::VERTEX_INPUT_BINDING_STRIDE);
    let pass = Pass::new(1, 1);
    let pipeline = gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[log.storage()])).unwrap();
    let numbers = gpu.buffer(&Vec::from_iter(100..132u32));
    gpu.run(|commands| {
        commands.render(&pass, || {
            commands.bind(&pipeline);
            // SAFETY: the command buffer is being recorded.
            unsafe { gpu.cmd_bind_vertex_buffers2(commands.handle, 0, &[numbers.handle], &[0], None, Some(&[4])) };
            record(commands);
        })
    });
    let log = log.read::<Seen>();
    let mut seen = log[1..=log[0][0] as usize].to_vec();
    seen.sort();
    seen
}

#[test]
fn a_count_buffer_limits_indirect_draws_and_is_limited_itself() {
    let gpu = Gpu::new();
    let arguments = gpu.buffer::<[u32; 5]>(&[[1, 1, 3, 0, 77], [1, 2, 5, 7, 77], [1, 1, 9, 0, 77]]);
    let all = [[0, 0, 3, 103], [1, 7, 5, 105], [1, 8, 5, 105], [2, 0, 9, 109]];
    for (count, most, expected) in [(0, 3, &all[..0]), (2, 3, &all[..3]), (3, 1, &all[..1]), (3, 3, &all[..])] {
        let count = gpu.buffer::<u32>(&[99, count]);
        // SAFETY: the buffers hold what the command reads.
        let seen = vertices_seen(&gpu, |commands| unsafe {
            gpu.cmd_draw_indirect_count(commands.handle, arguments.handle, 0, count.handle, 4, most, 20);
        });
        assert_eq!(seen, expected);
    }
}

#[test]
fn indirect_draws_past_the_end_of_their_buffer_are_dropped() {
    let gpu = Gpu::unvalidated();
    let indices = gpu.buffer::<u16>(&[9, 4]);
    let arguments = gpu.buffer::<i32>(&[1, 1, 1, -2, 0, 1, 1, 0]);
    let seen = vertices_seen(&gpu, |commands| {
        commands.index_buffer(&indices, vk::IndexType::UINT16);
        // SAFETY: the driver promises to stay inside the buffer.
        unsafe { gpu.cmd_draw_indexed_indirect(commands.handle, arguments.handle, 0, u32::MAX, 20) };
    });
    assert_eq!(seen, [[0, 0, 2, 102]]);
}

#[test]
fn multi_draw_takes_its_own_or_a_shared_vertex_offset() {
    let gpu = Gpu::new();
    let multi_draw = ash::ext::multi_draw::Device::new(&gpu.instance, &gpu);
    let indices = gpu.buffer::<u8>(&[1, 2, 3, 4]);
    let draws = [(0, 10), (2, 20)].map(|(first_index, vertex_offset)| vk::MultiDrawIndexedInfoEXT {
        first_index,
        index_count: 1,
        vertex_offset,
    });
    let seen = |shared: *const i32| {
        vertices_seen(&gpu, |commands| {
            commands.index_buffer(&indices, vk::IndexType::UINT8_KHR);
            // SAFETY: the array holds two records of 12 bytes.
            unsafe {
                (multi_draw.fp().cmd_draw_multi_indexed_ext)(commands.handle, 2, draws.as_ptr(), 1, 6, 12, shared)
            };
        })
    };
    assert_eq!(seen(std::ptr::null()), [[0, 6, 11, 111], [1, 6, 23, 123]]);
    assert_eq!(seen(&5), [[0, 6, 6, 106], [1, 6, 8, 108]]);
}

#[test]
fn a_byte_count_draw_has_the_whole_vertices_past_its_offset() {
    let gpu = Gpu::new();
    let feedback = ash::ext::transform_feedback::Device::new(&gpu.instance, &gpu);
    let counter = gpu.buffer::<u32>(&[0, 40]);
    // SAFETY: the buffer holds the counter.
    let seen = vertices_seen(&gpu, |commands| unsafe {
        (feedback.fp().cmd_draw_indirect_byte_count_ext)(commands.handle, 1, 3, counter.handle, 4, 8, 12);
    });
    assert_eq!(seen, [[0, 3, 0, 100], [0, 3, 1, 101]]);
}

#[test]
fn a_draw_keeps_the_buffer_and_stride_that_were_bound_for_it() {
    let gpu = Gpu::new();
    let other = gpu.buffer(&Vec::from_iter(200..208u32));
    // SAFETY: the vertices lie inside their buffers.
    let seen = vertices_seen(&gpu, |commands| unsafe {
        gpu.cmd_draw(commands.handle, 1, 1, 2, 0);
        gpu.cmd_bind_vertex_buffers2(commands.handle, 0, &[other.handle], &[4], None, Some(&[12]));
        gpu.cmd_draw(commands.handle, 1, 1, 2, 1);
        commands.vertex_buffer(0, &other);
        gpu.cmd_draw(commands.handle, 1, 1, 2, 2);
    });
    assert_eq!(seen, [[0, 0, 2, 102], [0, 1, 2, 207], [0, 2, 2, 206]]);
}

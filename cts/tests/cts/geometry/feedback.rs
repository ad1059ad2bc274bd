//! Transform feedback, through which the other tests here see what the stages give.

use bytemuck::Pod;
use scoria_cts::*;

/// Draws without rasterising into buffers of these sizes, and gives the words that each one's counter covers.
pub fn capture_buffers(
    gpu: &Gpu,
    mut state: Graphics,
    bindings: &[Binding],
    sizes: &[u64],
    draw: impl FnOnce(&Commands),
) -> Vec<Vec<u32>> {
    state.raster.rasterizer_discard_enable = vk::TRUE;
    let pass = Pass::new(1, 1);
    let pipeline = gpu.graphics_pipeline(&state, &pass, &gpu.bindings(bindings)).unwrap();
    let buffers: Vec<_> = sizes.iter().map(|&bytes| gpu.zeroed::<u8>(bytes as usize)).collect();
    let handles: Vec<_> = buffers.iter().map(|buffer| buffer.handle).collect();
    let counters = gpu.zeroed::<u32>(sizes.len());
    let feedback = ash::ext::transform_feedback::Device::new(&gpu.instance, gpu);
    let feedback = feedback.fp();
    let count = sizes.len() as u32;
    // SAFETY: the command buffer is being recorded, and each array has an element for each buffer.
    gpu.run(|commands| unsafe {
        let list = commands.handle;
        let none = std::ptr::null();
        commands.bind(&pipeline);
        (feedback.cmd_bind_transform_feedback_buffers_ext)(list, 0, count, handles.as_ptr(), [0; 4].as_ptr(), none);
        commands.render(&pass, || {
            (feedback.cmd_begin_transform_feedback_ext)(list, 0, 0, std::ptr::null(), none);
            draw(commands);
            let handles = [counters.handle; 4];
            let offsets = [0, 4, 8, 12];
            (feedback.cmd_end_transform_feedback_ext)(list, 0, count, handles.as_ptr(), offsets.as_ptr());
        });
    });
    let covered = |(buffer, bytes): (&Buffer, u32)| buffer.read::<u32>()[..bytes as usize / 4].to_vec();
    buffers.iter().zip(counters.read()).map(covered).collect()
}

/// What a draw appends to the first buffer.
pub fn capture<T: Pod>(gpu: &Gpu, state: Graphics, draw: impl FnOnce(&Commands)) -> Vec<T> {
    bytemuck::cast_slice(&capture_buffers(gpu, state, &[], &[4 << 20], draw)[0]).to_vec()
}

#[test]
fn a_primitive_is_recorded_only_if_it_fits_in_every_buffer() {
    let state = Graphics::new([Shader::vertex(
        "layout(location = 0, xfb_buffer = 0, xfb_offset = 4, xfb_stride = 8) out int spaced;
         layout(location = 1, xfb_buffer = 1, xfb_offset = 0) out int negated;
         void main() { spaced = gl_VertexIndex; negated = ~gl_VertexIndex; }",
    )]);
    let buffers = capture_buffers(&Gpu::new(), state, &[], &[1024, 32], |commands| {
        commands.draw(3, 1);
        commands.draw(9, 1);
    });
    assert_eq!(buffers[0], [0, 0, 0, 1, 0, 2, 0, 0, 0, 1, 0, 2]);
    assert_eq!(buffers[1], [!0, !1, !2, !0, !1, !2]);
}

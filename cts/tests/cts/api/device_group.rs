//! What device groups mean for a group of one device.

use scoria_cts::*;

const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

#[test]
fn the_devices_own_render_area_replaces_the_common_one() {
    let gpu = Gpu::new();
    let image = gpu.image(vk::Format::R8G8B8A8_UNORM, 4, 1);
    let areas = [vk::Rect2D { offset: vk::Offset2D { x: 1, y: 0 }, extent: vk::Extent2D { width: 2, height: 1 } }];
    let group = vk::DeviceGroupRenderPassBeginInfo::default().device_mask(1).device_render_areas(&areas);
    let pass = Pass::new(4, 1).color(&image, [1.0, 0.0, 0.0, 1.0]);

    gpu.write_image(&image, &[BLUE; 4]);
    gpu.run(|commands| unsafe {
        gpu.cmd_begin_rendering(commands.handle, &pass.rendering_info().push_next(&mut { group }));
        gpu.cmd_end_rendering(commands.handle);
    });
    assert_eq!(gpu.read_image::<[u8; 4]>(&image), [BLUE, RED, RED, BLUE]);

    let attachments = [vk::AttachmentDescription::default()
        .format(image.format)
        .samples(vk::SampleCountFlags::TYPE_1)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .initial_layout(vk::ImageLayout::GENERAL)
        .final_layout(vk::ImageLayout::GENERAL)];
    let colors = [vk::AttachmentReference { attachment: 0, layout: vk::ImageLayout::GENERAL }];
    let subpasses = [vk::SubpassDescription::default().color_attachments(&colors)];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    let views = [image.view];
    let clears = [pass.colors[0].clear_value];
    gpu.write_image(&image, &[BLUE; 4]);
    gpu.run(|commands| unsafe {
        let render_pass = gpu.keep(gpu.create_render_pass(&info, None));
        let framebuffer = vk::FramebufferCreateInfo::default().render_pass(render_pass).attachments(&views);
        let framebuffer = gpu.keep(gpu.create_framebuffer(&framebuffer.width(4).height(1).layers(1), None));
        let begin = vk::RenderPassBeginInfo::default().render_pass(render_pass).framebuffer(framebuffer);
        let begin = begin.render_area(pass.area).clear_values(&clears);
        gpu.cmd_begin_render_pass(commands.handle, &begin.push_next(&mut { group }), vk::SubpassContents::INLINE);
        gpu.cmd_end_render_pass(commands.handle);
    });
    assert_eq!(gpu.read_image::<[u8; 4]>(&image), [BLUE, RED, RED, BLUE]);
}

#[test]
fn the_view_index_can_come_from_the_device_index() {
    let gpu = Gpu::new();
    let image = gpu.image_with(image_info(vk::Format::R8G8_UINT, 1, 1).array_layers(3));
    let pass = Pass { view_mask: 0b111, ..Pass::new(1, 1).color(&image, [0.0; 4]) };
    let state = Graphics::new([
        Shader::vertex(
            "#extension GL_EXT_multiview : require
             layout(location = 0) flat out int view;
             void main() {
                 view = gl_ViewIndex;
                 gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, 0, 1);
             }",
        ),
        Shader::fragment(
            "#extension GL_EXT_multiview : require
             layout(location = 0) flat in int view;
             layout(location = 0) out uvec2 color;
             void main() { color = uvec2(10 + view, 20 + gl_ViewIndex); }",
        ),
    ]);
    let drawn = |flags| {
        let state = Graphics { flags, ..state.clone() };
        gpu.draw(&pass, &gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[])).unwrap(), 3);
        gpu.read_image::<[u8; 2]>(&image)
    };
    assert_eq!(drawn(vk::PipelineCreateFlags::empty()), [[10, 20], [11, 21], [12, 22]]);
    assert_eq!(drawn(vk::PipelineCreateFlags::VIEW_INDEX_FROM_DEVICE_INDEX), [[10, 20]; 3]);
}

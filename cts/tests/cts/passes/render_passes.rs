//! Render pass objects: subpasses, and when load and store operations happen.

use super::*;
use vk::AttachmentLoadOp as Load;

const READS_INPUT: &str = "layout(input_attachment_index = 0, binding = 0) uniform subpassInput earlier;";

fn attachment(image: &Image, load: Load) -> vk::AttachmentDescription2<'static> {
    vk::AttachmentDescription2::default()
        .format(image.format)
        .samples(image.samples)
        .load_op(load)
        .stencil_load_op(load)
        .initial_layout(vk::ImageLayout::GENERAL)
        .final_layout(vk::ImageLayout::GENERAL)
}

fn references<const N: usize>(attachments: [u32; N]) -> [vk::AttachmentReference2<'static>; N] {
    let reference = vk::AttachmentReference2::default().layout(vk::ImageLayout::GENERAL);
    attachments.map(|attachment| reference.attachment(attachment).aspect_mask(vk::ImageAspectFlags::COLOR))
}

/// Makes the colour that one subpass wrote visible to another, or to itself.
fn dependency(from: u32, to: u32) -> vk::SubpassDependency2<'static> {
    use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
    vk::SubpassDependency2::default()
        .src_subpass(from)
        .dst_subpass(to)
        .src_stage_mask(Stage::COLOR_ATTACHMENT_OUTPUT)
        .dst_stage_mask(Stage::COLOR_ATTACHMENT_OUTPUT | Stage::FRAGMENT_SHADER)
        .src_access_mask(Access::COLOR_ATTACHMENT_WRITE)
        .dst_access_mask(Access::COLOR_ATTACHMENT_WRITE | Access::INPUT_ATTACHMENT_READ)
        .dependency_flags(vk::DependencyFlags::BY_REGION)
}

fn render_pass(
    gpu: &Gpu,
    attachments: &[vk::AttachmentDescription2],
    subpasses: &[vk::SubpassDescription2],
    dependencies: &[vk::SubpassDependency2],
) -> vk::RenderPass {
    let info = vk::RenderPassCreateInfo2::default().attachments(attachments).subpasses(subpasses);
    // SAFETY: the structures outlive the call.
    gpu.keep(unsafe { gpu.create_render_pass2(&info.dependencies(dependencies), None) })
}

fn clear_color(value: f32) -> vk::ClearValue {
    vk::ClearValue { color: vk::ClearColorValue { float32: [value; 4] } }
}

/// Runs a render pass, with one recording function for each subpass.
fn run(gpu: &Gpu, pass: vk::RenderPass, images: &[Image], clears: &[vk::ClearValue], subpasses: &[&dyn Fn(&Commands)]) {
    let views: Vec<_> = images.iter().map(|image| image.view).collect();
    let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views);
    // SAFETY: the images fit the render pass, and it has as many subpasses as are recorded.
    gpu.run(|commands| unsafe {
        let framebuffer = gpu.keep(gpu.create_framebuffer(&info.width(WIDTH).height(1).layers(1), None));
        let begin = vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(framebuffer);
        let begin = begin.render_area(columns(0..WIDTH)).clear_values(clears);
        gpu.cmd_begin_render_pass(commands.handle, &begin, vk::SubpassContents::INLINE);
        for (index, record) in subpasses.iter().enumerate() {
            if index > 0 {
                gpu.cmd_next_subpass(commands.handle, vk::SubpassContents::INLINE);
            }
            record(commands);
        }
        gpu.cmd_end_render_pass(commands.handle);
    });
}

/// A painter for a subpass with one colour attachment, which may read `input` as `earlier`.
fn subpass_painter(gpu: &Gpu, subpass: (vk::RenderPass, u32), input: Option<&Image>, expression: &str) -> Pipeline {
    let state = Graphics { subpass, ..painter(input.map_or("", |_| READS_INPUT), expression) };
    let input =
        input.map(|image| Binding::image(vk::DescriptorType::INPUT_ATTACHMENT, image.view, vk::Sampler::null()));
    gpu.graphics_pipeline(&state, &pass_on(&rows(gpu, 1), 0.0), &gpu.bindings(input.as_slice())).unwrap()
}

#[test]
fn an_attachment_is_loaded_at_its_first_use_and_dropped_only_after_its_last() {
    let gpu = Gpu::new();
    let images @ [scratch, target, unused] = [(); 3].map(|()| rows(&gpu, 1));
    let mut attachments = images.map(|image| attachment(&image, Load::CLEAR));
    attachments[0].store_op = vk::AttachmentStoreOp::DONT_CARE;
    let first = references([0]);
    let second = references([1]);
    let writes = vk::SubpassDescription2::default().color_attachments(&first);
    let reads = vk::SubpassDescription2::default().input_attachments(&first).color_attachments(&second);
    let pass = render_pass(&gpu, &attachments, &[writes, writes, reads], &[dependency(0, 1), dependency(1, 2)]);
    let writers = [0, 1].map(|subpass| subpass_painter(&gpu, (pass, subpass), None, "pushed"));
    let reader = subpass_painter(&gpu, (pass, 2), Some(&scratch), "subpassLoad(earlier).x + pushed");
    let subpasses: [&dyn Fn(&Commands); 3] = [
        &|commands| paint(commands, &writers[0], 0..1, 1.0),
        &|commands| paint(commands, &writers[1], 1..2, 2.0),
        &|commands| paint(commands, &reader, 0..3, 10.0),
    ];
    run(&gpu, pass, &images, &[7.0, 8.0, 9.0].map(clear_color), &subpasses);
    assert_eq!(gpu.read_image::<f32>(&target), [11.0, 12.0, 17.0, 8.0]);
    assert_eq!(gpu.read_image::<f32>(&unused), [OLD; 4]);
}

#[test]
fn each_view_is_cleared_at_its_own_first_use() {
    let gpu = Gpu::new();
    let target = rows(&gpu, 4);
    let color = references([0]);
    let subpasses =
        [0b011, 0b110].map(|mask| vk::SubpassDescription2::default().color_attachments(&color).view_mask(mask));
    let pass = render_pass(&gpu, &[attachment(&target, Load::CLEAR)], &subpasses, &[dependency(0, 1)]);
    let [first, second] = [0, 1].map(|subpass| subpass_painter(&gpu, (pass, subpass), None, "pushed"));
    let subpasses: [&dyn Fn(&Commands); 2] =
        [&|commands| paint(commands, &first, 0..1, 1.0), &|commands| paint(commands, &second, 1..2, 2.0)];
    run(&gpu, pass, &[target], &[clear_color(9.0)], &subpasses);
    let expected = [[1.0, 9.0, 9.0, 9.0], [1.0, 2.0, 9.0, 9.0], [9.0, 2.0, 9.0, 9.0], [OLD; 4]];
    assert_eq!(gpu.read_image::<f32>(&target), expected.concat());
}

#[test]
fn a_barrier_lets_a_subpass_read_what_it_drew() {
    let gpu = Gpu::new();
    let target = rows(&gpu, 1);
    let both = references([0]);
    let subpass = vk::SubpassDescription2::default().color_attachments(&both).input_attachments(&both);
    let feedback = dependency(0, 0);
    let pass = render_pass(&gpu, &[attachment(&target, Load::CLEAR)], &[subpass], &[feedback]);
    let doubler = subpass_painter(&gpu, (pass, 0), Some(&target), "2 * subpassLoad(earlier).x + pushed");
    let access = vk::MemoryBarrier::default().src_access_mask(feedback.src_access_mask);
    let access = [access.dst_access_mask(feedback.dst_access_mask)];
    let record = |commands: &Commands| {
        for first in 1..WIDTH {
            let from = feedback.src_stage_mask;
            let to = feedback.dst_stage_mask;
            let flags = feedback.dependency_flags;
            // SAFETY: the subpass declares this dependency on itself.
            unsafe { gpu.cmd_pipeline_barrier(commands.handle, from, to, flags, &access, &[], &[]) };
            paint(commands, &doubler, first..WIDTH, 1.0);
        }
    };
    run(&gpu, pass, &[target], &[clear_color(1.0)], &[&record]);
    assert_eq!(gpu.read_image::<f32>(&target), [1.0, 3.0, 7.0, 15.0]);
}

#[test]
fn an_aspect_that_is_not_resolved_is_still_cleared() {
    let gpu = Gpu::new();
    let info = image_info(vk::Format::D32_SFLOAT_S8_UINT, WIDTH, 1);
    let images @ [_, resolved] = [info.samples(vk::SampleCountFlags::TYPE_4), info].map(|info| gpu.image_with(info));
    let [source, destination] = references([0, 1]);
    let mut resolve = vk::SubpassDescriptionDepthStencilResolve::default()
        .depth_resolve_mode(vk::ResolveModeFlags::SAMPLE_ZERO)
        .depth_stencil_resolve_attachment(&destination);
    let subpass = vk::SubpassDescription2::default().depth_stencil_attachment(&source).push_next(&mut resolve);
    let pass = render_pass(&gpu, &images.map(|image| attachment(&image, Load::CLEAR)), &[subpass], &[]);
    let clears = [(0.25, 3), (0.75, 5)]
        .map(|(depth, stencil)| vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth, stencil } });
    run(&gpu, pass, &images, &clears, &[&|_| {}]);
    assert_eq!(gpu.read_image::<f32>(&resolved), [0.25; 4]);
    assert_eq!(gpu.read_part::<u8>(&resolved, resolved.level(0).aspect_mask(vk::ImageAspectFlags::STENCIL)), [5; 4]);
}

#[test]
fn an_imageless_framebuffer_takes_new_views_each_time() {
    let gpu = Gpu::new();
    let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC;
    let targets = [(); 2].map(|()| gpu.image_with(image_info(FORMAT, WIDTH, 1).usage(usage)));
    let layout = vk::ImageLayout::GENERAL;
    let attachments = [vk::AttachmentDescription::default()
        .format(FORMAT)
        .samples(vk::SampleCountFlags::TYPE_1)
        .load_op(Load::CLEAR)
        .final_layout(layout)];
    let color = [vk::AttachmentReference { attachment: 0, layout }];
    let subpasses = [vk::SubpassDescription::default().color_attachments(&color)];
    let images = vk::FramebufferAttachmentImageInfo::default().usage(usage).view_formats(&[FORMAT]);
    let images = [images.width(WIDTH).height(1).layer_count(1)];
    let mut images = vk::FramebufferAttachmentsCreateInfo::default().attachment_image_infos(&images);
    // SAFETY: the structures outlive the calls, and the views are as the framebuffer describes them.
    gpu.run(|commands| unsafe {
        let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        let pass = gpu.keep(gpu.create_render_pass(&info, None));
        let info = vk::FramebufferCreateInfo::default().flags(vk::FramebufferCreateFlags::IMAGELESS).render_pass(pass);
        let info = info.attachment_count(1).width(WIDTH).height(1).layers(1).push_next(&mut images);
        let framebuffer = gpu.keep(gpu.create_framebuffer(&info, None));
        for (target, value) in targets.iter().zip([1.0, 2.0]) {
            let views = [target.view];
            let clears = [clear_color(value)];
            let mut views = vk::RenderPassAttachmentBeginInfo::default().attachments(&views);
            let begin = vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(framebuffer);
            let begin = begin.render_area(columns(0..WIDTH)).clear_values(&clears).push_next(&mut views);
            gpu.cmd_begin_render_pass(commands.handle, &begin, vk::SubpassContents::INLINE);
            gpu.cmd_end_render_pass(commands.handle);
        }
    });
    assert_eq!(targets.map(|target| gpu.read_image::<f32>(&target)), [[1.0; 4], [2.0; 4]]);
}

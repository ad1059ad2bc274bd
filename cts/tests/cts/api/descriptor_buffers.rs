//! Descriptors that lie in a program's own buffer.

use scoria_cts::*;
use vk::{DescriptorSetLayoutCreateFlags as Flags, DescriptorType as Type};

fn set_layout(gpu: &Gpu, info: vk::DescriptorSetLayoutCreateInfo) -> vk::DescriptorSetLayout {
    let info = info.flags(info.flags | Flags::DESCRIPTOR_BUFFER_EXT);
    gpu.keep(unsafe { gpu.create_descriptor_set_layout(&info, None) })
}

#[test]
fn a_shader_reads_plain_mutable_and_embedded_descriptors_from_a_buffer() {
    let gpu = Gpu::unvalidated();
    let api = ash::ext::descriptor_buffer::Device::new(&gpu.instance, &gpu);
    let mut sizes = vk::PhysicalDeviceDescriptorBufferPropertiesEXT::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut sizes);
    unsafe { gpu.instance.get_physical_device_properties2(gpu.instance.physical, &mut properties) };

    let binding = |binding, descriptor_type, descriptor_count| vk::DescriptorSetLayoutBinding {
        binding,
        descriptor_type,
        descriptor_count,
        stage_flags: vk::ShaderStageFlags::COMPUTE,
        ..Default::default()
    };
    let lists = [&[][..], &[Type::STORAGE_BUFFER, Type::SAMPLED_IMAGE]];
    let lists = lists.map(|types| vk::MutableDescriptorTypeListEXT::default().descriptor_types(types));
    let mut mutable = vk::MutableDescriptorTypeCreateInfoEXT::default().mutable_descriptor_type_lists(&lists);
    let resources = [binding(0, Type::UNIFORM_BUFFER, 1), binding(1, Type::MUTABLE_EXT, 2)];
    let linear = [gpu.sampler(&vk::SamplerCreateInfo::default().mag_filter(vk::Filter::LINEAR))];
    let samplers = [binding(0, Type::SAMPLER, 1).immutable_samplers(&linear)];
    let blank = vk::DescriptorSetLayoutCreateInfo::default();
    let sets = [
        set_layout(&gpu, blank.bindings(&resources).push_next(&mut mutable)),
        set_layout(&gpu, blank.bindings(&samplers).flags(Flags::EMBEDDED_IMMUTABLE_SAMPLERS_EXT)),
    ];
    let shader = Shader::compute(
        "layout(binding = 0) uniform Scale { float scale; };
         layout(binding = 1) buffer Result { float value; } results[2];
         layout(binding = 1) uniform texture2D pictures[2];
         layout(set = 1, binding = 0) uniform sampler smoothing;
         void main() { results[1].value = scale * textureLod(sampler2D(pictures[0], smoothing), vec2(0.5), 0).r; }",
    );

    let (scale, result, picture) =
        (gpu.buffer(&[10f32]), gpu.zeroed::<f32>(1), gpu.image(vk::Format::R32_SFLOAT, 2, 1));
    gpu.write_image(&picture, &[1f32, 4.0]);
    let [uniform, storage] =
        [scale, result].map(|it| vk::DescriptorAddressInfoEXT::default().address(gpu.address(&it)).range(4));
    let image = vk::DescriptorImageInfo::default().image_view(picture.view);
    let start = 4 * sizes.descriptor_buffer_offset_alignment;
    let stride = sizes.storage_buffer_descriptor_size.max(sizes.sampled_image_descriptor_size);
    let mut bytes = vec![0xff; (start + unsafe { api.get_descriptor_set_layout_size(sets[0]) }) as usize];
    let mut place = |binding, element: usize, ty, data, size| unsafe {
        let at = (start + api.get_descriptor_set_layout_binding_offset(sets[0], binding)) as usize + element * stride;
        api.get_descriptor(&vk::DescriptorGetInfoEXT::default().ty(ty).data(data), &mut bytes[at..at + size]);
    };
    use vk::DescriptorDataEXT as Data;
    place(0, 0, Type::UNIFORM_BUFFER, Data { p_uniform_buffer: &uniform }, sizes.uniform_buffer_descriptor_size);
    place(1, 0, Type::SAMPLED_IMAGE, Data { p_sampled_image: &image }, sizes.sampled_image_descriptor_size);
    place(1, 1, Type::STORAGE_BUFFER, Data { p_storage_buffer: &storage }, sizes.storage_buffer_descriptor_size);
    let descriptors = vk::DescriptorBufferBindingInfoEXT::default().address(gpu.address(&gpu.buffer(&bytes)));

    let point = vk::PipelineBindPoint::COMPUTE;
    unsafe {
        let layout =
            gpu.keep(gpu.create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&sets), None));
        let pipeline = gpu.keep(gpu.with_stages(&[shader], |stages| {
            let info = vk::ComputePipelineCreateInfo::default().stage(stages[0]).layout(layout);
            let info = info.flags(vk::PipelineCreateFlags::DESCRIPTOR_BUFFER_EXT);
            Ok(gpu.create_compute_pipelines(vk::PipelineCache::null(), &[info], None).unwrap()[0])
        }));
        gpu.run(|commands| {
            gpu.cmd_bind_pipeline(commands.handle, point, pipeline);
            api.cmd_bind_descriptor_buffers(commands.handle, &[descriptors]);
            api.cmd_set_descriptor_buffer_offsets(commands.handle, point, layout, 0, &[0], &[start]);
            api.cmd_bind_descriptor_buffer_embedded_samplers(commands.handle, point, layout, 1);
            commands.dispatch([1; 3]);
        });
    }
    assert_eq!(result.read::<f32>(), [25.0]);
}

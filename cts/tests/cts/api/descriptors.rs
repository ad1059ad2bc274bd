//! Descriptor sets: their layouts, their pools, and each way to update them.

use scoria_cts::*;
use vk::{
    DescriptorBindingFlags as BindingFlags, DescriptorSetLayoutCreateFlags as LayoutFlags, DescriptorType as Type,
};

const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;

/// Each binding is its number, its type and its count. The flags are those of the last.
fn set_layout(
    gpu: &Gpu,
    flags: LayoutFlags,
    bindings: &[(u32, Type, u32)],
    last: BindingFlags,
) -> vk::DescriptorSetLayout {
    let describe = |&(binding, descriptor_type, descriptor_count)| {
        let stage_flags = vk::ShaderStageFlags::COMPUTE;
        vk::DescriptorSetLayoutBinding { binding, descriptor_type, descriptor_count, stage_flags, ..Default::default() }
    };
    let bindings: Vec<_> = bindings.iter().map(describe).collect();
    let binding_flags = [vec![BindingFlags::empty(); bindings.len() - 1], vec![last]].concat();
    let mut binding_flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&binding_flags);
    let info =
        vk::DescriptorSetLayoutCreateInfo::default().flags(flags).bindings(&bindings).push_next(&mut binding_flags);
    gpu.keep(unsafe { gpu.create_descriptor_set_layout(&info, None) })
}

fn plain_layout(gpu: &Gpu, bindings: &[(u32, Type, u32)]) -> vk::DescriptorSetLayout {
    set_layout(gpu, LayoutFlags::empty(), bindings, BindingFlags::empty())
}

fn pool(gpu: &Gpu, max_sets: u32, sizes: &[(Type, u32)]) -> vk::DescriptorPool {
    let sizes: Vec<_> =
        sizes.iter().map(|&(ty, descriptor_count)| vk::DescriptorPoolSize { ty, descriptor_count }).collect();
    let mut inline = vk::DescriptorPoolInlineUniformBlockCreateInfo::default().max_inline_uniform_block_bindings(4);
    let flags = vk::DescriptorPoolCreateFlags::FREE_DESCRIPTOR_SET | vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND;
    let info = vk::DescriptorPoolCreateInfo::default().flags(flags).max_sets(max_sets).pool_sizes(&sizes);
    gpu.keep(unsafe { gpu.create_descriptor_pool(&info.push_next(&mut inline), None) })
}

fn allocate(gpu: &Gpu, layout: vk::DescriptorSetLayout, variable_count: u32) -> vk::DescriptorSet {
    let types = [Type::STORAGE_BUFFER, Type::STORAGE_BUFFER_DYNAMIC, Type::INLINE_UNIFORM_BLOCK];
    let layouts = [layout];
    let counts = [variable_count];
    let mut counts = vk::DescriptorSetVariableDescriptorCountAllocateInfo::default().descriptor_counts(&counts);
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool(gpu, 1, &types.map(|ty| (ty, 64))));
    unsafe { gpu.allocate_descriptor_sets(&info.set_layouts(&layouts).push_next(&mut counts)) }.unwrap()[0]
}

/// Its `bindings.set` is `set`, which may be null for a test that binds its own.
fn pipeline(gpu: &Gpu, layouts: &[vk::DescriptorSetLayout], set: vk::DescriptorSet, source: &str) -> Pipeline {
    let info = vk::PipelineLayoutCreateInfo::default().set_layouts(layouts);
    let layout = gpu.keep(unsafe { gpu.create_pipeline_layout(&info, None) });
    gpu.compute_pipeline(&Shader::compute(source), &Bindings { set_layout: layouts[0], set, layout }).unwrap()
}

fn run_once(gpu: &Gpu, pipeline: &Pipeline) {
    gpu.run(|commands| {
        commands.bind(pipeline);
        commands.dispatch([1, 1, 1]);
    });
}

/// The first word of a 256-byte slot of the buffer.
fn slot(buffer: &Buffer, index: u64) -> vk::DescriptorBufferInfo {
    vk::DescriptorBufferInfo { buffer: buffer.handle, offset: 256 * index, range: 4 }
}

fn read_slots(buffer: &Buffer) -> Vec<u32> {
    buffer.read().into_iter().step_by(64).collect()
}

fn write(
    set: vk::DescriptorSet,
    binding: u32,
    ty: Type,
    buffers: &[vk::DescriptorBufferInfo],
) -> vk::WriteDescriptorSet<'_> {
    vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding).descriptor_type(ty).buffer_info(buffers)
}

/// Three buffers, in bindings that are declared out of order and have an empty one between them.
const SPREAD: [(u32, Type, u32); 3] =
    [(2, Type::STORAGE_BUFFER, 1), (1, Type::STORAGE_BUFFER, 0), (0, Type::STORAGE_BUFFER, 2)];
const MARK_SPREAD: &str = "layout(binding = 0) buffer A { uint x; } a[2];
     layout(binding = 2) buffer B { uint x; } b;
     void main() { a[0].x += 1; a[1].x += 20; b.x += 300; }";

#[test]
fn writes_and_copies_run_on_into_the_next_binding() {
    let gpu = Gpu::new();
    let marks = gpu.zeroed::<u32>(3 * 64);
    let layout = plain_layout(&gpu, &SPREAD);
    let [written, copied] = [(); 2].map(|()| allocate(&gpu, layout, 0));
    let copy = vk::CopyDescriptorSet::default().src_set(written).dst_set(copied).descriptor_count(3);
    let slots = [2, 0, 1].map(|index| slot(&marks, index));
    unsafe { gpu.update_descriptor_sets(&[write(written, 0, Type::STORAGE_BUFFER, &slots)], &[copy]) };
    run_once(&gpu, &pipeline(&gpu, &[layout], copied, MARK_SPREAD));
    assert_eq!(read_slots(&marks), [20, 300, 1]);
}

#[test]
fn a_template_follows_its_offset_and_stride() {
    let gpu = Gpu::new();
    let marks = gpu.zeroed::<u32>(6 * 64);
    let layout = plain_layout(&gpu, &SPREAD);
    let set = allocate(&gpu, layout, 0);
    let size = size_of::<vk::DescriptorBufferInfo>();
    let entry = vk::DescriptorUpdateTemplateEntry::default().descriptor_type(Type::STORAGE_BUFFER).descriptor_count(3);
    let entries = [entry.offset(size).stride(2 * size)];
    let info = vk::DescriptorUpdateTemplateCreateInfo::default()
        .descriptor_update_entries(&entries)
        .descriptor_set_layout(layout);
    let slots = [0, 1, 2, 3, 4, 5].map(|index| slot(&marks, index));
    unsafe {
        let template = gpu.keep(gpu.create_descriptor_update_template(&info, None));
        gpu.update_descriptor_set_with_template(set, template, slots.as_ptr().cast());
    }
    run_once(&gpu, &pipeline(&gpu, &[layout], set, MARK_SPREAD));
    assert_eq!(read_slots(&marks), [0, 1, 0, 20, 0, 300]);
}

#[test]
fn a_push_keeps_the_descriptors_that_it_does_not_name() {
    let gpu = Gpu::new();
    let pusher = ash::khr::push_descriptor::Device::new(&gpu.instance, &gpu);
    let marks = gpu.zeroed::<u32>(4 * 64);
    let null = vk::DescriptorSet::null();
    let layout = set_layout(&gpu, LayoutFlags::PUSH_DESCRIPTOR_KHR, &SPREAD, BindingFlags::empty());
    let pipeline = pipeline(&gpu, &[layout], null, MARK_SPREAD);
    let slots = [0, 1, 2, 3].map(|index| slot(&marks, index));
    gpu.run(|commands| unsafe {
        gpu.cmd_bind_pipeline(commands.handle, COMPUTE, pipeline.handle);
        for (binding, slots) in [(0, &slots[..3]), (2, &slots[3..])] {
            let writes = [write(null, binding, Type::STORAGE_BUFFER, slots)];
            pusher.cmd_push_descriptor_set(commands.handle, COMPUTE, pipeline.bindings.layout, 0, &writes);
            commands.dispatch([1, 1, 1]);
            commands.barrier();
        }
    });
    assert_eq!(read_slots(&marks), [2, 40, 300, 300]);
}

#[test]
fn dynamic_offsets_go_by_set_then_binding_then_element() {
    let gpu = Gpu::new();
    let marks = gpu.zeroed::<u32>(6 * 64);
    let layouts = [1, 2].map(|count| plain_layout(&gpu, &[(0, Type::STORAGE_BUFFER_DYNAMIC, count)]));
    let sets = layouts.map(|layout| allocate(&gpu, layout, 0));
    let source = "layout(set = 0, binding = 0) buffer A { uint x; } a;
         layout(set = 1, binding = 0) buffer B { uint x; } b[2];
         void main() { a.x += 1; b[0].x += 20; b[1].x += 300; }";
    let pipeline = pipeline(&gpu, &layouts, sets[0], source);
    let slots = [slot(&marks, 0), slot(&marks, 1)];
    let writes = [
        write(sets[0], 0, Type::STORAGE_BUFFER_DYNAMIC, &slots[..1]),
        write(sets[1], 0, Type::STORAGE_BUFFER_DYNAMIC, &slots),
    ];
    unsafe { gpu.update_descriptor_sets(&writes, &[]) };
    gpu.run(|commands| unsafe {
        gpu.cmd_bind_pipeline(commands.handle, COMPUTE, pipeline.handle);
        for (first, offsets) in [(0, &[1280, 256, 256][..]), (1, &[0, 768])] {
            let layout = pipeline.bindings.layout;
            gpu.cmd_bind_descriptor_sets(commands.handle, COMPUTE, layout, first, &sets[first as usize..], offsets);
            commands.dispatch([1, 1, 1]);
            commands.barrier();
        }
    });
    assert_eq!(read_slots(&marks), [20, 20, 300, 0, 300, 2]);
}

#[test]
fn an_inline_block_is_written_in_parts() {
    let gpu = Gpu::new();
    let layout = plain_layout(&gpu, &[(0, Type::INLINE_UNIFORM_BLOCK, 12), (1, Type::STORAGE_BUFFER, 1)]);
    let set = allocate(&gpu, layout, 0);
    let result = gpu.zeroed::<u32>(3);
    gpu.write_binding(set, 1, &result.storage());
    for (offset, words) in [(0, &[1u32, 2, 3][..]), (4, &[9])] {
        let mut block = vk::WriteDescriptorSetInlineUniformBlock::default().data(bytemuck::cast_slice(words));
        let write = write(set, 0, Type::INLINE_UNIFORM_BLOCK, &[]).dst_array_element(offset);
        unsafe { gpu.update_descriptor_sets(&[write.descriptor_count(block.data_size).push_next(&mut block)], &[]) };
    }
    let source = "layout(binding = 0) uniform Block { uvec3 given; };
         layout(binding = 1) buffer Result { uvec3 result; };
         void main() { result = given; }";
    run_once(&gpu, &pipeline(&gpu, &[layout], set, source));
    assert_eq!(result.read::<u32>(), [1, 9, 3]);
}

#[test]
fn a_variable_binding_is_updated_after_it_is_bound() {
    let gpu = Gpu::new();
    let flags = BindingFlags::VARIABLE_DESCRIPTOR_COUNT | BindingFlags::UPDATE_AFTER_BIND;
    let layout = set_layout(&gpu, LayoutFlags::UPDATE_AFTER_BIND_POOL, &[(0, Type::STORAGE_BUFFER, 100_000)], flags);
    let set = allocate(&gpu, layout, 3);
    let marks = gpu.buffer(&[5u32; 3 * 64]);
    let source = "#extension GL_EXT_nonuniform_qualifier : require
         layout(local_size_x = 3) in;
         layout(binding = 0) buffer A { uint x; } a[];
         void main() { a[nonuniformEXT(gl_LocalInvocationIndex)].x += gl_LocalInvocationIndex + 1; }";
    let pipeline = pipeline(&gpu, &[layout], set, source);
    let buffers = [gpu.record(|commands| {
        commands.bind(&pipeline);
        commands.dispatch([1, 1, 1]);
        commands.barrier();
    })];
    let null = vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE);
    unsafe {
        gpu.update_descriptor_sets(
            &[write(set, 0, Type::STORAGE_BUFFER, &[slot(&marks, 2), null, slot(&marks, 0)])],
            &[],
        );
        gpu.queue_submit(*gpu.queue(), &[vk::SubmitInfo::default().command_buffers(&buffers)], vk::Fence::null())
            .unwrap();
        gpu.device_wait_idle().unwrap();
    }
    assert_eq!(read_slots(&marks), [8, 5, 6]);
}

#[test]
fn a_full_pool_refuses_and_takes_back_what_is_freed() {
    let gpu = Gpu::unvalidated();
    let [small, large] = [1, 4].map(|count| plain_layout(&gpu, &[(0, Type::STORAGE_BUFFER, count)]));
    let pool = pool(&gpu, 3, &[(Type::STORAGE_BUFFER, 6)]);
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool);
    let allocate = |layouts: &[_]| unsafe { gpu.allocate_descriptor_sets(&info.set_layouts(layouts)) };
    let full = Err(vk::Result::ERROR_OUT_OF_POOL_MEMORY);
    assert_eq!(allocate(&[large, large]), full);
    assert_eq!(allocate(&[small; 4]), full);
    let sets = allocate(&[large, small]).unwrap();
    assert_eq!(allocate(&[large]), full);
    unsafe { gpu.free_descriptor_sets(pool, &sets[..1]) }.unwrap();
    allocate(&[large, small]).unwrap();
    unsafe { gpu.reset_descriptor_pool(pool, Default::default()) }.unwrap();
    allocate(&[small, small, large]).unwrap();
}

#[test]
fn a_mutable_descriptor_is_what_was_last_written_or_copied() {
    let gpu = Gpu::new();
    let types = [Type::STORAGE_BUFFER, Type::STORAGE_TEXEL_BUFFER];
    let lists = [vk::MutableDescriptorTypeListEXT::default().descriptor_types(&types)];
    let mut mutable = vk::MutableDescriptorTypeCreateInfoEXT::default().mutable_descriptor_type_lists(&lists);
    let binding = vk::DescriptorSetLayoutBinding::default().descriptor_type(Type::MUTABLE_EXT).descriptor_count(2);
    let bindings = [binding.stage_flags(vk::ShaderStageFlags::COMPUTE)];
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings).push_next(&mut mutable);
    let layouts = [gpu.keep(unsafe { gpu.create_descriptor_set_layout(&info, None) })];
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool(&gpu, 1, &[(Type::MUTABLE_EXT, 2)]));
    let set = unsafe { gpu.allocate_descriptor_sets(&info.set_layouts(&layouts)) }.unwrap()[0];

    let words = gpu.buffer(&[0u32]);
    let texels = gpu.buffer(&[41u32]);
    gpu.write_binding(set, 0, &texels.storage());
    gpu.write_binding(set, 0, &Binding::texel_buffer(types[1], gpu.buffer_view(&texels, vk::Format::R32_UINT)));
    let plain = allocate(&gpu, gpu.bindings(&[words.storage()]).set_layout, 0);
    gpu.write_binding(plain, 0, &words.storage());
    let copy = vk::CopyDescriptorSet::default().src_set(plain).dst_set(set);
    unsafe { gpu.update_descriptor_sets(&[], &[copy.dst_array_element(1).descriptor_count(1)]) };
    let source = "layout(binding = 0, r32ui) uniform uimageBuffer texels[2];
         layout(binding = 0) buffer Words { uint x; } words[2];
         void main() { words[1].x = imageLoad(texels[0], 0).x + 1; }";
    run_once(&gpu, &pipeline(&gpu, &layouts, set, source));
    assert_eq!(words.read::<u32>(), [42]);
}

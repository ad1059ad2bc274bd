//! Descriptor sets, described by what they hold.

use ash::vk;

use crate::Gpu;

/// The descriptors of one binding.
#[derive(Clone, Default)]
pub struct Binding {
    kind: vk::DescriptorType,
    buffers: Vec<vk::DescriptorBufferInfo>,
    images: Vec<vk::DescriptorImageInfo>,
    texel_buffers: Vec<vk::BufferView>,
    structures: Vec<vk::AccelerationStructureKHR>,
    immutable_samplers: Vec<vk::Sampler>,
}

impl Binding {
    pub fn buffer(kind: vk::DescriptorType, buffer: vk::Buffer, offset: u64, range: u64) -> Self {
        Self { kind, buffers: vec![vk::DescriptorBufferInfo { buffer, offset, range }], ..Self::default() }
    }

    pub fn image(kind: vk::DescriptorType, image_view: vk::ImageView, sampler: vk::Sampler) -> Self {
        let image = vk::DescriptorImageInfo { sampler, image_view, image_layout: vk::ImageLayout::GENERAL };
        Self { kind, images: vec![image], ..Self::default() }
    }

    pub fn sampler(sampler: vk::Sampler) -> Self {
        Self::image(vk::DescriptorType::SAMPLER, vk::ImageView::null(), sampler)
    }

    pub fn texel_buffer(kind: vk::DescriptorType, view: vk::BufferView) -> Self {
        Self { kind, texel_buffers: vec![view], ..Self::default() }
    }

    pub fn structure(structure: vk::AccelerationStructureKHR) -> Self {
        Self { kind: vk::DescriptorType::ACCELERATION_STRUCTURE_KHR, structures: vec![structure], ..Self::default() }
    }

    /// Makes the samplers part of the set's layout.
    pub fn immutable(self) -> Self {
        Self { immutable_samplers: self.images.iter().map(|image| image.sampler).collect(), ..self }
    }

    /// Joins descriptors of one type into an array.
    pub fn array(elements: impl IntoIterator<Item = Self>) -> Self {
        let joined = elements.into_iter().reduce(|mut array, element| {
            assert_eq!(array.kind, element.kind);
            array.buffers.extend(element.buffers);
            array.images.extend(element.images);
            array.texel_buffers.extend(element.texel_buffers);
            array.structures.extend(element.structures);
            array
        });
        joined.expect("an array needs an element")
    }

    fn count(&self) -> u32 {
        (self.buffers.len() + self.images.len() + self.texel_buffers.len() + self.structures.len()) as u32
    }
}

/// A filled descriptor set, and a pipeline layout of that set and 128 bytes of push constants, all for every stage.
#[derive(Clone, Copy)]
pub struct Bindings {
    pub set_layout: vk::DescriptorSetLayout,
    pub set: vk::DescriptorSet,
    pub layout: vk::PipelineLayout,
}

impl Gpu {
    /// Set 0, in which binding `i` holds `bindings[i]`.
    pub fn bindings(&self, bindings: &[Binding]) -> Bindings {
        let stage_flags = vk::ShaderStageFlags::ALL;
        let (entries, sizes): (Vec<_>, Vec<_>) = (0..)
            .zip(bindings)
            .map(|(index, binding)| {
                let mut entry = vk::DescriptorSetLayoutBinding::default()
                    .binding(index)
                    .descriptor_type(binding.kind)
                    .descriptor_count(binding.count())
                    .stage_flags(match binding.kind {
                        vk::DescriptorType::INPUT_ATTACHMENT => vk::ShaderStageFlags::FRAGMENT,
                        _ => stage_flags,
                    });
                if !binding.immutable_samplers.is_empty() {
                    entry = entry.immutable_samplers(&binding.immutable_samplers);
                }
                (entry, vk::DescriptorPoolSize { ty: binding.kind, descriptor_count: binding.count() })
            })
            .unzip();
        let push_constants = [vk::PushConstantRange { stage_flags, offset: 0, size: 128 }];
        // SAFETY: the structures outlive the calls, and the pool has room for exactly this set.
        let created = unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&entries);
            let set_layouts = [self.keep(self.create_descriptor_set_layout(&info, None))];
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            let pool = self.keep(self.create_descriptor_pool(&info, None));
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&set_layouts);
            let set = self.allocate_descriptor_sets(&info).unwrap()[0];
            let info =
                vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts).push_constant_ranges(&push_constants);
            Bindings { set_layout: set_layouts[0], set, layout: self.keep(self.create_pipeline_layout(&info, None)) }
        };
        for (index, binding) in (0..).zip(bindings) {
            self.write_binding(created.set, index, binding);
        }
        created
    }

    pub fn write_binding(&self, set: vk::DescriptorSet, index: u32, binding: &Binding) {
        let mut structures =
            vk::WriteDescriptorSetAccelerationStructureKHR::default().acceleration_structures(&binding.structures);
        let mut write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(index)
            .descriptor_type(binding.kind)
            .buffer_info(&binding.buffers)
            .image_info(&binding.images)
            .texel_buffer_view(&binding.texel_buffers)
            .descriptor_count(binding.count());
        if !binding.structures.is_empty() {
            write = write.push_next(&mut structures);
        }
        // SAFETY: the array that the type selects holds `count` elements.
        unsafe { self.update_descriptor_sets(&[write], &[]) }
    }
}

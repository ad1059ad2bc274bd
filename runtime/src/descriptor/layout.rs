//! Where each descriptor lies in its set.

use ash::vk::DescriptorType;
use scoria_compiler::abi::{BindingLayout, Bindings, DescriptorKind};
use scoria_compiler::descriptor::SamplerDescriptor;
use std::sync::Arc;

/// Of each binding within its set.
pub const ALIGNMENT: u32 = 16;

#[derive(Clone, Debug)]
pub struct BindingInfo {
    pub number: u32,
    pub descriptor_type: DescriptorType,
    /// In bytes, for an inline uniform block.
    pub count: u32,
    /// Each set chooses its own count, up to `count`.
    pub variable: bool,
    /// A descriptor that no invocation uses may be stale.
    pub is_partly_bound: bool,
    /// For a mutable binding of a descriptor buffer, the size of the largest type that it may hold.
    pub overlaid_bytes: Option<u32>,
    /// Empty, or one for each element.
    pub immutable_samplers: Vec<SamplerDescriptor>,
}

#[derive(Debug)]
pub(super) struct Binding {
    pub info: BindingInfo,
    /// Dynamic buffers are numbered from the start of the set.
    pub kind: DescriptorKind,
    pub offset: u32,
}

impl Binding {
    pub fn stride(&self) -> u32 {
        self.kind.element_bytes()
    }

    fn layout(&self) -> BindingLayout {
        let BindingInfo { count, is_partly_bound, .. } = self.info;
        let layout =
            BindingLayout { kind: self.kind, offset: self.offset, stride: self.stride(), count, is_partly_bound };
        match self.kind {
            DescriptorKind::InlineBlock => BindingLayout { stride: self.info.count, count: 1, ..layout },
            _ => layout,
        }
    }
}

#[derive(Debug, Default)]
pub struct SetLayout {
    /// In ascending order, without the empty ones.
    bindings: Vec<Binding>,
    dynamic_buffers: u32,
}

impl SetLayout {
    /// Gives `None` for a type that we lack, or if a set would not fit in 2 GiB.
    pub fn new(mut infos: Vec<BindingInfo>) -> Option<SetLayout> {
        infos.retain(|info| info.count > 0);
        infos.sort_by_key(|info| info.number);
        let mut layout = SetLayout::default();
        let mut offset = 0;
        for info in infos {
            let kind = match info.descriptor_type {
                DescriptorType::UNIFORM_BUFFER
                | DescriptorType::STORAGE_BUFFER
                | DescriptorType::ACCELERATION_STRUCTURE_KHR => DescriptorKind::Buffer,
                DescriptorType::UNIFORM_BUFFER_DYNAMIC | DescriptorType::STORAGE_BUFFER_DYNAMIC => {
                    let first = layout.dynamic_buffers;
                    layout.dynamic_buffers = first.checked_add(info.count)?;
                    DescriptorKind::DynamicBuffer(first)
                }
                DescriptorType::INLINE_UNIFORM_BLOCK => DescriptorKind::InlineBlock,
                DescriptorType::MUTABLE_EXT => {
                    info.overlaid_bytes.map_or(DescriptorKind::Mutable, DescriptorKind::Overlaid)
                }
                DescriptorType::SAMPLER => DescriptorKind::Sampler,
                DescriptorType::COMBINED_IMAGE_SAMPLER => DescriptorKind::ImageAndSampler,
                DescriptorType::SAMPLED_IMAGE
                | DescriptorType::STORAGE_IMAGE
                | DescriptorType::INPUT_ATTACHMENT
                | DescriptorType::UNIFORM_TEXEL_BUFFER
                | DescriptorType::STORAGE_TEXEL_BUFFER => DescriptorKind::Image,
                _ => return None,
            };
            let binding = Binding { info, kind, offset };
            let end = u64::from(offset) + u64::from(binding.stride()) * u64::from(binding.info.count);
            offset = i32::try_from(end.next_multiple_of(ALIGNMENT.into())).ok()? as u32;
            layout.bindings.push(binding);
        }
        Some(layout)
    }

    pub(super) fn bindings(&self) -> &[Binding] {
        &self.bindings
    }

    /// Each binding and its count, in a set whose variable binding has `variable_count` elements.
    pub(super) fn counts(&self, variable_count: u32) -> impl Iterator<Item = (&Binding, u32)> {
        let count = move |info: &BindingInfo| if info.variable { variable_count.min(info.count) } else { info.count };
        self.bindings.iter().map(move |binding| (binding, count(&binding.info)))
    }

    /// Where a binding starts in its set. One without elements has no place.
    pub fn offset_of(&self, number: u32) -> Option<u32> {
        self.bindings.iter().find(|binding| binding.info.number == number).map(|binding| binding.offset)
    }

    /// The size of a set whose variable binding has at most `variable_count` elements.
    pub fn bytes(&self, variable_count: u32) -> u32 {
        self.counts(variable_count).last().map_or(0, |(binding, count)| binding.offset + binding.stride() * count)
    }
}

#[derive(Debug, Default)]
pub struct PipelineLayout {
    sets: Vec<Arc<SetLayout>>,
    bindings: Bindings,
}

impl PipelineLayout {
    pub fn new(sets: impl IntoIterator<Item = Arc<SetLayout>>) -> PipelineLayout {
        let mut layout = PipelineLayout::default();
        for (index, set) in (0..).zip(sets) {
            let entry = |binding: &Binding| ((index, binding.info.number), binding.layout());
            layout.bindings.extend(set.bindings.iter().map(entry));
            layout.sets.push(set);
        }
        layout
    }

    pub fn set(&self, index: usize) -> &Arc<SetLayout> {
        &self.sets[index]
    }

    pub fn bindings(&self) -> &Bindings {
        &self.bindings
    }

    pub fn dynamic_buffers(&self) -> usize {
        self.sets.iter().map(|set| set.dynamic_buffers as usize).sum()
    }

    pub(crate) fn dynamic_buffers_of(&self, index: usize) -> usize {
        self.sets.get(index).map_or(0, |set| set.dynamic_buffers as usize)
    }
}

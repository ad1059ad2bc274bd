//! The memory of one descriptor set, and updates to it.

use super::layout::{ALIGNMENT, Binding, SetLayout};
use crate::span::{AddressRange, Span};
use scoria_compiler::abi::{BoundSet, BufferDescriptor, Part};
use scoria_compiler::descriptor::{ImageDescriptor, SamplerDescriptor};
use std::alloc::{self, Layout};
use std::sync::Arc;

/// Bytes after the last descriptor, so that even an empty set has an allocation that can be read.
const PADDING: u64 = 64;

/// What one element of a binding is set to.
pub enum Descriptor {
    Buffer(Span),
    /// A part that is absent stays as it was.
    Image(Option<ImageDescriptor>, Option<SamplerDescriptor>),
    /// Of an inline uniform block.
    Byte(u8),
}

pub fn buffer_descriptor(span: Span) -> BufferDescriptor {
    let AddressRange { address, bytes } = *span;
    let bytes = u32::try_from(bytes).unwrap_or_else(|_| {
        log::warn!("shaders reach only the first 4 GiB of a buffer binding of {bytes} bytes");
        u32::MAX
    });
    BufferDescriptor { address, bytes, padding: 0 }
}

/// Where an update starts. It runs on into the following bindings.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub binding: u32,
    pub element: u32,
}

/// Shaders read a set where it lies, so they see updates that are made after it is bound.
pub struct Set {
    layout: Arc<SetLayout>,
    variable_count: u32,
    memory: Span,
}

struct Element<'a> {
    binding: &'a Binding,
    /// Empty past the end of the set.
    memory: Span,
}

impl Element<'_> {
    /// Empty if the element has no such part.
    fn part(&self, part: Part) -> Span {
        self.binding
            .kind
            .offset_of(part)
            .map_or(Span::default(), |offset| self.memory.slice(offset.into(), part.bytes().into()))
    }

    fn takes_sampler(&self) -> bool {
        self.binding.info.immutable_samplers.is_empty()
    }
}

impl Set {
    /// A set of null descriptors, or `None` if there is no memory for it.
    pub fn new(layout: Arc<SetLayout>, variable_count: u32) -> Option<Set> {
        let bytes = layout.bytes(variable_count).into();
        // SAFETY: the padding makes the size more than zero.
        let start = std::ptr::NonNull::new(unsafe { alloc::alloc_zeroed(Set::allocation(bytes)) })?;
        // SAFETY: the set owns the allocation, and Vulkan forbids using a set that is freed or is being updated.
        let memory = unsafe { Span::new(start.as_ptr() as u64, bytes) };
        let set = Set { layout, variable_count, memory };
        set.write_immutable_samplers();
        Some(set)
    }

    fn allocation(bytes: u64) -> Layout {
        Layout::from_size_align((bytes + PADDING) as usize, ALIGNMENT as usize).expect("a set is below 2 GiB")
    }

    fn write_immutable_samplers(&self) {
        for binding in self.layout.bindings() {
            for (element, &sampler) in (0..).zip(&binding.info.immutable_samplers) {
                self.element(binding, element).part(Part::Sampler).write(0, sampler);
            }
        }
    }

    /// Each byte of an inline uniform block counts as one.
    pub fn descriptor_count(&self) -> u64 {
        self.layout.counts(self.variable_count).map(|(_, count)| u64::from(count)).sum()
    }

    pub(crate) fn bound(&self) -> BoundSet {
        BoundSet { address: self.memory.address, bytes: self.memory.bytes as u32, first_dynamic: 0 }
    }

    fn element<'a>(&self, binding: &'a Binding, index: u32) -> Element<'a> {
        let stride = binding.stride();
        Element { binding, memory: self.memory.slice((binding.offset + index * stride).into(), stride.into()) }
    }

    fn elements(&self, start: Position) -> impl Iterator<Item = Element<'_>> {
        let bindings = self.layout.bindings();
        let first = bindings.partition_point(|binding| binding.info.number < start.binding);
        let mut to_skip = start.element;
        bindings[first..].iter().flat_map(move |binding| {
            let skipped = to_skip.min(binding.info.count);
            to_skip -= skipped;
            (skipped..binding.info.count).map(move |index| self.element(binding, index))
        })
    }

    /// Sets `count` elements. `descriptor` is given the index in the update, and whether the element takes a sampler
    /// from it, since the program may pass anything in place of an immutable one.
    ///
    /// # Safety
    /// Each image descriptor is that of a view, or all zeroes, since shaders follow the addresses in it.
    pub unsafe fn write(&self, start: Position, count: u32, mut descriptor: impl FnMut(usize, bool) -> Descriptor) {
        for (index, element) in self.elements(start).take(count as usize).enumerate() {
            match descriptor(index, element.takes_sampler()) {
                Descriptor::Buffer(span) => element.part(Part::Buffer).write(0, buffer_descriptor(span)),
                Descriptor::Image(image, sampler) => {
                    image.into_iter().for_each(|image| element.part(Part::Image).write(0, image));
                    sampler.into_iter().for_each(|sampler| element.part(Part::Sampler).write(0, sampler));
                }
                Descriptor::Byte(byte) => element.part(Part::Byte).write(0, byte),
            }
        }
    }

    /// Copies part by part, since a mutable descriptor may be copied to or from one of a fixed type.
    pub fn copy(&self, start: Position, count: u32, source: &Set, source_start: Position) {
        for (to, from) in self.elements(start).zip(source.elements(source_start)).take(count as usize) {
            let parts = to.binding.kind.parts().iter().filter(|&&part| part != Part::Sampler || to.takes_sampler());
            parts.for_each(|&part| to.part(part).copy_from(from.part(part)));
        }
    }

    /// Takes the descriptors of another set, if its layout is defined like ours. Otherwise they would mean nothing.
    pub(crate) fn inherit(&self, other: &Set) {
        let shape = |binding: &Binding| (binding.info.number, binding.kind, binding.info.count);
        if self.layout.bindings().iter().map(shape).eq(other.layout.bindings().iter().map(shape)) {
            self.memory.copy_from(other.memory);
            self.write_immutable_samplers();
        }
    }
}

impl Drop for Set {
    fn drop(&mut self) {
        // SAFETY: this is what `new` allocated.
        unsafe { alloc::dealloc(self.memory.as_ptr(), Set::allocation(self.memory.bytes)) }
    }
}

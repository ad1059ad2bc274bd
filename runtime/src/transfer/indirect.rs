//! Copies whose addresses and regions are read from device memory when they run.

use super::{Transfer, copy_bytes};
use crate::image::Image;
use crate::span::Span;
use crate::workers::Workers;
use ash::vk;

pub struct IndirectCopies {
    records: Span,
    stride: u64,
    count: u32,
    /// Without one, the records name their targets by address.
    image: Option<Image>,
}

impl IndirectCopies {
    /// # Safety
    /// Whenever the copies run, the addresses in their records meet the contract of [`Span::new`].
    pub unsafe fn new(records: Span, stride: u64, count: u32, image: Option<Image>) -> IndirectCopies {
        IndirectCopies { records, stride, count, image }
    }

    pub(super) fn execute(&self, workers: &Workers) {
        // SAFETY: the promise that `new` was given.
        let memory = |address, bytes| unsafe { Span::new(address, bytes) };
        for index in 0..self.count {
            let record = self.records.slice(self.stride.saturating_mul(index.into()), vk::WHOLE_SIZE);
            match &self.image {
                None => {
                    let Some([from, to, bytes]) = record.read::<[u64; 3]>(0) else { break };
                    copy_bytes(workers, memory(from, bytes), memory(to, bytes));
                }
                Some(image) => {
                    let Some((from, words)) = record.read::<u64>(0).zip(record.read(8)) else { break };
                    // Vulkan does not say where the source ends.
                    let copies =
                        Transfer::buffer_to_image(memory(from, isize::MAX as u64), image, &region(image, words));
                    copies.iter().for_each(|copy| copy.execute(workers));
                }
            }
        }
    }
}

/// From the words of a `VkCopyMemoryToImageIndirectCommandKHR` after its address.
fn region(image: &Image, words: [u32; 12]) -> vk::BufferImageCopy2<'static> {
    let [row_length, image_height, aspect, mip_level, base_array_layer, layer_count, x, y, z, width, height, depth] =
        words;
    // Unlike a direct copy, this one gives the slices of a 3D image as layers.
    let (z, depth) = if image.info.is_3d() { (base_array_layer, layer_count) } else { (z, depth) };
    let aspect_mask = vk::ImageAspectFlags::from_raw(aspect);
    vk::BufferImageCopy2::default()
        .buffer_row_length(row_length)
        .buffer_image_height(image_height)
        .image_subresource(vk::ImageSubresourceLayers { aspect_mask, mip_level, base_array_layer, layer_count })
        .image_offset(vk::Offset3D { x: x as i32, y: y as i32, z: z as i32 })
        .image_extent(vk::Extent3D { width, height, depth })
}

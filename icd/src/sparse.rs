//! Sparse buffers and images, whose memory a queue binds block by block.

use crate::ffi::{Group, Handle, VkResult, entry_points, find, slice};
use crate::physical::SPARSE_MEMORY_TYPE;
use crate::queue::{submit, with_values};
use crate::sharing::Importable;
use ash::vk;
use scoria_compiler::abi::sparse::BLOCK_BYTES;
use scoria_format::Format;
use scoria_runtime::image::{Image, tile_extent};
use scoria_runtime::queue::{Queue, Submission};

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkQueueBindSparse(queue, count, infos, fence) => bind(queue.get(), slice(infos, count), fence);
    }
};

/// Other drivers bind before they return if nothing need be waited for, and programs go on to copy from the host.
unsafe fn bind(queue: &Queue, infos: &[vk::BindSparseInfo], fence: vk::Fence) -> VkResult<()> {
    let mut batches: Vec<_> = infos.iter().map(|info| batch(queue, info)).collect();
    let ready = batches.iter_mut().take_while(|batch| batch.waits.is_empty() && queue.is_idle());
    ready.filter_map(|batch| batch.callback.take()).for_each(|bind_all| bind_all());
    submit(queue, batches, fence)
}

pub fn requirements(bytes: u64) -> vk::MemoryRequirements {
    let size = bytes.checked_next_multiple_of(BLOCK_BYTES).unwrap_or(u64::MAX);
    vk::MemoryRequirements { size, alignment: BLOCK_BYTES, memory_type_bits: 1 << SPARSE_MEMORY_TYPE }
}

pub fn refusal(error: std::io::Error) -> vk::Result {
    log::error!("cannot reserve the addresses of a sparse resource: {error}");
    vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
}

/// `None` if such an image cannot be partly resident.
pub fn format_properties(format: &Format, ty: vk::ImageType, samples: u32) -> Option<vk::SparseImageFormatProperties> {
    let [width, height, depth] = tile_extent(format, ty, samples)?;
    let properties = vk::SparseImageFormatProperties::default().aspect_mask(vk::ImageAspectFlags::COLOR);
    Some(properties.image_granularity(vk::Extent3D { width, height, depth }))
}

/// Even the smallest level has a tile of its own, so there is no mip tail.
pub fn image_requirements(image: &Image) -> Option<vk::SparseImageMemoryRequirements> {
    let info = Some(image.info()).filter(|info| info.has_residency())?;
    let format_properties = format_properties(info.format, info.ty, info.samples)?;
    Some(vk::SparseImageMemoryRequirements {
        format_properties,
        image_mip_tail_first_lod: info.levels,
        ..Default::default()
    })
}

unsafe fn batch(queue: &Queue, info: &vk::BindSparseInfo) -> Submission {
    let buffers = slice(info.p_buffer_binds, info.buffer_bind_count).iter();
    let images = slice(info.p_image_opaque_binds, info.image_opaque_bind_count).iter();
    let resources = (buffers.map(|it| (&it.buffer.get().sparse, slice(it.p_binds, it.bind_count))))
        .chain(images.map(|it| (&it.image.get().sparse, slice(it.p_binds, it.bind_count))));
    let mut binds = Vec::new();
    for (range, blocks) in resources.filter_map(|(range, blocks)| Some((range.as_ref()?, blocks))) {
        binds.extend(blocks.iter().map(|it| {
            let memory = it.memory.try_get().map(|memory| memory.starting_at(it.memory_offset));
            (range.clone(), it.resource_offset, it.size, memory)
        }));
    }
    for tiles in slice(info.p_image_binds, info.image_bind_count) {
        let image = tiles.image.get();
        let Some(range) = &image.sparse else { continue };
        for bind in slice(tiles.p_binds, tiles.bind_count) {
            let mut memory = bind.memory.try_get().map(|memory| memory.starting_at(bind.memory_offset));
            for (offset, bytes) in image.rows_of_tiles(bind.subresource, bind.offset, bind.extent) {
                binds.push((range.clone(), offset, bytes, memory));
                memory = memory.map(|memory| memory.slice(bytes, vk::WHOLE_SIZE));
            }
        }
    }
    let device = queue.device().clone();
    let bind_all = move || {
        if let Err(error) =
            binds.iter().try_for_each(|(range, offset, bytes, memory)| range.bind(*offset, *bytes, *memory))
        {
            device.lose(&format!("sparse memory cannot be bound: {error}"));
        }
    };

    let timeline = find::<vk::TimelineSemaphoreSubmitInfo>(info.p_next).copied().unwrap_or_default();
    Submission {
        waits: with_values(
            Importable::consume,
            slice(info.p_wait_semaphores, info.wait_semaphore_count),
            slice(timeline.p_wait_semaphore_values, timeline.wait_semaphore_value_count),
        ),
        callback: Some(Box::new(bind_all)),
        signals: with_values(
            Importable::current,
            slice(info.p_signal_semaphores, info.signal_semaphore_count),
            slice(timeline.p_signal_semaphore_values, timeline.signal_semaphore_value_count),
        ),
        ..Submission::default()
    }
}

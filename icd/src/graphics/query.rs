//! Query pools, and the commands that use them.

use super::recording::record;
use crate::buffer::span;
use crate::ffi::{Group, Handle, VkResult, create, entry_points, object};
use ash::vk;
use scoria_runtime::device::Device;
use scoria_runtime::graphics::{GraphicsCommand, QueryCommand};
use scoria_runtime::query::{Destination, Pool, QueryKind};
use scoria_runtime::span::Span;
use scoria_runtime::state::MAX_STREAMS;
use std::ops::Range;
use std::sync::Arc;

object!(vk::QueryPool => Arc<Pool>);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreateQueryPool(_device, info, allocator, out) =>
            new_pool(&*info).and_then(|pool| create(Arc::new(pool), allocator, out));
        PFN_vkDestroyQueryPool(_device, pool, _allocator) => pool.destroy();
        PFN_vkGetQueryPoolResults(device, pool, first, count, bytes, data, stride, flags) => {
            let destination = Destination { span: Span::new(data as u64, bytes as u64), stride, flags };
            results(&device.get().runtime, pool.get(), range(first, count), &destination)
        };
        PFN_vkCmdResetQueryPool(commands, pool, first, count) =>
            record_query(commands, pool, QueryCommand::Reset(range(first, count)));
        PFN_vkCmdBeginQuery(commands, pool, query, _flags) =>
            record_query(commands, pool, QueryCommand::Begin { query, stream: 0 });
        PFN_vkCmdEndQuery(commands, pool, query) => record_query(commands, pool, QueryCommand::End { query });
        PFN_vkCmdWriteTimestamp(commands, _stage, pool, query) =>
            record_query(commands, pool, QueryCommand::Timestamp { query });
        PFN_vkCmdCopyQueryPoolResults(commands, pool, first, count, buffer, offset, stride, flags) => {
            let destination = Destination { span: span(buffer, offset, vk::WHOLE_SIZE), stride, flags };
            record_query(commands, pool, QueryCommand::Copy(range(first, count), destination))
        };
    }
    VK_VERSION_1_2 | VK_EXT_host_query_reset {
        PFN_vkResetQueryPool(_device, pool, first, count) => pool.get().reset(range(first, count));
    }
    VK_VERSION_1_3 | VK_KHR_synchronization2 {
        PFN_vkCmdWriteTimestamp2(commands, _stages, pool, query) =>
            record_query(commands, pool, QueryCommand::Timestamp { query });
    }
    VK_EXT_transform_feedback {
        PFN_vkCmdBeginQueryIndexedEXT(commands, pool, query, _flags, stream) =>
            record_query(commands, pool, QueryCommand::Begin { query, stream: (stream as usize).min(MAX_STREAMS - 1) });
        PFN_vkCmdEndQueryIndexedEXT(commands, pool, query, _stream) =>
            record_query(commands, pool, QueryCommand::End { query });
    }
};

fn new_pool(info: &vk::QueryPoolCreateInfo) -> VkResult<Pool> {
    let kind = match info.query_type {
        vk::QueryType::OCCLUSION => QueryKind::Occlusion,
        vk::QueryType::PIPELINE_STATISTICS => QueryKind::Statistics(info.pipeline_statistics),
        vk::QueryType::TIMESTAMP => QueryKind::Timestamp,
        vk::QueryType::TRANSFORM_FEEDBACK_STREAM_EXT => QueryKind::Capture,
        vk::QueryType::PRIMITIVES_GENERATED_EXT => QueryKind::Generated,
        vk::QueryType::MESH_PRIMITIVES_GENERATED_EXT => QueryKind::MeshPrimitives,
        vk::QueryType::ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR
        | vk::QueryType::ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR
        | vk::QueryType::ACCELERATION_STRUCTURE_SERIALIZATION_BOTTOM_LEVEL_POINTERS_KHR
        | vk::QueryType::ACCELERATION_STRUCTURE_SIZE_KHR => QueryKind::Property,
        other => {
            log::error!("the device has no queries of type {other:?}");
            return Err(vk::Result::ERROR_FEATURE_NOT_PRESENT);
        }
    };
    Pool::new(kind, info.query_count).ok_or(vk::Result::ERROR_OUT_OF_HOST_MEMORY)
}

fn range(first: u32, count: u32) -> Range<u32> {
    first..first.saturating_add(count)
}

fn results(device: &Device, pool: &Pool, queries: Range<u32>, destination: &Destination) -> vk::Result {
    if destination.flags.contains(vk::QueryResultFlags::WAIT) {
        pool.wait(queries.clone(), || device.monitor.is_lost());
    }
    match pool.copy(queries, destination) {
        true => vk::Result::SUCCESS,
        false if device.monitor.is_lost() => vk::Result::ERROR_DEVICE_LOST,
        false => vk::Result::NOT_READY,
    }
}

unsafe fn record_query(commands: vk::CommandBuffer, pool: vk::QueryPool, command: QueryCommand) {
    record(commands, GraphicsCommand::Query(pool.get().clone(), command));
}

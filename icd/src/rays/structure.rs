//! Acceleration structures, their copies and their properties.

use super::deferred::finished;
use crate::buffer::{self, unbounded};
use crate::ffi::{Group, Handle, create, entry_points, object, slice};
use crate::physical::properties::vulkan_1_1;
use ash::vk;
use scoria_runtime::acceleration::{FORMAT, Property, Resolve, StructureCommand, StructureCopy};
use scoria_runtime::command::Command;
use scoria_runtime::span::Span;

/// Its buffer may be bound to memory after it has been created.
pub struct Structure {
    buffer: vk::Buffer,
    offset: u64,
    bytes: u64,
}

object!(vk::AccelerationStructureKHR => Structure);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_KHR_acceleration_structure {
        PFN_vkCreateAccelerationStructureKHR(_device, info, allocator, out) =>
            create(Structure { buffer: (*info).buffer, offset: (*info).offset, bytes: (*info).size }, allocator, out);
        PFN_vkDestroyAccelerationStructureKHR(_device, structure, _allocator) => structure.destroy();
        PFN_vkGetAccelerationStructureDeviceAddressKHR(_device, info) => span((*info).acceleration_structure).address;
        PFN_vkGetDeviceAccelerationStructureCompatibilityKHR(_device, info, out) =>
            out.write(compatibility(&*(*info).p_version_data));

        PFN_vkCmdCopyAccelerationStructureKHR(commands, info) => record(commands, clone(&*info));
        PFN_vkCmdCopyAccelerationStructureToMemoryKHR(commands, info) => record(commands, serialize(&*info));
        PFN_vkCmdCopyMemoryToAccelerationStructureKHR(commands, info) => record(commands, deserialize(&*info, BY_ADDRESS));
        PFN_vkCopyAccelerationStructureKHR(device, operation, info) => run_on_host(device, operation, clone(&*info));
        PFN_vkCopyAccelerationStructureToMemoryKHR(device, operation, info) =>
            run_on_host(device, operation, serialize(&*info));
        PFN_vkCopyMemoryToAccelerationStructureKHR(device, operation, info) =>
            run_on_host(device, operation, deserialize(&*info, BY_HANDLE));

        PFN_vkCmdWriteAccelerationStructuresPropertiesKHR(commands, count, structures, kind, pool, first) => {
            let structures = slice(structures, count).iter().map(|&structure| span(structure)).collect();
            record(commands, StructureCommand::Query { structures, property: property(kind), pool: pool.get().clone(), first })
        };
        PFN_vkWriteAccelerationStructuresPropertiesKHR(_device, count, structures, kind, bytes, data, stride) =>
            for (index, &structure) in slice(structures, count).iter().enumerate() {
                Span::new(data as u64, bytes as u64).write((index * stride) as u64, property(kind).of(span(structure)));
            };
    }
};

/// How instances name their structures in the device's commands, and in the host's.
pub const BY_ADDRESS: Resolve = |address| address;
pub const BY_HANDLE: Resolve = address_of_handle;

unsafe fn address_of_handle(handle: u64) -> u64 {
    span(vk::Handle::from_raw(handle)).address
}

/// Empty for a null handle.
pub unsafe fn span(structure: vk::AccelerationStructureKHR) -> Span {
    structure.try_get().map_or(Span::default(), |it| buffer::span(it.buffer, it.offset, it.bytes))
}

pub unsafe fn record(commands: vk::CommandBuffer, command: StructureCommand) {
    commands.get_mut().push(Command::Structures(command.into()));
}

pub unsafe fn run_on_host(
    device: vk::Device,
    operation: vk::DeferredOperationKHR,
    command: StructureCommand,
) -> vk::Result {
    command.execute(&device.get().runtime.workers);
    finished(operation, vk::Result::SUCCESS)
}

fn compatibility(version: &[u8; 2 * vk::UUID_SIZE]) -> vk::AccelerationStructureCompatibilityKHR {
    match version == [vulkan_1_1().driver_uuid, FORMAT].as_flattened() {
        true => vk::AccelerationStructureCompatibilityKHR::COMPATIBLE,
        false => vk::AccelerationStructureCompatibilityKHR::INCOMPATIBLE,
    }
}

fn property(kind: vk::QueryType) -> Property {
    match kind {
        vk::QueryType::ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR => Property::SerializedSize,
        vk::QueryType::ACCELERATION_STRUCTURE_SERIALIZATION_BOTTOM_LEVEL_POINTERS_KHR => Property::References,
        _ => Property::Size,
    }
}

unsafe fn clone(info: &vk::CopyAccelerationStructureInfoKHR) -> StructureCommand {
    StructureCommand::Copy(StructureCopy::Clone { from: span(info.src), to: span(info.dst) })
}

unsafe fn serialize(info: &vk::CopyAccelerationStructureToMemoryInfoKHR) -> StructureCommand {
    let driver = vulkan_1_1().driver_uuid;
    StructureCommand::Copy(StructureCopy::Serialize {
        from: span(info.src),
        to: unbounded(info.dst.device_address),
        driver,
    })
}

unsafe fn deserialize(info: &vk::CopyMemoryToAccelerationStructureInfoKHR, resolve: Resolve) -> StructureCommand {
    let driver = vulkan_1_1().driver_uuid;
    StructureCommand::Copy(StructureCopy::Deserialize {
        from: unbounded(info.src.device_address),
        to: span(info.dst),
        driver,
        resolve,
    })
}

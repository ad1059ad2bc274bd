//! Builds of acceleration structures. A device address is a host pointer, so the two kinds of build differ only in how
//! their instances name structures.

use super::structure::{BY_ADDRESS, BY_HANDLE, record, run_on_host, span};
use crate::buffer::unbounded;
use crate::ffi::{Group, entry_points, slice};
use ash::vk::{self, AccelerationStructureBuildGeometryInfoKHR as BuildInfo, FormatFeatureFlags2};
use scoria_format::Format;
use scoria_runtime::acceleration::{Build, Geometry, Primitives, Ranges, Resolve, Sizes, StructureCommand, Triangles};
use scoria_runtime::span::Span;

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_KHR_acceleration_structure {
        PFN_vkGetAccelerationStructureBuildSizesKHR(_device, _side, info, counts, out) =>
            write_sizes(&*info, slice(counts, (*info).geometry_count), &mut *out);
        PFN_vkCmdBuildAccelerationStructuresKHR(commands, count, infos, ranges) =>
            record(commands, direct(slice(infos, count), slice(ranges, count), BY_ADDRESS));
        PFN_vkBuildAccelerationStructuresKHR(device, operation, count, infos, ranges) =>
            run_on_host(device, operation, direct(slice(infos, count), slice(ranges, count), BY_HANDLE));
        PFN_vkCmdBuildAccelerationStructuresIndirectKHR(commands, count, infos, addresses, strides, _most) => {
            let ranges = slice(addresses, count).iter().zip(slice(strides, count));
            let ranges = ranges.map(|(&address, &stride)| Ranges::Indirect { records: unbounded(address), stride });
            let builds = slice(infos, count).iter().zip(ranges).map(|(info, ranges)| build(info, ranges, BY_ADDRESS));
            record(commands, StructureCommand::Builds(builds.collect()))
        };
    }
};

unsafe fn write_sizes(info: &BuildInfo, counts: &[u32], out: &mut vk::AccelerationStructureBuildSizesInfoKHR) {
    let sizes = Sizes::of(&geometries(info, BY_ADDRESS), counts.iter().copied().map(u64::from).sum());
    out.acceleration_structure_size = sizes.structure;
    out.build_scratch_size = sizes.scratch;
    // An update needs none, but programs make a buffer of this size, which cannot be empty.
    out.update_scratch_size = 16;
}

unsafe fn direct(
    infos: &[BuildInfo],
    ranges: &[*const vk::AccelerationStructureBuildRangeInfoKHR],
    resolve: Resolve,
) -> StructureCommand {
    let one = |(info, &ranges): (&BuildInfo, _)| {
        build(info, Ranges::Direct(slice(ranges, info.geometry_count).into()), resolve)
    };
    StructureCommand::Builds(infos.iter().zip(ranges).map(one).collect())
}

unsafe fn build(info: &BuildInfo, ranges: Ranges, resolve: Resolve) -> Build {
    let is_update = info.mode == vk::BuildAccelerationStructureModeKHR::UPDATE;
    Build {
        structure: span(info.dst_acceleration_structure),
        source: is_update.then(|| span(info.src_acceleration_structure)),
        geometries: geometries(info, resolve),
        ranges,
        scratch: unbounded(info.scratch_data.device_address),
        allows_update: info.flags.contains(vk::BuildAccelerationStructureFlagsKHR::ALLOW_UPDATE),
    }
}

unsafe fn geometries(info: &BuildInfo, resolve: Resolve) -> Vec<Geometry> {
    let listed = slice(info.p_geometries, info.geometry_count);
    let pointers = slice(info.pp_geometries, if listed.is_empty() { info.geometry_count } else { 0 });
    listed.iter().chain(pointers.iter().map(|&pointer| &*pointer)).map(|info| geometry(info, resolve)).collect()
}

unsafe fn geometry(info: &vk::AccelerationStructureGeometryKHR, resolve: Resolve) -> Geometry {
    let primitives = match info.geometry_type {
        vk::GeometryTypeKHR::TRIANGLES => Primitives::Triangles(triangles(&info.geometry.triangles)),
        vk::GeometryTypeKHR::AABBS => {
            let boxes = &info.geometry.aabbs;
            Primitives::Boxes { data: unbounded(boxes.data.device_address), stride: boxes.stride }
        }
        _ => {
            let instances = &info.geometry.instances;
            let are_pointers = instances.array_of_pointers != 0;
            Primitives::Instances { data: unbounded(instances.data.device_address), are_pointers, resolve }
        }
    };
    Geometry { primitives, is_opaque: info.flags.contains(vk::GeometryFlagsKHR::OPAQUE) }
}

/// Triangles in a format that the device lacks have no vertices, and so are inactive.
unsafe fn triangles(info: &vk::AccelerationStructureGeometryTrianglesDataKHR) -> Triangles {
    let is_supported = |format: &&Format| {
        format.buffer_features().contains(FormatFeatureFlags2::ACCELERATION_STRUCTURE_VERTEX_BUFFER_KHR)
    };
    let format = Format::of(info.vertex_format).filter(is_supported);
    if format.is_none() {
        log::error!("an acceleration structure cannot take vertices of format {:?}", info.vertex_format);
    }
    Triangles {
        vertices: format.map_or(Span::default(), |_| unbounded(info.vertex_data.device_address)),
        stride: info.vertex_stride,
        format: format.or(Format::of(vk::Format::R32G32B32_SFLOAT)).expect("the table has this format"),
        indices: unbounded(info.index_data.device_address),
        index_type: info.index_type,
        transform: unbounded(info.transform_data.device_address),
    }
}

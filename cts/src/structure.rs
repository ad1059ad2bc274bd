//! Acceleration structures, and the geometries that they are built from.

use ash::khr::acceleration_structure;
use ash::vk::{self, BuildAccelerationStructureFlagsKHR as BuildFlags, BuildAccelerationStructureModeKHR as Mode};

use crate::{Binding, Buffer, Commands, Gpu};

pub type Triangle = [[f32; 3]; 3];

/// Primitives in a buffer, which a test may rewrite before an update.
#[derive(Clone, Copy)]
pub struct Geometry {
    pub info: vk::AccelerationStructureGeometryKHR<'static>,
    pub buffer: Buffer,
    pub count: u32,
}

impl Geometry {
    /// Makes shaders judge each hit.
    pub fn transparent(self) -> Self {
        Self { info: self.info.flags(vk::GeometryFlagsKHR::NO_DUPLICATE_ANY_HIT_INVOCATION), ..self }
    }
}

/// An instance.
#[derive(Clone, Copy)]
pub struct Placement {
    pub reference: u64,
    pub rows: [[f32; 4]; 3],
    pub custom_index: u32,
    pub mask: u8,
    pub record_offset: u32,
    pub flags: vk::GeometryInstanceFlagsKHR,
}

#[derive(Clone, Copy)]
pub struct Structure {
    pub handle: vk::AccelerationStructureKHR,
    pub address: u64,
    pub buffer: Buffer,
}

impl Structure {
    pub fn placed(&self, scale: f32, [x, y, z]: [f32; 3]) -> Placement {
        let rows = [[scale, 0.0, 0.0, x], [0.0, scale, 0.0, y], [0.0, 0.0, scale, z]];
        Placement {
            reference: self.address,
            rows,
            custom_index: 0,
            mask: 0xff,
            record_offset: 0,
            flags: Default::default(),
        }
    }

    pub fn binding(&self) -> Binding {
        Binding::structure(self.handle)
    }
}

/// All that the build of one structure needs.
pub struct Build {
    pub structure: Structure,
    geometries: Vec<vk::AccelerationStructureGeometryKHR<'static>>,
    ranges: Vec<vk::AccelerationStructureBuildRangeInfoKHR>,
    flags: BuildFlags,
    scratch: u64,
}

impl Gpu {
    pub fn structures(&self) -> acceleration_structure::Device {
        acceleration_structure::Device::new(&self.instance, self)
    }

    pub fn triangles(&self, triangles: &[Triangle]) -> Geometry {
        let buffer = self.buffer(triangles);
        let data = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
            .vertex_format(vk::Format::R32G32B32_SFLOAT)
            .vertex_data(self.input(&buffer))
            .vertex_stride(12)
            .max_vertex(3 * triangles.len() as u32 - 1)
            .index_type(vk::IndexType::NONE_KHR);
        geometry(
            vk::GeometryTypeKHR::TRIANGLES,
            vk::AccelerationStructureGeometryDataKHR { triangles: data },
            buffer,
            triangles.len(),
        )
    }

    /// Each is its lower corner and its upper corner.
    pub fn boxes(&self, boxes: &[[[f32; 3]; 2]]) -> Geometry {
        let buffer = self.buffer(boxes);
        let aabbs = vk::AccelerationStructureGeometryAabbsDataKHR::default().data(self.input(&buffer)).stride(24);
        geometry(vk::GeometryTypeKHR::AABBS, vk::AccelerationStructureGeometryDataKHR { aabbs }, buffer, boxes.len())
    }

    pub fn instances(&self, placements: &[Placement]) -> Geometry {
        let record = |it: &Placement| {
            let words = [it.custom_index | u32::from(it.mask) << 24, it.record_offset | it.flags.as_raw() << 24];
            [bytemuck::bytes_of(&it.rows), bytemuck::bytes_of(&words), &it.reference.to_le_bytes()].concat()
        };
        let buffer = self.buffer(&Vec::from_iter(placements.iter().flat_map(record)));
        let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default().data(self.input(&buffer));
        geometry(
            vk::GeometryTypeKHR::INSTANCES,
            vk::AccelerationStructureGeometryDataKHR { instances },
            buffer,
            placements.len(),
        )
    }

    fn input(&self, buffer: &Buffer) -> vk::DeviceOrHostAddressConstKHR {
        vk::DeviceOrHostAddressConstKHR { device_address: self.address(buffer) }
    }

    /// Builds a structure and waits.
    pub fn structure(&self, geometries: &[Geometry]) -> Structure {
        let build = self.prepare_build(geometries, BuildFlags::ALLOW_COMPACTION);
        self.run(|commands| commands.build(&build, Mode::BUILD));
        build.structure
    }

    pub fn scene(&self, placements: &[Placement]) -> Structure {
        self.structure(&[self.instances(placements)])
    }

    pub fn prepare_build(&self, geometries: &[Geometry], flags: BuildFlags) -> Build {
        let counts = Vec::from_iter(geometries.iter().map(|geometry| geometry.count));
        let ranges =
            counts.iter().map(|&count| vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(count));
        let geometries = Vec::from_iter(geometries.iter().map(|geometry| geometry.info));
        let info = build_info(&geometries, flags);
        let mut sizes = Default::default();
        let side = vk::AccelerationStructureBuildTypeKHR::HOST_OR_DEVICE;
        // SAFETY: there is a count for each geometry.
        unsafe { self.structures().get_acceleration_structure_build_sizes(side, &info, &counts, &mut sizes) };
        let scratch = self.uninitialised_buffer(sizes.build_scratch_size.max(sizes.update_scratch_size) as usize);
        let structure = self.empty_structure(info.ty, sizes.acceleration_structure_size);
        Build { structure, geometries, ranges: ranges.collect(), flags, scratch: self.address(&scratch) }
    }

    pub fn empty_structure(&self, level: vk::AccelerationStructureTypeKHR, bytes: u64) -> Structure {
        let usage =
            vk::BufferUsageFlags::ACCELERATION_STRUCTURE_STORAGE_KHR | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        let buffer = self.buffer_for(usage, bytes as usize);
        let info = vk::AccelerationStructureCreateInfoKHR::default().buffer(buffer.handle).size(bytes).ty(level);
        // SAFETY: the structures outlive the calls, and the buffer is bound.
        unsafe {
            let handle = self.keep(self.structures().create_acceleration_structure(&info, None));
            let info = vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(handle);
            Structure { handle, address: self.structures().get_acceleration_structure_device_address(&info), buffer }
        }
    }
}

fn geometry(
    kind: vk::GeometryTypeKHR,
    data: vk::AccelerationStructureGeometryDataKHR<'static>,
    buffer: Buffer,
    count: usize,
) -> Geometry {
    let info = vk::AccelerationStructureGeometryKHR::default().geometry_type(kind).geometry(data);
    Geometry { info: info.flags(vk::GeometryFlagsKHR::OPAQUE), buffer, count: count as u32 }
}

fn build_info<'a>(
    geometries: &'a [vk::AccelerationStructureGeometryKHR],
    flags: BuildFlags,
) -> vk::AccelerationStructureBuildGeometryInfoKHR<'a> {
    let level = match geometries[0].geometry_type {
        vk::GeometryTypeKHR::INSTANCES => vk::AccelerationStructureTypeKHR::TOP_LEVEL,
        _ => vk::AccelerationStructureTypeKHR::BOTTOM_LEVEL,
    };
    vk::AccelerationStructureBuildGeometryInfoKHR::default().ty(level).flags(flags).geometries(geometries)
}

impl Build {
    /// An update is done in place.
    pub fn info(&self, mode: Mode) -> vk::AccelerationStructureBuildGeometryInfoKHR<'_> {
        build_info(&self.geometries, self.flags)
            .mode(mode)
            .src_acceleration_structure(self.structure.handle)
            .dst_acceleration_structure(self.structure.handle)
            .scratch_data(vk::DeviceOrHostAddressKHR { device_address: self.scratch })
    }

    pub fn ranges(&self) -> &[vk::AccelerationStructureBuildRangeInfoKHR] {
        &self.ranges
    }
}

impl Commands<'_> {
    pub fn build(&self, build: &Build, mode: Mode) {
        // SAFETY: the command buffer is being recorded, and there is a range for each geometry.
        unsafe {
            self.gpu.structures().cmd_build_acceleration_structures(self.handle, &[build.info(mode)], &[build.ranges()])
        }
    }
}

/// A closed surface of `2 * cells * cells` triangles, at a distance from the origin that may vary with the direction.
/// Triangles that share a vertex have the same bits for it.
pub fn ball(cells: u32, radius: impl Fn([f32; 3]) -> f32) -> Vec<Triangle> {
    let vertex = |column: u32, row: u32| {
        let around = std::f32::consts::TAU * (column % cells) as f32 / cells as f32;
        let (ring, height) = (std::f32::consts::PI * row as f32 / cells as f32).sin_cos();
        let ring = if row == cells { 0.0 } else { ring };
        let direction = [ring * around.cos() + 0.0, height, ring * around.sin() + 0.0];
        direction.map(|coordinate| coordinate * radius(direction))
    };
    let quad = |cell: u32| {
        let [a, b, c, d] = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(x, y)| vertex(cell % cells + x, cell / cells + y));
        [[a, b, c], [c, b, d]]
    };
    (0..cells * cells).flat_map(quad).collect()
}

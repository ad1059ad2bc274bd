//! Reads the primitives that a program gives to a build.

use super::bounds::Bounds;
use crate::bvh::{Content, Tree};
use crate::span::Span;
use ash::vk::{self, AccelerationStructureBuildRangeInfoKHR as Range, WHOLE_SIZE};
use bytemuck::Zeroable;
use scoria_compiler::abi::rays::Instance;
use scoria_format::Format;

/// Gives the address of the structure that an instance refers to.
pub type Resolve = unsafe fn(u64) -> u64;

type Matrix = [[f32; 4]; 3];

#[derive(Clone, Copy)]
pub struct Geometry {
    pub primitives: Primitives,
    pub is_opaque: bool,
}

#[derive(Clone, Copy)]
pub enum Primitives {
    Triangles(Triangles),
    Boxes { data: Span, stride: u64 },
    Instances { data: Span, are_pointers: bool, resolve: Resolve },
}

#[derive(Clone, Copy)]
pub struct Triangles {
    pub vertices: Span,
    pub stride: u64,
    pub format: &'static Format,
    pub indices: Span,
    pub index_type: vk::IndexType,
    /// Empty if there is none.
    pub transform: Span,
}

/// The part of a geometry that one build reads.
pub(super) struct Input {
    pub geometry: Geometry,
    pub range: Range,
}

impl Geometry {
    pub(super) fn content(&self) -> Content {
        match self.primitives {
            Primitives::Triangles(_) => Content::TRIANGLES,
            Primitives::Boxes { .. } => Content::BOXES,
            Primitives::Instances { .. } => Content::INSTANCES,
        }
    }
}

fn transform(rows: &Matrix, [x, y, z]: [f32; 3]) -> [f32; 3] {
    rows.map(|row| row[0] * x + row[1] * y + row[2] * z + row[3])
}

impl Input {
    /// Not a number if the triangle cannot be read.
    #[inline]
    pub fn triangle(&self, index: u32) -> [[f32; 3]; 3] {
        self.read_triangle(index.into()).unwrap_or([[f32::NAN; 3]; 3])
    }

    #[inline]
    fn read_triangle(&self, index: u64) -> Option<[[f32; 3]; 3]> {
        let Primitives::Triangles(triangles) = &self.geometry.primitives else { return None };
        let start = u64::from(self.range.primitive_offset);
        let (numbers, start) = match triangles.index_type {
            vk::IndexType::UINT32 => (triangles.indices.read::<[u32; 3]>(start + 12 * index)?.map(u64::from), 0),
            vk::IndexType::UINT16 => (triangles.indices.read::<[u16; 3]>(start + 6 * index)?.map(u64::from), 0),
            _ => ([0, 1, 2].map(|corner| 3 * index + corner), start),
        };
        let vertex = |number: u64| {
            let offset =
                (number + u64::from(self.range.first_vertex)).checked_mul(triangles.stride)?.checked_add(start)?;
            if triangles.format.vk == vk::Format::R32G32B32_SFLOAT {
                return triangles.vertices.read(offset);
            }
            let mut texel = [0; 16];
            for (byte, at) in texel[..triangles.format.bytes as usize].iter_mut().zip(offset..) {
                *byte = triangles.vertices.read(at)?;
            }
            triangles.format.unpack(&texel).first_chunk().copied()
        };
        let vertices = [vertex(numbers[0])?, vertex(numbers[1])?, vertex(numbers[2])?];
        let matrix = triangles.transform.read::<Matrix>(self.range.transform_offset.into());
        Some(matrix.map_or(vertices, |matrix| vertices.map(|vertex| transform(&matrix, vertex))))
    }

    /// Empty if the box is inactive or inside out. An infinite one is cut to what floats can trace.
    pub fn aabb(&self, index: u32) -> Bounds {
        const LARGEST: f32 = f32::MAX / 4.0;
        let Primitives::Boxes { data, stride } = self.geometry.primitives else { return Bounds::EMPTY };
        let offset = u64::from(index).saturating_mul(stride).saturating_add(self.range.primitive_offset.into());
        let corners =
            data.read::<[[f32; 3]; 2]>(offset).filter(|[lower, upper]| (0..3).all(|axis| lower[axis] <= upper[axis]));
        corners.map_or(Bounds::EMPTY, |corners| {
            Bounds::around(&corners.map(|corner| corner.map(|it| it.clamp(-LARGEST, LARGEST))))
        })
    }

    /// # Safety
    /// The instance, and any pointer to it, refers to something that is alive.
    pub unsafe fn instance(&self, id: u32) -> Instance {
        const BYTES: u64 = size_of::<vk::AccelerationStructureInstanceKHR>() as u64;
        let nothing = Instance { id, ..Instance::zeroed() };
        let Primitives::Instances { data, are_pointers, resolve } = self.geometry.primitives else { return nothing };
        let data = data.slice(self.range.primitive_offset.into(), WHOLE_SIZE);
        let record = match data.read::<u64>(8 * u64::from(id)) {
            _ if !are_pointers => data.slice(BYTES * u64::from(id), BYTES),
            None | Some(0) => return nothing,
            // SAFETY: the caller's promise.
            Some(address) => unsafe { Span::new(address, BYTES) },
        };
        let (Some(object_to_world), Some([index_and_mask, offset_and_flags]), Some(reference)) =
            (record.read::<Matrix>(0), record.read::<[u32; 2]>(48), record.read::<u64>(56))
        else {
            return nothing;
        };
        Instance {
            world_to_object: inverse(&object_to_world),
            // SAFETY: the caller's promise.
            structure: unsafe { resolve(reference) },
            mask: (index_and_mask >> 24) as u16,
            flags: (offset_and_flags >> 24) as u16,
            record_offset: offset_and_flags & 0xff_ffff,
            object_to_world,
            reference,
            id,
            custom_index: index_and_mask & 0xff_ffff,
        }
    }

    /// # Safety
    /// As for [`Input::instance`].
    #[inline]
    pub unsafe fn bounds(&self, index: u32) -> Bounds {
        match self.geometry.primitives {
            Primitives::Triangles(_) => Bounds::around(&self.triangle(index)),
            Primitives::Boxes { .. } => self.aabb(index),
            // SAFETY: the caller's promise.
            Primitives::Instances { .. } => unsafe { instance_bounds(&self.instance(index)) },
        }
    }
}

/// # Safety
/// As for [`Tree::at`], of the instance's structure.
pub(super) unsafe fn instance_bounds(instance: &Instance) -> Bounds {
    // SAFETY: the caller's promise.
    let Some(Tree { header, .. }) = (unsafe { Tree::at(instance.structure) }) else { return Bounds::EMPTY };
    let corner = |number: usize| std::array::from_fn(|axis| header.bounds[number >> axis & 1][axis]);
    Bounds::around(&std::array::from_fn::<_, 8, _>(|number| transform(&instance.object_to_world, corner(number))))
}

/// Not finite if there is none, and then no ray enters the instance.
fn inverse(matrix: &Matrix) -> Matrix {
    let at = |row: usize, column: usize| f64::from(matrix[row % 3][column % 3]);
    let cofactor = |row: usize, column: usize| {
        at(row + 1, column + 1) * at(row + 2, column + 2) - at(row + 1, column + 2) * at(row + 2, column + 1)
    };
    let determinant: f64 = (0..3).map(|column| at(0, column) * cofactor(0, column)).sum();
    std::array::from_fn(|row| {
        let linear @ [x, y, z] = [0, 1, 2].map(|column| cofactor(column, row) / determinant);
        let shift: f64 = (0..3).map(|column| linear[column] * f64::from(matrix[column][3])).sum();
        [x, y, z, 0.0 - shift].map(|element| element as f32)
    })
}

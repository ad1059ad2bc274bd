//! Reads an image descriptor.

use crate::texel;
use scoria_abi::descriptor::{ImageDescriptor, ImageKey, MAX_LEVELS, Swizzle};
use scoria_abi::sparse::{BLOCK_SHIFT, tile_shifts};
use scoria_abi::ycbcr::ChromaPlane;
use scoria_format::Format;
use scoria_ir::image_op::{Dim, ImageOp};
use scoria_ir::{Builder, Memory, Pointer, Type, Value, Values, Window, field};

/// A view that is not null, as one operation sees it.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub b: &'a Builder,
    pub op: ImageOp,
    pub format: &'static Format,
    /// That of the format, unless the operation [tests residency](super::residency).
    pub texel_bytes: u32,
    pub key: ImageKey,
    pub descriptor: Value,
    /// The address of the [`ChromaPlane`] whose texels are read in place of the descriptor's own.
    pub chroma: Option<Value>,
    /// The lanes of a quad may have different descriptors.
    pub per_lane: bool,
    /// Who may change the texels that are sampled or fetched.
    pub texels: Memory,
    pub window: Option<Window>,
}

/// The layout of the level that each lane uses.
#[derive(Clone, Copy)]
pub struct Level {
    /// The width, the height, and the depth or the number of layers.
    pub extent: [Value; 3],
    pub index: Value,
    /// See [`View::pending`].
    pub pending: Value,
    pub offset: Value,
    pub row_pitch: Value,
    /// The row pitch, if it is known to be a scalar.
    pub scalar_row_pitch: Option<Value>,
    /// All lanes are known to use this level.
    pub is_uniform: bool,
}

/// How far the lanes agree on a level.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    AllLanes,
    EachQuad,
    None,
}

/// Loads a member that a chroma plane has as well as an image's descriptor.
macro_rules! of_plane {
    ($view:ident, $member:ident $([$index:expr])?) => {
        match $view.chroma {
            Some(plane) => field!($view.b, plane, ChromaPlane.$member $([$index])?),
            None => field!($view.b, $view.descriptor, ImageDescriptor.$member $([$index])?),
        }
    };
}

impl View<'_> {
    pub fn address(&self) -> Value {
        of_plane!(self, address)
    }

    pub fn written_flag(&self) -> Pointer {
        self.b.trusted(field!(self.b, self.descriptor, ImageDescriptor.status), Memory::Shared)
    }

    pub fn extent(&self) -> [Value; 3] {
        std::array::from_fn(|axis| of_plane!(self, extent[axis]))
    }

    pub fn levels(&self) -> Value {
        if self.key.is_mipmapped() { field!(self.b, self.descriptor, ImageDescriptor.levels) } else { self.b.int(1) }
    }

    /// The finest level that may be read, if the view has such a limit.
    pub fn min_lod(&self) -> Option<Value> {
        self.key.clamps_lod().then(|| field!(self.b, self.descriptor, ImageDescriptor.min_lod))
    }

    /// Whether that limit leaves the texels of a level to fetch and to gather.
    pub fn shows_level(&self, index: Value) -> Value {
        self.min_lod().map_or(self.b.bool(true), |min_lod| self.b.ule(self.b.to_int(min_lod), index))
    }

    pub fn samples(&self) -> Value {
        field!(self.b, self.descriptor, ImageDescriptor.samples)
    }

    pub fn sample_pitch(&self) -> Value {
        field!(self.b, self.descriptor, ImageDescriptor.sample_pitch)
    }

    pub fn last_texel(&self) -> Value {
        of_plane!(self, last_texel)
    }

    pub fn base_level(&self) -> Level {
        let extent = self.extent();
        let row_pitch = self.row_pitch(extent[0]);
        let index = self.b.int(0);
        let pending = self.pending(index);
        Level {
            extent,
            index,
            pending,
            offset: pending,
            row_pitch,
            scalar_row_pitch: Some(row_pitch),
            is_uniform: true,
        }
    }

    /// An index that the view lacks gives a meaningless level.
    pub fn level(&self, index: Value, sharing: Sharing) -> Level {
        let b = self.b;
        if !self.key.is_mipmapped() || b.as_constant(index) == Some(0) {
            return self.base_level();
        }
        let scalar = |value| if sharing == Sharing::EachQuad { b.quad_first(value) } else { value };
        // A product stands in for a shift, which has no vector form with a count for each lane.
        let scale = b.bitcast(Type::F32, b.sub(1f32.to_bits(), b.shl(index, 23)));
        let mut extent = self.extent();
        for size in &mut extent[..axes(self.op.dim)] {
            *size = b.smax(b.to_int(b.fmul(b.to_float(*size), scale)), 1);
        }
        let offset = field!(b, self.descriptor, ImageDescriptor.level_offsets[b.and(scalar(index), MAX_LEVELS - 1)]);
        let row_pitch = self.row_pitch(extent[0]);
        let scalar_row_pitch = (sharing != Sharing::None).then(|| scalar(row_pitch));
        let pending = self.pending(scalar(index));
        Level {
            extent,
            index,
            pending,
            offset: b.or(offset, pending),
            row_pitch,
            scalar_row_pitch,
            is_uniform: sharing == Sharing::AllLanes,
        }
    }

    fn row_pitch(&self, width: Value) -> Value {
        self.b.add(self.b.mul(width, self.texel_bytes), of_plane!(self, row_padding))
    }

    pub fn offset_of(&self, level: &Level, [x, y, slice]: [Value; 3]) -> Value {
        let b = self.b;
        if self.key.is_tiled() {
            return self.offset_in_tiles(level, [x, y, b.add(slice, self.first_slice())]);
        }
        let row = b.add(b.mul(slice, level.extent[1]), y);
        b.add(b.add(b.mul(row, level.row_pitch), level.offset), b.mul(x, self.texel_bytes))
    }

    fn offset_in_tiles(&self, level: &Level, position: [Value; 3]) -> Value {
        let b = self.b;
        let shifts = tile_shifts(self.texel_bytes, self.op.dim == Dim::D3);
        let mut tile = b.int(0);
        let mut texel = b.int(0);
        for axis in (0..3).rev() {
            let last_in_tile = (1u32 << shifts[axis]) - 1;
            let tiles = b.ushr(b.add(level.extent[axis], last_in_tile), shifts[axis]);
            tile = b.add(b.mul(tile, tiles), b.ushr(position[axis], shifts[axis]));
            texel = b.or(b.shl(texel, shifts[axis]), b.and(position[axis], last_in_tile));
        }
        b.add(b.add(b.shl(tile, BLOCK_SHIFT), level.offset), b.mul(texel, self.texel_bytes))
    }

    pub fn first_slice(&self) -> Value {
        field!(self.b, self.descriptor, ImageDescriptor.first_slice)
    }

    /// The words of the [texel at `offset`](View::texel_at). A test of residency gets a float in their place: one if
    /// the texel is absent, and otherwise zero.
    pub fn load(&self, offset: Value) -> Values {
        let b = self.b;
        let texel = self.texel_at(offset);
        if !self.op.tests_residency {
            return self.load_nearby(texel);
        }
        let from_block = b.add(texel.offset, field!(b, self.descriptor, ImageDescriptor.level_offsets[0]));
        let table = b.trusted(field!(b, self.descriptor, ImageDescriptor.status), Memory::ReadOnly);
        let entry = b.load_narrow(1, b.offset(table, b.ushr(from_block, BLOCK_SHIFT)));
        Values::from_elem(b.select(b.eq(entry, 0), 1f32.to_bits(), 0), 1)
    }

    /// The windows that are worth a test, if the view's texels are whole words in plain rows.
    pub fn useful_window(&self) -> Option<Window> {
        let is_plain = !self.key.is_tiled() && !self.key.is_buffer() && !self.op.tests_residency;
        self.window.filter(|_| is_plain && self.op.dim == Dim::D2 && matches!(self.format.bytes, 4 | 8))
    }

    /// The words of a texel that lies in such a window.
    pub fn load_windowed(&self, texel: Pointer) -> Values {
        (0..self.format.words()).map(|word| self.b.load_windowed(self.b.offset(texel, 4 * word))).collect()
    }

    /// The words of a texel, from windows if they hold it.
    pub fn load_nearby(&self, texel: Pointer) -> Values {
        let b = self.b;
        let gather = || texel::load(b, self.format, texel);
        match self.useful_window() {
            Some(window) => b.choose(b.all(window.holds(b, texel.offset)), || self.load_windowed(texel), gather),
            None => gather(),
        }
    }

    /// The texel at `offset`, or the view's last if that is outside.
    pub fn texel_at(&self, offset: Value) -> Pointer {
        Pointer { offset: self.b.umin(offset, self.last_texel()), ..self.b.trusted(self.address(), self.texels) }
    }

    /// The slices that make one layer.
    pub fn faces(&self) -> u32 {
        if self.op.dim == Dim::Cube { 6 } else { 1 }
    }

    pub fn layers(&self) -> Value {
        self.b.udiv(self.extent()[2], self.faces())
    }

    pub fn swizzle(&self, components: [Value; 4]) -> [Value; 4] {
        self.key.swizzle().map(|source| match source {
            Swizzle::Zero => texel::missing_component(self.b, self.format, 0),
            Swizzle::One => texel::missing_component(self.b, self.format, 3),
            Swizzle::Component(component) => components[component],
        })
    }
}

/// The axes that a level of an image has, apart from its layers and faces.
pub fn axes(dim: Dim) -> usize {
    match dim {
        Dim::Buffer | Dim::D1 => 1,
        Dim::D2 | Dim::Cube => 2,
        Dim::D3 => 3,
    }
}

//! The memory that the rasteriser shares with fragment kernels.
//!
//! A quad's lanes are its top left, top right, bottom left and bottom right pixels. A vector is a word for each lane.
//! A coverage word has four bits for each sample, one for each lane.

use super::{ColorTarget, SampleLocations};
use bytemuck::{Pod, Zeroable};
use scoria_ir::{Argument, Builder, Memory, Pointer, Type, Value, field};
use std::collections::BTreeMap;
use std::mem::offset_of;

pub const VECTOR_BYTES: u32 = 16;
/// A tile's width and height in pixels.
pub const TILE: [u32; 2] = [64, 64];
/// The quads in a row of a tile.
pub const TILE_COLUMNS: u32 = TILE[0] / 2;
/// The quads in a tile. Colour buffers have room for one more, where padding goes.
pub const TILE_QUADS: u32 = TILE_COLUMNS * TILE[1] / 2;

/// The first pixel of each quad of a tile, and of the spare one.
pub static QUAD_PIXELS: [[f32; 2]; TILE_QUADS as usize + 1] = {
    let mut pixels = [[0.0; 2]; _];
    let mut place = 0;
    while place < TILE_QUADS {
        pixels[place as usize] = [(place % TILE_COLUMNS * 2) as f32, (place / TILE_COLUMNS * 2) as f32];
        place += 1;
    }
    pixels
};

/// The coverage word with every bit set.
#[inline]
pub const fn full_coverage(samples: u32) -> u32 {
    u32::MAX >> (32 - 4 * samples)
}

/// The bits of a coverage word that belong to the first lane.
pub const FIRST_LANE: u32 = 0x1111_1111;

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Job {
    /// The address of `count` [`Quad`]s.
    pub quads: u64,
    /// The address of the primitives' records: each a [`Header`], then its [`Interpolants`](super::Interpolants).
    pub primitives: u64,
    /// The address of [`QUAD_PIXELS`].
    pub pixels: u64,
    /// The address of each attachment's tile: a vector for each word of each sample of each quad.
    pub colors: [u64; 8],
    /// The address of the exported vectors of each quad, which start with those that [`export`] names.
    pub exports: u64,
    pub count: u32,
    pub blend_constants: [f32; 4],
    /// The tile's first pixel.
    pub corner: [f32; 2],
    pub layer: u32,
    pub view: u32,
    pub sample: u32,
    pub sample_locations: SampleLocations,
}

/// The places of a quad's exported vectors.
pub mod export {
    /// A bit for each sample that the shader leaves covered.
    pub const SAMPLES: usize = 0;
    pub const DEPTH: usize = 1;
    pub const STENCIL: usize = 2;
    pub(crate) const COLORS: usize = 3;
}

/// A quad of one primitive.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Quad {
    /// The samples inside the primitive.
    pub covered: u32,
    /// Those that have passed every test so far.
    pub alive: u32,
    /// The quad's index in its tile, row by row.
    pub place: u16,
    /// The index of its primitive, and for a kernel that of the primitive's record.
    pub primitive: u16,
}

/// What holds for every primitive of a call. A variant that knows it does less work for the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct Hints {
    /// A bit for each of the first words after a vertex's window words, if it is equal at all vertices.
    pub constant_words: u32,
    /// One if `w` is one at every vertex.
    pub is_affine: u32,
    /// One if every quad belongs to the first record, whatever it says itself.
    pub is_one_primitive: u32,
    /// One if the quads have passed their tests already. Only [`Testing::Either`](super::Testing::Either) asks.
    pub is_tested: u32,
}

impl Hints {
    pub const NONE: Hints = Hints { constant_words: 0, is_affine: 0, is_one_primitive: 0, is_tested: 0 };

    /// What holds for both.
    #[inline]
    pub fn and(self, other: Hints) -> Hints {
        Hints {
            constant_words: self.constant_words & other.constant_words,
            is_affine: self.is_affine & other.is_affine,
            is_one_primitive: self.is_one_primitive & other.is_one_primitive,
            is_tested: self.is_tested & other.is_tested,
        }
    }

    /// Whether code for these settings may draw large primitives that face the screen.
    pub(crate) fn may_be_upright(settings: &BTreeMap<u16, u32>) -> bool {
        let fields = [offset_of!(Hints, is_affine), offset_of!(Hints, is_one_primitive)];
        fields.iter().all(|field| settings.get(&(*field as u16 / 4)) != Some(&0))
    }

    #[inline]
    pub fn as_settings(&self) -> &[u32] {
        bytemuck::cast_slice(std::slice::from_ref(self))
    }
}

/// What is known of every primitive. A plane is a value at the origin, then its slopes in `x` and `y`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    pub inverse_w: [f32; 3],
    pub front_facing: u32,
    pub depth: [f32; 3],
    pub id: u32,
    /// The planes of the distances from a smooth line's middle, along it and across it.
    pub line_distances: [[f32; 3]; 2],
    /// The distances at which the line has faded out.
    pub line_reach: [f32; 2],
    /// From the origin to the centre of the tile's first pixel.
    pub to_tile: [f32; 2],
    pub inverse_point_size: f32,
    pub padding: u32,
}

/// Builds the accesses of one invocation to its job.
#[derive(Clone, Copy)]
pub(super) struct Lane<'a> {
    pub b: &'a Builder,
    /// The index of its quad in the list.
    index: Value,
    record_bytes: usize,
}

impl<'a> Lane<'a> {
    pub fn for_each(b: &'a Builder, record_bytes: usize, body: impl FnOnce(Lane<'a>)) {
        b.walk_down_pixels();
        let count = field!(b, b.argument(Argument::Job), Job.count);
        b.for_range(0, count, b.lanes() / 4, |first| {
            body(Lane { b, index: b.add(first, b.quad_index()), record_bytes })
        });
    }

    /// The address of the [`Job`].
    pub fn job(self) -> Value {
        self.b.argument(Argument::Job)
    }

    /// Whether a field of the [`Hints`] is known to have any of these bits.
    pub fn hint(self, field: usize, bits: u32) -> Value {
        self.b.ne(self.b.and(self.b.setting(field / 4), bits), 0)
    }

    fn quad(self, field: usize, bytes: u32) -> Value {
        let b = self.b;
        let quads = b.trusted(field!(b, self.job(), Job.quads), Memory::Constant);
        b.load_narrow(bytes, b.offset(quads, b.add(b.mul(self.index, size_of::<Quad>()), field)))
    }

    /// A word of the primitive's record.
    pub fn primitive(self, ty: Type, offset: usize) -> Value {
        let b = self.b;
        let own = b.mul(self.quad(offset_of!(Quad, primitive), 2), self.record_bytes);
        let record = b.select(self.hint(offset_of!(Hints, is_one_primitive), 1), 0, own);
        b.field(ty, field!(b, self.job(), Job.primitives), b.add(record, offset))
    }

    /// A coordinate of the quad's first pixel in the tile.
    pub fn pixel(self, axis: usize) -> Value {
        let b = self.b;
        b.field(Type::F32, field!(b, self.job(), Job.pixels), b.add(b.shl(self.place(), 3), 4 * axis))
    }

    pub fn covered(self) -> Value {
        self.quad(offset_of!(Quad, covered), 4)
    }

    pub fn sample(self) -> Value {
        field!(self.b, self.job(), Job.sample)
    }

    pub fn alive(self) -> Value {
        self.quad(offset_of!(Quad, alive), 4)
    }

    fn place(self) -> Value {
        self.quad(offset_of!(Quad, place), 2)
    }

    /// Whether a coverage word has this lane's bit for a sample.
    pub fn has(self, coverage: Value, sample: Value) -> Value {
        let b = self.b;
        let bit = b.shl(b.shl(1, b.lane_in_quad()), b.shl(sample, 2));
        b.eq(b.and(coverage, bit), bit)
    }

    pub fn has_any(self, coverage: Value, samples: u32) -> Value {
        let b = self.b;
        b.ne(b.and(coverage, b.shl(FIRST_LANE & full_coverage(samples), b.lane_in_quad())), 0)
    }

    /// The first word of a sample in the tile.
    pub fn color(self, target: &ColorTarget, sample: Value, samples: u32) -> Pointer {
        let b = self.b;
        let words = target.format.words() as u32;
        let quad = b.mul(self.place(), samples * words * VECTOR_BYTES);
        self.in_vector(
            field!(b, self.job(), Job.colors[target.index]),
            b.add(quad, b.mul(sample, words * VECTOR_BYTES)),
            Memory::Owned,
        )
    }

    /// This lane's word in one of the quad's `vectors` exports.
    pub fn export(self, vector: usize, vectors: usize) -> Pointer {
        let b = self.b;
        let bytes = VECTOR_BYTES as usize;
        b.offset(
            self.in_vector(field!(b, self.job(), Job.exports), b.mul(self.index, vectors * bytes), Memory::Staging),
            vector * bytes,
        )
    }

    fn in_vector(self, base: Value, vector: Value, memory: Memory) -> Pointer {
        let b = self.b;
        b.offset(b.trusted(base, memory), b.add(vector, b.mul(b.lane_in_quad(), 4)))
    }
}

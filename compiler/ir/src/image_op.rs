//! What a shader can ask of an image.

use crate::{Atomic, Builder, Op, Site, Type, Value};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Dim {
    Buffer,
    D1,
    D2,
    D3,
    Cube,
}

/// Where the level of detail comes from. For an implicit one, the translator computes the gradients.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Lod {
    /// `lod` is the level.
    Explicit,
    /// `ddx` and `ddy` are given by the shader.
    Gradients,
    /// `ddx` and `ddy` are coarse derivatives, the same across each quad, and `lod` is a bias.
    Implicit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Action {
    /// With `compare`, the result is the first component. With `clamped`, `min_lod` applies.
    Sample {
        lod: Lod,
        compare: bool,
        clamped: bool,
    },
    /// From the base level. Four offsets make four gathers.
    Gather {
        component: u8,
        compare: bool,
    },
    /// A texel of a sampled image, an input attachment or a uniform texel buffer, with the view's swizzle.
    Fetch,
    /// A texel of a storage image or a storage texel buffer.
    Read,
    Write,
    /// On `data[0]`, with the comparand in `data[1]`. For a 64-bit texel their high halves follow, as does the result's.
    Atomic(Atomic),
    /// The extent of level `lod`, then the number of layers or cubes if arrayed.
    Size,
    Levels,
    Samples,
    /// The level that would be read, and the level of detail, for coarse `ddx` and `ddy`.
    QueryLod,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ImageOp {
    pub action: Action,
    pub dim: Dim,
    pub arrayed: bool,
    pub multisampled: bool,
    /// Each result is replaced by a code, which is zero if all the texels that it would come from are resident.
    pub tests_residency: bool,
}

impl ImageOp {
    pub fn writes(self) -> bool {
        matches!(self.action, Action::Write | Action::Atomic(_))
    }

    pub fn uses_sampler(self) -> bool {
        matches!(self.action, Action::Sample { .. } | Action::Gather { .. } | Action::QueryLod)
    }
}

/// The operands of an image operation. Those that it does not use are zero. All but the two addresses are `I32` bits:
/// of floats for the coordinates, levels, reference and gradients of an operation with a sampler, and of whatever
/// the format holds for `data`.
#[derive(Clone, Copy, Debug)]
pub struct ImageArgs {
    /// The address of an `ImageDescriptor`, from [`Op::Descriptor`].
    pub image: Value,
    /// The address of a `SamplerDescriptor`, likewise.
    pub sampler: Value,
    /// In SPIR-V's order, with the layer last, and already divided if projective.
    pub coords: [Value; 4],
    pub lod: Value,
    pub min_lod: Value,
    pub reference: Value,
    pub sample: Value,
    pub ddx: [Value; 3],
    pub ddy: [Value; 3],
    pub offset: [Value; 3],
    pub data: [Value; 4],
}

impl ImageArgs {
    pub const COUNT: usize = 23;
    /// The first operands are the addresses of the image's descriptor and the sampler's.
    pub const ADDRESSES: usize = 2;

    pub fn new(b: &Builder, image: Value) -> ImageArgs {
        ImageArgs { image, sampler: b.zero(Type::I64), ..ImageArgs::from_values(&[b.int(0); Self::COUNT]) }
    }

    pub fn from_values(values: &[Value]) -> ImageArgs {
        let mut values = values.iter().copied();
        let mut next = || values.next().expect("an image operation has every operand");
        ImageArgs {
            image: next(),
            sampler: next(),
            coords: std::array::from_fn(|_| next()),
            lod: next(),
            min_lod: next(),
            reference: next(),
            sample: next(),
            ddx: std::array::from_fn(|_| next()),
            ddy: std::array::from_fn(|_| next()),
            offset: std::array::from_fn(|_| next()),
            data: std::array::from_fn(|_| next()),
        }
    }

    pub fn to_values(&self) -> Vec<Value> {
        let scalars = [self.lod, self.min_lod, self.reference, self.sample];
        [&[self.image, self.sampler][..], &self.coords, &scalars, &self.ddx, &self.ddy, &self.offset, &self.data]
            .concat()
    }
}

impl Builder {
    /// Gives the `I32` bits of four components.
    pub fn image(&self, op: ImageOp, args: &ImageArgs) -> [Value; 4] {
        let results = self.emit(Op::Image(op, Site::default()), Type::Void, &args.to_values());
        std::array::from_fn(|index| self.part(results, index, Type::I32))
    }
}

//! A scalar SSA IR with structured control flow.
//!
//! A function describes one invocation, and runs on [`Function::lanes`] invocations at once. Control flow is a tree:
//! each construct has a [`Label`], and each [`Region`] ends by jumping to the label of a construct around it. A value
//! is visible in the rest of the region that defines it; results leave as the parameters of a label.

mod bits;
mod builder;
mod copy;
mod digest;
mod error;
mod eval;
mod fold;
pub mod image_op;
pub mod math;
mod op;
mod permutation;
mod phase;
mod range;
pub mod shader;
mod spread;
mod text;
mod verify;
mod walk;
mod window;

pub use builder::{Builder, Field, Operand, Pointer, Var};
pub use copy::{Copier, Rewrite};
pub use digest::Digest;
pub use error::{Error, Result};
pub use eval::evaluate;
pub use op::*;
pub use permutation::Permutation;
pub use phase::Phase;
pub use spread::spreads;
pub use verify::{Scoping, verify};
pub use window::Window;

use cranelift_entity::{PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

macro_rules! index {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    };
}

index!(
    /// The result of an instruction, a constant, or a parameter of a label.
    Value, "v"
);
index!(
    /// The end of a construct, or the head of a loop.
    Label, "l"
);
index!(
    /// An array of scalars that each invocation has to itself.
    Local, "local"
);

/// The most invocations that a function runs at once.
pub const MAX_LANES: u32 = 64;
/// The most bytes that one lane touches in one access.
pub const MAX_ACCESS_BYTES: u32 = 64;
/// The most bytes from the first lane's address to the last one's, in an access that one range check covers.
pub const MAX_ROW_BYTES: u32 = 2048;
/// Accesses to owned memory whose constant offsets lie in one block of this size share a clamp.
pub const CLAMP_BLOCK: u32 = 2048;
/// The spare bytes on each side of owned memory that is checked: as far as a clamped access can reach.
pub const SLACK: u32 = CLAMP_BLOCK + MAX_ROW_BYTES + MAX_ACCESS_BYTES;

/// A short list of values.
pub type Values = SmallVec<[Value; 4]>;

/// Narrower integers are held in `I32` and half floats in `F32`. Addresses are `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Type {
    /// No result, or several that [`Op::Part`] picks from.
    Void,
    Bool,
    I32,
    I64,
    F32,
    F64,
}

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Type::Void => 0,
            Type::Bool => 1,
            Type::I32 | Type::F32 => 32,
            Type::I64 | Type::F64 => 64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    /// The integer type of the same size.
    pub fn as_integer(self) -> Type {
        if self.bits() == 64 { Type::I64 } else { Type::I32 }
    }

    /// Every bit of the type, set.
    pub fn ones(self) -> u64 {
        u64::MAX.checked_shr(64 - self.bits()).unwrap_or(0)
    }
}

/// What defines a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Def {
    pub op: Op,
    pub ty: Type,
    pub args: Values,
}

#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct LabelDef {
    pub params: Values,
    pub is_head: bool,
    /// Set on the head of a [`Builder::team`] loop: how many groups of lanes meet at its barriers.
    pub team: Option<u32>,
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Jump {
    pub target: Label,
    pub args: Values,
}

#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct Region {
    pub nodes: Vec<Node>,
    /// Absent when the end of the region is never reached.
    pub exit: Option<Jump>,
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub enum Node {
    Inst(Value),
    Construct(Box<Construct>),
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Construct {
    pub kind: Kind,
    /// Two for a branch, the true arm first; otherwise one.
    pub regions: SmallVec<[Region; 2]>,
    /// A jump here continues after the construct.
    pub merge: Label,
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub enum Kind {
    Block,
    If(Value),
    /// Starts with this jump to the loop's head. Another jump there starts the next iteration.
    Loop(Jump),
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Function {
    /// The number of invocations that run together: a power of two from 4 to [`MAX_LANES`].
    pub lanes: u32,
    pub values: PrimaryMap<Value, Def>,
    pub labels: PrimaryMap<Label, LabelDef>,
    /// The length of each local.
    pub locals: PrimaryMap<Local, u32>,
    /// The texts that [`Op::Report`] refers to.
    pub messages: Vec<String>,
    /// The data that [`Op::Table`] refers to.
    pub tables: Vec<Vec<u32>>,
    /// How much of the worker's scratch memory is taken.
    pub scratch_bytes: u64,
    /// Otherwise denormal operands and results count as zero.
    pub preserves_denormals: bool,
    /// The lanes are quads of pixels, which mostly come row after row. This is only a hint.
    pub walks_down_pixels: bool,
    pub body: Region,
}

impl Drop for Construct {
    /// Takes nested constructs apart one by one, since the program's thread may have too little stack to recurse.
    fn drop(&mut self) {
        let mut pending = std::mem::take(&mut self.regions).into_vec();
        while let Some(mut region) = pending.pop() {
            region.constructs_mut().for_each(|construct| pending.extend(construct.regions.drain(..)));
        }
    }
}

impl Function {
    /// A jump here ends the invocation.
    pub const EXIT: Label = Label(0);
}

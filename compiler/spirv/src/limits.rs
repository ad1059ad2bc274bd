//! How large a module may be. Each limit is far above what real programs bring, and admits SPIR-V's universal limits.

use scoria_ir::{Error, Result};

pub struct Limit {
    pub most: usize,
    what: &'static str,
}

pub const MODULE_WORDS: Limit = Limit { most: 1 << 22, what: "words in a module" };
pub const ID_BOUND: Limit = Limit { most: 1 << 22, what: "IDs" };
pub const DECORATIONS: Limit = Limit { most: 1 << 20, what: "decorations" };
pub const TYPE_NESTING: Limit = Limit { most: 1024, what: "levels of nested types" };
/// Each of a switch's 16,383 cases is a level, if it can be reached from the one before.
pub const NESTING: Limit = Limit { most: 20_000, what: "levels of nested branches, loops and calls" };
pub const OBJECT_SCALARS: Limit = Limit { most: 1 << 18, what: "scalars in one object" };
pub const PRIVATE_SCALARS: Limit = Limit { most: 1 << 20, what: "scalars of private memory" };
pub const WORKGROUP_BYTES: Limit = Limit { most: 1 << 20, what: "bytes of workgroup memory" };
pub const WORKGROUP_INVOCATIONS: Limit = Limit { most: 1024, what: "invocations in a workgroup" };
pub const PAYLOAD_BYTES: Limit = Limit { most: 1 << 16, what: "bytes in a payload" };
pub const RAY_QUERIES: Limit = Limit { most: 1024, what: "ray queries in an array" };
pub const OPERATIONS: Limit = Limit { most: 1 << 20, what: "scalar operations after inlining" };
/// Bounds the work that leaves no operation behind, such as calls of empty functions and copies of large constants.
pub const STEPS: Limit = Limit { most: 1 << 23, what: "steps of translation" };

impl Limit {
    pub(super) fn check(&self, amount: usize) -> Result<()> {
        match amount <= self.most {
            true => Ok(()),
            false => Err(Error::TooLarge(format!("more than {} {}", self.most, self.what))),
        }
    }
}

/// The [`STEPS`] taken so far.
#[derive(Default)]
pub(super) struct Budget(std::cell::Cell<usize>);

impl Budget {
    pub fn spend(&self, steps: usize) -> Result<()> {
        self.0.set(self.0.get().saturating_add(steps));
        STEPS.check(self.0.get())
    }
}

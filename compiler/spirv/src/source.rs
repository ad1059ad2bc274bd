//! What a translation starts from.

use crate::limits;
use scoria_abi::{Bindings, DEFAULT_SUBGROUP_SIZE};
use scoria_ir::shader::Stage;
use std::collections::BTreeSet;

/// One entry point of a module, as a pipeline asks for it.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Source<'a> {
    pub words: &'a [u32],
    pub stage: Stage,
    pub entry_point: &'a str,
    /// The bits of each specialisation constant, zero-extended, by ID.
    pub specialization: &'a [(u32, u64)],
    pub bindings: &'a Bindings,
    /// One of [`SUBGROUP_SIZES`](scoria_abi::SUBGROUP_SIZES).
    pub subgroup_size: u32,
}

impl Source<'_> {
    /// How many invocations a subgroup really holds. Only workgroups are promised full subgroups, so the other
    /// stages fill just the first lanes of a large one.
    pub(crate) fn subgroup_lanes(&self) -> u32 {
        if self.stage.has_workgroups() { self.subgroup_size } else { self.subgroup_size.min(DEFAULT_SUBGROUP_SIZE) }
    }
}

/// A bound on how deeply a module's translation nests, since each level takes at least a label and a branch.
pub fn most_nesting(words: &[u32]) -> usize {
    (words.len() / 4).min(limits::NESTING.most)
}

#[derive(Clone, Debug, Default)]
pub struct TranslationOptions {
    /// The names of the features and extensions that the program enabled, as the specification spells them.
    pub enabled: BTreeSet<String>,
    /// Shaders report accesses outside their resources.
    pub check_bounds: bool,
}

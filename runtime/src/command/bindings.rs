//! The descriptor sets and push constants of one bind point.

use crate::descriptor::{PipelineLayout, Set};
use bytemuck::Zeroable;
use scoria_compiler::abi::Resources;
use std::sync::Arc;

pub struct Bindings {
    /// Commands share this until something changes, which copies it.
    current: Arc<Resources>,
    /// Each push makes a set, since earlier commands still point at the one before.
    pushed_sets: Vec<Set>,
}

impl Default for Bindings {
    fn default() -> Bindings {
        Bindings { current: Arc::new(Resources::zeroed()), pushed_sets: Vec::new() }
    }
}

impl Bindings {
    /// What is bound now. While a clone is kept, `Arc::ptr_eq` tells whether anything has changed since.
    pub fn snapshot(&self) -> &Arc<Resources> {
        &self.current
    }

    pub(super) fn push_constants(&mut self, offset: usize, bytes: &[u8]) {
        if self.current.push_constants[offset..][..bytes.len()] != *bytes {
            Arc::make_mut(&mut self.current).push_constants[offset..][..bytes.len()].copy_from_slice(bytes);
        }
    }

    /// Takes as many dynamic offsets as the set needs.
    pub fn bind_set(&mut self, layout: &PipelineLayout, index: usize, set: &Set, offsets: impl Iterator<Item = u32>) {
        let resources = Arc::make_mut(&mut self.current);
        resources.sets[index] = set.bound();
        let places = &mut resources.dynamic_offsets[layout.dynamic_offsets(index)];
        places.iter_mut().zip(offsets).for_each(|(place, offset)| *place = offset);
    }

    /// Binds a set of push descriptors for the caller to update. It starts as a copy of the one pushed before.
    pub fn push_set(&mut self, layout: &PipelineLayout, index: usize) -> &Set {
        let set = Set::new(layout.set(index).clone(), 0).expect("there is memory for a few push descriptors");
        if let Some(previous) = self.pushed_sets.last() {
            set.inherit(previous);
        }
        self.bind_set(layout, index, &set, std::iter::empty());
        self.pushed_sets.push_mut(set)
    }

    pub(super) fn take_pushed_sets(&mut self) -> Vec<Set> {
        std::mem::take(&mut self.pushed_sets)
    }
}
